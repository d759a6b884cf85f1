"""The eigen node beside a robot: its eigen agent on ROS topics."""

import math
import random
import secrets

from rclpy.node import Node
from std_msgs.msg import Float64, UInt32

from coop_direction.nodes import cdr_writer, radio
from coop_direction.nodes.declare import robot_name
from coop_direction.nodes.diagnostics import Diagnostics
from coop_direction.nodes.ticker import Ticker
from coop_direction.spectrum.agent import EigenAgent
from coop_direction.spectrum.parameters import EigenParameters

_TOPICS = {
    "algebraic_connectivity": Float64,
    "max_eigenvalue": Float64,
    "fiedler": Float64,
    "learning_rate": Float64,
    "size": UInt32,
}
_CODES = {Float64: "d", UInt32: "I"}
_REPEAT = 0.5  # seconds between publications of a fresh spectrum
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
        self._outbox, self._due = ticker.outbox, -math.inf
        self._diagnostics = Diagnostics(node, "eigen", agent.gate, ticker, lambda _: agent.status())

    def _tick(self, now: float) -> None:
        for payload in self.agent.tick(now):
            self._gossip.send(payload)
        if now >= self._due and (spectrum := self.agent.spectrum) is not None:
            self._due = now + _REPEAT * random.uniform(0.7, 1.1)  # Jitter spreads a process's load.
            for name, code, publisher in self._outputs:
                self._outbox.post(publisher, cdr_writer.number(code, getattr(spectrum, name)))
        self._peers.follow(self.agent.peers)
        self._diagnostics.update(now)
