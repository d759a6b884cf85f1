"""What a swarm has claimed about the source, and how near the truth that is."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from coop_direction.survey.samples import Finding
from coop_direction.world.frames import Floats
from coop_direction.world.scenario import Scenario
from coop_direction.world.sources import Sources


class Claim(NamedTuple):
    finding: Finding  # as last refined
    time: float  # s, when it was first made


def swarm_finding(findings: Iterable[Finding | None]) -> Finding | None:
    """Robots differ while news spreads, or across a split. The commonest counts, then the best."""
    counts = Counter(filter(None, findings))
    return min(counts, key=lambda finding: (-counts[finding], finding.radius), default=None)


class Claims:
    """`made` is in order, and `standing` is the last of them unless it has been withdrawn.

    A finding refines the last claim if their circles meet, or if that claim still stands and
    their circles are no more than `reach` apart, in metres. Any other is a new claim.
    """

    def __init__(self, reach: float) -> None:
        self.made: list[Claim] = []
        self.standing: Claim | None = None
        self._reach = reach

    def note(self, time: float, findings: Iterable[Finding | None]) -> None:
        finding = swarm_finding(findings)
        if finding is None:
            self.standing = None
            return
        if self.made:
            last = self.made[-1].finding
            gap = math.dist(last[:2], finding[:2]) - last.radius - finding.radius
            if gap <= (self._reach if self.standing else 0.0):
                time = self.made.pop().time
        self.standing = Claim(finding, time)
        self.made.append(self.standing)


def miss(finding: Finding, scenario: Scenario, peak: Floats | None, time: float) -> float | None:
    """The distance to the nearest true source: the field's `peak`, or a listed one that is on."""
    if peak is None or scenario.field is None:
        return None
    places = [peak[:2]]
    if scenario.field.sources:
        sources = Sources(scenario.field.sources)
        sign = -1 if scenario.robot_parameters().descend else 1
        # A radio's strength is in dBm, so its sign says nothing.
        sought = (sign * sources.strengths > 0) | (scenario.field.kind == "radio")
        places += list(sources.places(time)[sought & (sources.outputs(time) > 0)])
    return min(math.dist(finding[:2], place) for place in places)
