"""`coop-direction simulate`: the agents in a loop, with no ROS."""

import argparse

from joblib import cpu_count

from coop_direction.cli.options import add_swarm_options, scenario_from
from coop_direction.cli.recording import add_output_options, record_run
from coop_direction.errors import InputError
from coop_direction.sim.trials import ENGINES, simulate
from coop_direction.world.roster import Roster


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_swarm_options(parser)
    add_output_options(parser)
    add_engine_options(parser)


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="auto",
        help="the robots' own agents, or the vectorised batch. Default: the batch for over 500 "
        "robots, and for many trials of robots that do not drive",
    )
    parser.add_argument(
        "--workers", type=int, default=cpu_count(), metavar="N", help="processes to run on"
    )


def check_workers(workers: int) -> None:
    if not 1 <= workers <= 1024:
        raise InputError(f"--workers must be from 1 to 1024, not {workers}")


def execute(arguments: argparse.Namespace) -> int:
    check_workers(arguments.workers)
    roster = Roster(scenario_from(arguments))
    record_run(
        arguments,
        roster,
        lambda on_frame, on_ticks, on_samples: simulate(
            roster, on_frame, on_ticks, arguments.workers, arguments.engine, on_samples=on_samples
        ),
    )
    return 0
