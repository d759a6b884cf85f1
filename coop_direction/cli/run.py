"""`coop-direction run`: a swarm of real ROS 2 nodes, on loopback and in a domain of its own."""

import argparse
import functools
import math
import os

from coop_direction.cli.options import add_swarm_options, scenario_from
from coop_direction.cli.recording import add_output_options, record_run
from coop_direction.cli.ros import require_ros
from coop_direction.errors import InputError
from coop_direction.runner.simulation import Simulation
from coop_direction.world.roster import Roster

_ROBOTS_A_PROCESS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_swarm_options(parser)
    add_output_options(parser)
    parser.add_argument(
        "--processes", type=int, metavar="N", help="processes that the robots are shared among"
    )


def execute(arguments: argparse.Namespace) -> int:
    roster = Roster(scenario_from(arguments))
    roster.check_for_nodes()
    processes = arguments.processes
    if processes is None:
        processes = max(2, min(os.cpu_count() or 1, math.ceil(len(roster.ids) / _ROBOTS_A_PROCESS)))
    if not 1 <= processes <= 64:
        raise InputError(f"--processes must be from 1 to 64, not {processes}")
    require_ros()
    from coop_direction.runner.local_run import run_locally

    simulate = functools.partial(Simulation, roster)
    record_run(arguments, roster, functools.partial(run_locally, simulate, processes))
    return 0
