"""How far a live swarm has got, from what its robots say."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from coop_direction.robot.status import Status
from coop_direction.survey.samples import Finding
from coop_direction.world.world import ASIDE

T = TypeVar("T")


class Doing(NamedTuple):
    state: str
    motion: str


class Progress(NamedTuple):
    """`covered` is a share of the ground and `covered_area` is in m². None is no search."""

    swarm: str
    findings: tuple[Finding, ...]
    order: str
    covered: float | None
    covered_area: float | None
    robots: Mapping[str, Doing]


def progress_of(statuses: Mapping[str, Status]) -> list[Progress]:
    """One for each swarm. Robots differ while news spreads, and then the commonest view counts."""
    swarms: defaultdict[str, dict[str, Status]] = defaultdict(dict)
    for name, status in sorted(statuses.items()):
        swarms[status.swarm][name] = status
    return [_progress(swarm, robots) for swarm, robots in sorted(swarms.items())]


def _progress(swarm: str, robots: Mapping[str, Status]) -> Progress:
    # A robot that was left behind has old news.
    members = [s for s in robots.values() if s.state not in ASIDE] or list(robots.values())
    return Progress(
        swarm,
        _commonest(status.findings for status in members) or (),
        _commonest(status.order for status in members) or "",
        _median(status.covered for status in members),
        _median(status.covered_area for status in members),
        {name: Doing(status.state, status.motion) for name, status in robots.items()},
    )


def _commonest(values: Iterable[T]) -> T | None:
    return next((value for value, _ in Counter(filter(None, values)).most_common(1)), None)


def _median(values: Iterable[float]) -> float | None:
    known = list(filter(math.isfinite, values))
    return statistics.median(known) if known else None
