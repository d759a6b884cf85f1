"""`coop-direction doctor`: looks at a live system and names what is wrong."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from coop_direction.cli.ros import require_ros
from coop_direction.cli.words import printable
from coop_direction.doctor.progress import Progress, progress_of
from coop_direction.doctor.snapshot import Finding, listed
from coop_direction.doctor.verdict import examine
from coop_direction.errors import InputError
from coop_direction.report.finding import in_words

_MOTIONS = 4  # lines for one state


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
    swarms = progress_of({name: robot.last for name, robot in snapshot.newest.items()})
    if arguments.json:
        found = [finding._asdict() for finding in findings]
        result = {"healthy": healthy, "robots": snapshot.names, "findings": found}
        print(json.dumps({**result, "swarms": [_as_json(swarm) for swarm in swarms]}))
    else:
        print(describe(snapshot.names, findings, swarms))
    return 0 if healthy else 1


def describe(
    robots: Sequence[str], findings: Sequence[Finding], swarms: Sequence[Progress] = ()
) -> str:
    lines = [f"{len(robots)} robot(s): {listed(robots, most=12)}"] if robots else []
    for swarm in swarms:
        lines += [f"{'swarm':<8} {swarm.swarm}"] * (len(swarms) > 1)
        lines += [f"{label:<8} {text}" for label, text in _progress(swarm)]
    for found in findings:
        lines += [f"{found.level:<8} {found.message}", f"{'':<8} {found.advice}"]
    if not findings:
        lines.append("Nothing is wrong.")
    return "\n".join(map(printable, lines))


def _progress(swarm: Progress) -> Iterator[tuple[str, str]]:
    for number, finding in enumerate(swarm.findings, 1):
        source = f"source {number}" if len(swarm.findings) > 1 else "the source"
        yield "finding", f"{source} is {in_words(finding)}"
    if not swarm.findings:
        yield "finding", "none yet"
    if swarm.order:
        yield "order", swarm.order
    covered = [] if swarm.covered is None else [f"{swarm.covered:.0%} of the ground"]
    covered += [] if swarm.covered_area is None else [f"{swarm.covered_area:,.0f} m²"]
    if covered:
        yield "covered", ", ".join(covered)
    for number, line in enumerate(_doings(swarm)):
        yield "" if number else "doing", line


def _doings(swarm: Progress) -> Iterator[str]:
    """Robots that do the same share a line, so a large swarm still fits a screen."""
    states: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, (state, motion) in swarm.robots.items():
        states[state or "unknown"][motion if motion != state else ""].append(name)
    for state, motions in sorted(states.items()):
        groups = sorted(motions.items(), key=lambda group: -len(group[1]))
        if len(groups) > _MOTIONS:
            rest = [name for _, names in groups[_MOTIONS - 1 :] for name in names]
            groups[_MOTIONS - 1 :] = [("various", rest)]
        for motion, names in groups:
            yield f"{state}{f' ({motion})' * bool(motion)}: {listed(names, most=8)}"


def _as_json(swarm: Progress) -> dict[str, Any]:
    return {
        **swarm._asdict(),
        "findings": [finding._asdict() for finding in swarm.findings],
        "order": swarm.order or None,
        "robots": {name: doing._asdict() for name, doing in swarm.robots.items()},
    }
