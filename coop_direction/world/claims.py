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
    """`made` has each source once, in order. `standing` is the one that the swarm gives now.

    A finding refines the nearest claim whose circle it meets, or else the claim that stands if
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
        if (refined := self._refined_by(finding)) is None:
            self.standing = Claim(finding, time)
            self.made.append(self.standing)
        else:
            self.standing = self.made[self.made.index(refined)] = Claim(finding, refined.time)

    def _refined_by(self, finding: Finding) -> Claim | None:
        def distance(claim: Claim) -> float:
            return math.dist(claim.finding[:2], finding[:2])

        def gap(claim: Claim) -> float:
            return distance(claim) - claim.finding.radius - finding.radius

        if met := [claim for claim in self.made if gap(claim) <= 0]:
            return min(met, key=distance)
        return self.standing if self.standing and gap(self.standing) <= self._reach else None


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
