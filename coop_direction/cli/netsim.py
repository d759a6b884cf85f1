"""`coop-direction netsim`: how fast real nodes on separate hosts recover from network faults."""

import argparse
import json
import sys
from dataclasses import dataclass

from coop_direction.cli.ros import require_ros
from coop_direction.runner.netsim.drill import run_drill
from coop_direction.settings import Settings, rows, setting


@dataclass(frozen=True, kw_only=True)
class Options(Settings):
    robots: int = setting(8, "Robots, each on its own host.", low=4, high=32)
    loss: float = setting(0.3, "Share of packets lost.", low=0, high=0.9)
    split: float = setting(20.0, "How long the split lasts, s.", above=0, high=3600)
    update: str = setting("decaying", "The update.", choices=("decaying", "fusion"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for row in rows(Options):
        text = f"{row.rule.doc} Default: {row.default}."
        parser.add_argument(f"--{row.name}", default=row.default, help=text)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def execute(arguments: argparse.Namespace) -> int:
    options = Options.load({row.name: getattr(arguments, row.name) for row in rows(Options)})
    require_ros()
    result = run_drill(**vars(options), say=lambda text: print(text, file=sys.stderr))
    if arguments.json:
        print(json.dumps(result))
    else:
        print("sizes seen while split:", *result["sizes_while_split"])
        for event, seconds in result["recovery_seconds"].items():
            print(f"right {seconds:.1f} s after the {event}")
    return 0
