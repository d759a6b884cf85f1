"""`passengers_node`: the robot and eigen nodes of several robots that others drive.

spectrum.launch.py starts it for a list of robots, since DDS discovery fails at some tens of
processes a host. The nodes still talk only through their topics.
"""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from coop_direction.errors import InputError
from coop_direction.nodes.beacons import Beacons
from coop_direction.nodes.declare import declare, load_for
from coop_direction.nodes.gradient import GradientLink
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.orders import OrderInput
from coop_direction.nodes.robot import RobotNode
from coop_direction.nodes.spectrum import SpectrumNode
from coop_direction.nodes.ticker import Ticker, uses_sim_time
from coop_direction.robot.parameters import RobotParameters
from coop_direction.settings import Settings, setting
from coop_direction.spectrum.parameters import EigenParameters


@dataclass(frozen=True, kw_only=True)
class HostParameters(Settings):
    manifest: str = setting("", "The JSON file in which spectrum.launch.py lists the robots.")


@dataclass(frozen=True, kw_only=True)
class _Entry(Settings):
    namespace: str = setting("", "The robot's name.")
    robot: Mapping[str, Any] = setting({}, "The parameters of its robot node.")
    eigen: Mapping[str, Any] = setting({}, "The parameters of its eigen node.")
    remappings: Mapping[str, str] = setting({}, "The actual name of each renamed topic.")


def _read(manifest: str) -> list[_Entry]:
    try:
        return [_Entry.load(entry) for entry in json.loads(Path(manifest).read_bytes())]
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"manifest {manifest!r:.200} is no list of robots: {error}") from None


def _host_passengers(host: Host, node: Node, entries: Sequence[_Entry]) -> None:
    @functools.cache
    def ticker_at(rate: float) -> Ticker:
        return Ticker(node, rate)

    @functools.cache
    def shared_at(rate: float) -> tuple[Ticker, Beacons, OrderInput]:
        ticker = ticker_at(rate)
        return ticker, Beacons(node, ticker), OrderInput(node, ticker)

    for entry in entries:
        if host.stopping:
            return
        guest = host.follower(node, "robot", entry.namespace, entry.remappings)
        parameters = load_for(guest, RobotParameters, entry.robot)
        if parameters.drive:  # Nothing here would stop its base at an exit.
            raise InputError(f"{entry.namespace} drives, so it needs robot.launch.py")
        ticker, beacons, orders = shared_at(parameters.rate)
        GradientLink(guest, RobotNode(guest, parameters, ticker, beacons, orders).agent, ticker)
        if uses_sim_time(node):  # `doctor` tells by this subscription who waits for a clock.
            ticker.inbox.subscribe(guest, Clock, "/clock", 1, lambda _at, _raw: None)
    for entry in entries:  # Nodes of one kind tick in a row, while their code is in the cache.
        if host.stopping:
            return
        guest = host.follower(node, "eigen", entry.namespace, entry.remappings)
        eigen = load_for(guest, EigenParameters, entry.eigen)
        SpectrumNode(guest, eigen, ticker_at(eigen.rate))


def build(host: Host) -> None:
    node = host.node("passengers")
    _host_passengers(host, node, _read(declare(node, HostParameters).manifest))
