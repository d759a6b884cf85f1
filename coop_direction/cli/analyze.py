"""`coop-direction analyze`: what the theory says of a swarm, without running it."""

import argparse
import json
import sys
from collections.abc import Mapping
from typing import Any

from coop_direction.cli.options import add_swarm_options, scenario_from
from coop_direction.errors import InputError
from coop_direction.report.progress import LateBar
from coop_direction.theory.analysis import analyze
from coop_direction.theory.prediction import HORIZON
from coop_direction.world.roster import Roster


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_swarm_options(parser)
    parser.add_argument(
        "--error",
        type=float,
        default=0.1,
        metavar="E",
        help="the rms error whose time is predicted. Default: 0.1",
    )
    parser.add_argument(
        "--place", type=int, metavar="K", help="find the K sensing robots that learn fastest"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def execute(arguments: argparse.Namespace) -> int:
    if not 1e-9 <= arguments.error <= 1e9:
        raise InputError(f"--error must be from 1e-9 to 1e9, not {arguments.error}")
    roster = Roster(scenario_from(arguments))
    with LateBar(desc="placing sensors", unit="step", mininterval=2) as progress:
        result = analyze(roster, arguments.error, arguments.place, progress.update)
    for warning in result["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    print(json.dumps(result, allow_nan=False) if arguments.json else describe(result))
    return 0


def describe(result: Mapping[str, Any]) -> str:
    def number(value: float | None, otherwise: str = "infinite") -> str:
        return otherwise if value is None else f"{value:.6g}"

    def rough(value: float | None) -> str:
        return "over 1e304" if value is None else f"{value:.2g}"

    lines = {
        "swarm": "{robots} robots, {links} links, {components} connected part(s)".format(**result),
        "algebraic connectivity": number(result["algebraic_connectivity"]),
        "largest eigenvalue": number(result["max_eigenvalue"]),
        "learning rate": f"{number(result['learning_rate'])} from {len(result['sensors'])} sensing",
        "hitting time": number(result["hitting_time"]),
        "sieve constant": number(result["sieve_constant"]),
    }
    goal = f"error {result['error']:g}"
    if result["predicted_rms_error"] is not None:
        lines[f"predicted {goal}"] = (
            f"not within {HORIZON:.0e} ticks"
            if result["predicted_ticks"] is None
            else "from tick {predicted_ticks:,} ({predicted_seconds:,.1f} s)".format(**result)
        )
        lines[f"predicted at tick {result['ticks']}"] = f"error {result['predicted_rms_error']:.3g}"
    theorem = result["theorem_2"]
    lines["Theorem 2"] = f"for stepsize power:{theorem['power']:g}"
    for name, label in (("connected", "  always connected"), ("windowed", "  B-connected")):
        lines[label] = "does not apply"
        if bound := theorem[name]:
            lines[label] = (
                f"holds from tick {rough(bound['holds_from'])}, where E[Z] ≤ "
                f"{rough(bound['variance_bound'])}; {goal} by tick {rough(bound['ticks_to_error'])}"
            )
    if result.get("best_sensors"):
        lines["best sensors"] = ",".join(result["best_sensors"])
        lines["  their learning rate"] = "{best_learning_rate:.6g} ({search} search)".format(
            **result
        )
    return "\n".join(f"{label:<24} {text}" for label, text in lines.items())
