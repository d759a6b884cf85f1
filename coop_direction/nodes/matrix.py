"""`eigen_node` with a `matrix` parameter: one agent of a partitioned matrix, on ROS topics."""

import functools
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool, Float64MultiArray, MultiArrayDimension

from coop_direction.errors import InputError, RunError
from coop_direction.matrix.agent import Outcome
from coop_direction.matrix.matrix_file import read_matrix
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal
from coop_direction.matrix.radio.interference import Interference
from coop_direction.matrix.radio.link import WINDOW
from coop_direction.matrix.radio.station import (
    Station,
    check_radio_size,
    default_names,
)
from coop_direction.network.parameters import RadioParameters
from coop_direction.network.wire import NAME
from coop_direction.nodes import radio
from coop_direction.nodes.declare import declare, robot_name
from coop_direction.nodes.diagnostics import Diagnostics
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.ticker import Ticker
from coop_direction.settings import setting
from coop_direction.spectrum.lobpcg.operations import Array

RATE = 200.0
"""Ticks a second. A fragment moves one hop a tick."""

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_LINGER = 3.0  # seconds that a failed node stays, so that the others do not blame it


@dataclass(frozen=True, kw_only=True)
class MatrixParameters(SolverParameters):
    matrix: str = setting("", "The matrix file. A node keeps only its own part of it.")
    swarm: str = setting("swarm", "Agents of different swarms ignore each other.")
    members: tuple[str, ...] = setting(
        (), "All agents' namespaces, in one order. If unset, /agent_0 and on, up to `agents`."
    )
    neighbors: tuple[str, ...] = setting(
        (), "The members that this one can hear, in place of those that `graph` gives."
    )

    def check(self) -> None:
        if self.members:
            object.__setattr__(self, "agents", len(self.members))
        super().check()
        check_radio_size(self.agents)
        if len(set(self.names)) < self.agents or not all(map(NAME.fullmatch, self.names)):
            raise InputError("members must be distinct namespaces such as /r1")
        if strangers := set(self.neighbors) - set(self.names):
            raise InputError(f"neighbors must be members, and {min(strangers)!r:.80} is not")

    @property
    def names(self) -> Sequence[str]:
        return self.members or default_names(self.agents)


class MatrixNode:
    """Each link has a topic of its own, so a node receives only what is meant for it."""

    def __init__(
        self,
        node: Node,
        station: Station,
        parameters: SolverParameters,
        names: Sequence[str],
        neighbors: Collection[int],
        ticker: Ticker,
    ) -> None:
        self.station = station
        self.alive = True
        self._node = node
        self._faults = Interference(parameters, station.agent)
        self._began: float | None = None
        self._published = False
        self._links = {peer: radio.Transmitter(node, _topic(peer)) for peer in neighbors}

        def hear(peer: int, at: float, payload: bytes) -> None:
            station.hear(at, peer, payload)

        for peer in neighbors:
            topic = radio.topic_of(names[peer], _topic(station.agent))
            radio.listen(node, ticker.inbox, topic, 4 * WINDOW, functools.partial(hear, peer))
        self._diagnostics = Diagnostics(node, "matrix", station.gate, ticker, self._status)
        ticker.add(self._tick)

    def _tick(self, now: float) -> None:
        if self._began is None:
            self._began = now
        self.alive = now - self._began < self._faults.death
        if not self.alive:
            return
        for peer, payload in self._faults.carry(now - self._began, self.station.tick(now)):
            self._links[peer].send(payload)
        if self.station.outcome is not None and not self._published:
            self._published = True
            self._publish(self.station.outcome)
        self._diagnostics.update(now)

    def _publish(self, outcome: Outcome) -> None:
        messages = {
            "eigenvalues": _array(outcome.eigenvalues),
            "residuals": _array(outcome.residuals),
            "eigenvectors": _array(np.column_stack([outcome.rows, outcome.vectors])),
            "converged": Bool(data=outcome.converged),
        }
        if outcome.published is not None:
            messages["published_estimate"] = _array(outcome.published)
        for name, message in messages.items():
            publisher = self._node.create_publisher(type(message), f"spectrum/{name}", _LATCHED)
            publisher.publish(message)

    def _status(self, _now: float) -> dict[str, str]:
        station = self.station
        if station.failure is not None:
            return {"state": "failed", "warning": station.failure}
        if station.outcome is None:
            return {"state": "solving"}
        status = {"state": "done", "iterations": str(station.outcome.iterations)}
        return status if station.outcome.converged else {**status, "warning": "not converged"}


def _topic(listener: int) -> str:
    return f"coop/matrix/to_{listener}"


def _array(values: Array) -> Float64MultiArray:
    message = Float64MultiArray(data=values.ravel().tolist())
    message.layout.dim = [
        MultiArrayDimension(size=size, stride=int(np.prod(values.shape[axis:])))
        for axis, size in enumerate(values.shape)
    ]
    return message


def build(host: Host, node: Node) -> MatrixNode | None:
    """The node stays after its answer, to relay for the others. On a failure it exits with 1."""
    parameters = declare(node, MatrixParameters)
    name = robot_name(node)
    if name not in parameters.names:
        raise InputError(f"the namespace must be one of {', '.join(parameters.names)}, not {name}")
    parts = deal(read_matrix(parameters.matrix), parameters)
    agent, names = parameters.names.index(name), parameters.names[: len(parts)]
    if agent >= len(parts):
        node.get_logger().info("the matrix has too few rows to need this agent")
        return None
    neighbors = parameters.adjacent(len(names))[agent]
    if parameters.neighbors:
        neighbors = [
            n for n, peer in enumerate(names) if peer in parameters.neighbors and n != agent
        ]
    station = Station(
        parts[agent], parameters, RadioParameters(swarm=parameters.swarm), names, neighbors,
        secrets.randbits(32),
    )  # fmt: skip
    ticker = Ticker(node, RATE)
    failed_at: list[float] = []

    def leave_on_failure(now: float) -> None:
        if station.failure is not None and not failed_at:
            failed_at.append(now)
        if failed_at and now > failed_at[0] + _LINGER:
            host.stop()

    def report_failure() -> None:
        if station.failure is not None:
            raise RunError(station.failure)

    ticker.add(leave_on_failure)
    host.on_exit(report_failure)
    return MatrixNode(node, station, parameters, names, neighbors, ticker)
