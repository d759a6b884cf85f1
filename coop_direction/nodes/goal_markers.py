"""Where a swarm is going and what it has found, for RViz."""

import cmath
import functools
import math
from collections.abc import Iterator, Mapping

from visualization_msgs.msg import Marker

from coop_direction.doctor.progress import progress_of
from coop_direction.nodes.marker_shapes import marker
from coop_direction.report.finding import in_short
from coop_direction.robot.status import Status

_GOAL, _FINDING = (0.65, 0.4, 1.0, 1.0), (0.2, 0.95, 0.4, 1.0)
_CIRCLE = [cmath.rect(1, math.tau * step / 32) for step in range(33)]


def goal_markers(frame: str, statuses: Mapping[str, Status], size: float) -> Iterator[Marker]:
    """`size` is that of a robot's marker, m. Robots that go home have a goal each."""
    shape = functools.partial(marker, frame)
    goals = sorted({(*status.goal, 0.0) for status in statuses.values() if status.goal})
    if goals:
        yield shape("goal", Marker.CUBE_LIST, (size, size, size / 4), _GOAL, points=goals)
    findings = [finding for swarm in progress_of(statuses) for finding in swarm.findings]
    for index, finding in enumerate(findings):
        x, y, radius = finding
        ring = [(radius * point.real, radius * point.imag, 0) for point in _CIRCLE]
        width, at = (size / 5, 0, 0), (x, y, size)
        yield shape("findings", Marker.LINE_STRIP, width, _FINDING, index=index, at=at, points=ring)
        below = (x, y - radius - size, size)
        label = shape(
            "finding_labels", Marker.TEXT_VIEW_FACING, (0, 0, size), _FINDING, index=index, at=below
        )
        # RViz's font has only ASCII.
        label.text = f"{index + 1}: {in_short(finding)}".replace("±", "+-")
        yield label
