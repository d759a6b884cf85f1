"""Picks the subcommand and turns failures into a message and an exit status."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from coop_direction import __version__
from coop_direction.errors import InputError, RunError

COMMANDS = {
    "run": "run a swarm of real ROS 2 nodes on this machine",
    "simulate": "run the same agents without ROS",
    "sweep": "simulate over a grid of options and write one CSV",
    "analyze": "spectrum, bounds and best sensors of a graph or layout",
    "eigen": "eigenpairs of a symmetric matrix split among agents",
    "reproduce": "redo the experiments of the two papers",
    "report": "make an HTML page, GIF or CSV, or export the samples, from a run record or a bag",
    "locate": "say where the source is, from a table, a run record or a bag",
    "gazebo": "run a swarm in Gazebo physics, headless",
    "doctor": "name what is wrong with a live swarm",
    "enable": "send the heartbeat that lets real robots move",
    "order": "send a live swarm somewhere or on to the next source, or take a robot out",
    "parameters": "print every node parameter with its default, as a file to edit",
    "wifi": "print a DDS discovery profile for robots on Wi-Fi",
    "netsim": "test a swarm across lossy network namespaces",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # The matrices are small and the processes many, so BLAS threads only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    name = " ".join(["coop-direction", *words[:1]])
    try:
        return _execute(words)
    except (InputError, RunError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1 if isinstance(error, RunError) else 2
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return 1


def _execute(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="coop-direction", description="Swarms of mobile sensors that learn a direction."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # Only the chosen command pays for its imports.
            command = importlib.import_module(f"coop_direction.cli.{name}")
            command.add_arguments(subparser)
    arguments = parser.parse_args(words)
    return int(command.execute(arguments))
