"""The eigen node beside a robot: its eigen agent on ROS topics."""

import math
import random
import secrets
from collections.abc import Mapping

from geometry_msgs.msg import Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import Float64, UInt32

from coop_direction.nodes import cdr_writer, radio
from coop_direction.nodes.declare import robot_name
from coop_direction.nodes.diagnostics import Diagnostics
from coop_direction.nodes.ticker import Ticker
from coop_direction.spectrum.agent import EigenAgent
from coop_direction.spectrum.estimate import Spectrum
from coop_direction.spectrum.parameters import EigenParameters
from coop_direction.spectrum.places import SPACING

_TOPICS = {
    "algebraic_connectivity": Float64,
    "max_eigenvalue": Float64,
    "fiedler": Float64,
    "learning_rate": Float64,
    "size": UInt32,
}
_CODES = {Float64: "d", UInt32: "I"}
_REPEAT = 0.5  # seconds between publications of a spectrum that has not changed
_DEPTH = 32


class SpectrumNode:
    def __init__(self, node: Node, parameters: EigenParameters, ticker: Ticker) -> None:
        self.agent = agent = EigenAgent(parameters, robot_name(node), secrets.randbits(32))
        ticker.add(self._tick)
        radio.listen(node, ticker.inbox, radio.LINKS, 16, agent.hear_links)
        self._gossip = radio.Transmitter(node, radio.GOSSIP, ticker.outbox)
        self._peers = radio.PeerTopics(node, ticker.inbox, radio.GOSSIP, _DEPTH, agent.hear)
        self._outputs = [
            (name, _CODES[kind], node.create_publisher(kind, f"spectrum/{name}", 1))
            for name, kind in _TOPICS.items()
        ]
        self._weighted = node.create_publisher(Float64, "spectrum/weighted_connectivity", 1)
        self._gradient = node.create_publisher(Vector3Stamped, "spectrum/connectivity_gradient", 1)
        self._ticker, self._log = ticker, node.get_logger()
        self._due = self._weighted_due = -math.inf
        self._told: tuple[float, int] | None = None
        self._was_split = False
        self._diagnostics = Diagnostics(node, "eigen", agent.gate, ticker, self._status)

    def _tick(self, now: float) -> None:
        for payload in self.agent.tick(now):
            self._gossip.send(payload)
        if spectrum := self.agent.spectrum:
            shape = (spectrum.algebraic_connectivity, spectrum.size)
            if now >= self._due or shape != self._told:
                self._publish(now, spectrum)
                self._told = shape
        if now >= self._weighted_due:
            self._publish_weighted(now)
        self._peers.follow(self.agent.peers)
        self._diagnostics.update(now)

    def _publish(self, now: float, spectrum: Spectrum) -> None:
        self._due = now + _REPEAT * random.uniform(0.7, 1.1)  # Jitter spreads a process's load.
        for name, code, publisher in self._outputs:
            self._ticker.outbox.post(publisher, cdr_writer.number(code, getattr(spectrum, name)))

    def _publish_weighted(self, now: float) -> None:
        """Each value takes a solve, so there is none while nobody listens."""
        if not (self._weighted.get_subscription_count() or self._gradient.get_subscription_count()):
            self._weighted_due = now + _REPEAT
            return
        self._weighted_due = now + SPACING
        if weighted := self.agent.weighted():
            post, stamp = self._ticker.outbox.post, self._ticker.stamp()
            post(self._gradient, cdr_writer.vector(stamp, self.agent.frame, weighted.gradient))
            post(self._weighted, cdr_writer.number("d", weighted.connectivity))

    def _status(self, _now: float) -> Mapping[str, str]:
        split = self.agent.split
        if split and not self._was_split:
            self._log.warning(split)
        self._was_split = bool(split)
        return self.agent.status()
