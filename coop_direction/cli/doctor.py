"""`coop-direction doctor`: looks at a live system and names what is wrong."""

import argparse
import json
import sys
from collections.abc import Sequence

from coop_direction.cli.ros import require_ros
from coop_direction.doctor.snapshot import Finding, listed
from coop_direction.doctor.verdict import examine
from coop_direction.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--duration",
        type=float,
        default=4.0,
        metavar="S",
        help="how long to listen, at least 4; up to three times that while nodes are missing",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def execute(arguments: argparse.Namespace) -> int:
    if not 1 <= arguments.duration <= 3600:
        raise InputError(f"--duration must be from 1 to 3600, not {arguments.duration:g}")
    require_ros()
    from coop_direction.nodes.census import census

    print(f"Listening for {arguments.duration:g} s...", file=sys.stderr)
    snapshot = census(arguments.duration)
    findings = examine(snapshot)
    healthy = all(found.level != "error" for found in findings)
    if arguments.json:
        found = [finding._asdict() for finding in findings]
        print(json.dumps({"healthy": healthy, "robots": snapshot.names, "findings": found}))
    else:
        print(describe(snapshot.names, findings))
    return 0 if healthy else 1


def describe(robots: Sequence[str], findings: Sequence[Finding]) -> str:
    lines = [f"{len(robots)} robot(s): {listed(robots, most=12)}"] if robots else []
    for found in findings:
        lines += [f"{found.level:<8} {found.message}", f"{'':<8} {found.advice}"]
    if not findings:
        lines.append("Nothing is wrong.")
    # Names and warnings come from the network, and must not be able to command the terminal.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
