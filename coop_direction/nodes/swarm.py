"""`swarm_node`: many of a scenario's robots and eigen nodes in one process.

They still talk only through their topics. Sharing a process saves memory, and DDS discovery
fails at some tens of processes a host.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rclpy.node import Node

from coop_direction.nodes.beacons import Beacons
from coop_direction.nodes.declare import declare
from coop_direction.nodes.drive import Drive, stop_all
from coop_direction.nodes.gradient import GradientLink, GradientNode
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.orders import OrderInput
from coop_direction.nodes.robot import RobotNode
from coop_direction.nodes.scenario_parameters import ScenarioParameters
from coop_direction.nodes.spectrum import SpectrumNode
from coop_direction.nodes.ticker import Ticker, uses_sim_time
from coop_direction.settings import setting
from coop_direction.world.roster import Roster


@dataclass(frozen=True, kw_only=True)
class SwarmParameters(ScenarioParameters):
    share: tuple[float, ...] = setting(
        (0.0, 1.0), "The part of the swarm to run here: from and to.", lengths=(2,), low=0, high=1
    )


def host_swarm(host: Host, node: Node, roster: Roster, share: Sequence[float]) -> None:
    """Run a strip of the layout, so that most links stay within a process."""
    start = np.nan_to_num(roster.start)
    order = np.argsort(start[:, np.ptp(start, axis=0).argmax()], kind="stable")
    first, last = (round(fraction * len(order)) for fraction in share)
    eigen_parameters, sim_time = roster.scenario.eigen_parameters(), uses_sim_time(node)
    ticker = Ticker(node, roster.scenario.rate)
    beacons, orders = Beacons(node, ticker), OrderInput(node, ticker)
    drives: list[Drive] = []
    host.on_exit(lambda: stop_all(drives))
    robots = order[first:last].tolist()
    for index in robots:
        if host.stopping:
            break
        name, parameters = roster.names[index], roster.parameters(index)
        guest = host.guest("robot", name, sim_time)
        robot = RobotNode(guest, parameters, ticker, beacons, orders, held=True)
        drives += [robot.drive] if robot.drive else []
        if index in roster.gradient_nodes:
            GradientLink(guest, robot.agent, ticker)
            slope = roster.scenario.gradient_parameters()
            GradientNode(host.guest("gradient", name, sim_time), slope, ticker)
    for index in robots:  # Nodes of one kind tick in a row, while their code is in the cache.
        if host.stopping:
            break
        SpectrumNode(host.guest("eigen", roster.names[index], sim_time), eigen_parameters, ticker)


def build(host: Host) -> None:
    node = host.node("swarm")
    parameters = declare(node, SwarmParameters, siblings=())
    host_swarm(host, node, parameters.roster(), parameters.share)
