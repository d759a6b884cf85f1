"""`coop-direction gazebo`: a swarm of real nodes in Gazebo's physics, headless and on loopback."""

import argparse
import functools
from pathlib import Path

from coop_direction.cli.options import add_swarm_options, scenario_from
from coop_direction.cli.recording import add_output_options, record_run
from coop_direction.cli.ros import require_ros
from coop_direction.runner.simulation import GazeboSimulation
from coop_direction.world.simulators import gazebo_roster


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_swarm_options(parser)
    parser.set_defaults(scenario="gazebo")
    add_output_options(parser)
    parser.add_argument(
        "--prefix",
        type=Path,
        default=Path(".gazebo"),
        metavar="DIR",
        help="the conda environment that holds Gazebo. Default: .gazebo, from `make gazebo`",
    )


def execute(arguments: argparse.Namespace) -> int:
    roster = gazebo_roster(scenario_from(arguments))
    require_ros()
    from coop_direction.runner.local_run import run_locally

    simulate = functools.partial(GazeboSimulation, roster, prefix=arguments.prefix)
    record_run(arguments, roster, functools.partial(run_locally, simulate, None))
    return 0
