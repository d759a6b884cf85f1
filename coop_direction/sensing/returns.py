"""Sorts a scan's returns into false ones, narrow things that may be robots, and the rest.

A scan is cut into segments wherever the range jumps. Then:

1. A segment of one beam may be dust, sunlight or another lidar's pulse, which are never in one
   place for long. It counts once two of the last few scans had a thin segment there too.
2. A narrow segment in front of its background may be a robot, of which a lidar often sees only
   the turret. The end of a wall looks the same from the side, but was wide a moment ago.
"""

import functools
import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.sensing.sweep import NOWHERE, Places

Ranges = NDArray[np.floating]

_FAR = 1e9  # stands for no return, so that two such beams differ by zero
_SCANS = 4
_THIN = 3  # beams
_COARSE = math.radians(3)  # With beams further apart than this, real things are one beam wide.
_MOST = 128  # segments that are tested, the nearest first, which bounds its time
_SAME_PLACE = 0.05  # metres, and as much again for each metre of range
_NEAR = 4.0  # body radii, within which the end of a wall is told from a robot


class Beams(NamedTuple):
    """A scan's unit `directions` and its `mount` on the body; and that body in the world."""

    directions: Places
    increment: float
    mount: complex
    body: complex
    heading: complex

    def in_world(self, offsets: Places) -> Places:
        return self.body + self.heading * offsets


class _Outline:
    """A scan in segments. One beam that brought nothing back does not cut a surface in two.

    A segment is its middle range, its first beam (negative if it wraps round), its last beam, and
    whether it is in front. `outstanding` are those in front of both neighbours, or behind both.
    """

    def __init__(self, ranges: Ranges, beams: Beams, jump: float, width: float) -> None:
        ring = np.minimum(np.concatenate([ranges[-1:], ranges, ranges[:1]]), _FAR)
        lost = (ring[1:-1] == _FAR) & (np.abs(ring[2:] - ring[:-2]) < jump)
        ring[1:-1] = np.where(lost, ring[:-2], ring[1:-1])
        ring[0] = ring[-2]
        self.ranges, self.beams, self._width = ring[1:-1], beams, width
        steps = self.ranges - ring[:-2]
        (cuts,) = (np.abs(steps) > jump).nonzero()
        starts, rises = cuts.tolist(), (steps[cuts] > 0).tolist()
        self._spans = list(zip([*starts[-1:], *starts], starts, strict=False))
        if starts:
            self._spans[0] = (starts[-1] - len(ranges), starts[0])
        self.outstanding = sorted(
            (distance, first, end - 1, rises[index])
            for index, (first, end) in enumerate(self._spans)
            if rises[index] != rises[index - 1]
            and (distance := ring.item((first + end - 1) // 2 % len(ranges) + 1)) < _FAR
        )[:_MOST]

    def bodies(self, false: list[int]) -> Iterator[complex]:
        """The centre of each narrow segment in front, on the body."""
        for distance, first, last, in_front in self.outstanding:
            if (
                in_front
                and last not in false
                and (across := self._across(first, last)) <= self._width
            ):
                middle = self.beams.directions.item((first + last) // 2)
                yield self.beams.mount + (distance + across / 2) * middle

    @functools.cached_property
    def thin(self) -> Places:
        """(2, n): where the thin segments are, on the body and in the world."""
        return self.places([last for _, first, last, _ in self.outstanding if last - first < _THIN])

    def places(self, at: list[int]) -> Places:
        beams, ranges = self.beams, self.ranges
        offsets = [beams.mount + ranges.item(i) * beams.directions.item(i) for i in at]
        return np.array([offsets, [beams.body + beams.heading * offset for offset in offsets]])

    @functools.cached_property
    def wide(self) -> Places:
        """The near returns of the wide segments, in the world."""
        kept, beams = self.ranges < _NEAR * self._width, self.beams
        for first, end in self._spans:
            if self._across(first, end - 1) <= self._width:
                kept[np.arange(first, end)] = False
        return beams.in_world(beams.mount + self.ranges[kept] * beams.directions[kept])

    def _across(self, first: int, last: int) -> float:
        one, other = self.ranges.item(first), self.ranges.item(last)
        return math.hypot(min(one, other) * (last - first) * self.beams.increment, one - other)


class Returns:
    def __init__(self, body_radius: float) -> None:
        self._radius = body_radius
        self._jump = max(2 / 3 * body_radius, 0.1)  # Any turret is further than this from a wall.
        self._outlines: deque[_Outline] = deque(maxlen=_SCANS)
        self._wall_ends = NOWHERE

    def sort(self, ranges: Ranges, beams: Beams) -> tuple[Ranges, Places]:
        """The ranges without the false returns, and the centres of what may be robots."""
        outline = _Outline(ranges, beams, self._jump, 2 * self._radius)
        if false := self._false(outline) if abs(beams.increment) < _COARSE else []:
            ranges = ranges.copy()
            ranges[false] = math.inf
        offsets = sorted(outline.bodies(false), key=abs)
        bodies = np.array([beams.body + beams.heading * offset for offset in offsets], complex)
        if offsets and abs(offsets[0]) < _NEAR * self._radius:
            bodies = self._without_wall_ends(bodies, beams.body)
        self._outlines.append(outline)
        return ranges, bodies

    def _false(self, outline: _Outline) -> list[int]:
        """A wall at a grazing angle is single beams too, but none of those stands out."""
        lone = [last for _, first, last, _ in outline.outstanding if first == last]
        if not (lone and self._outlines):
            return lone
        places = outline.places(lone)[:, :, None]
        earlier = np.concatenate([each.thin for each in self._outlines], axis=1)
        # Either frame will do: a standing robot's pose may jitter, and its posts move with it.
        apart = np.abs(places - earlier[:, None]).min(axis=0)
        matches = (apart < _SAME_PLACE * (1 + np.abs(places[0]))).sum(axis=1).tolist()
        return [beam for beam, count in zip(lone, matches, strict=True) if count < 2]

    def _without_wall_ends(self, bodies: Places, own: complex) -> Places:
        """An end keeps the place where it was first told, so the label cannot follow a robot."""
        ends = self._wall_ends[np.abs(self._wall_ends - own) < 2 * _NEAR * self._radius]
        known = np.concatenate([ends, *(outline.wide for outline in self._outlines)])
        close = np.abs(bodies[:, None] - known) < self._jump
        walls = close.any(axis=1)
        self._wall_ends = np.append(ends, bodies[walls & ~close[:, : len(ends)].any(axis=1)])
        return bodies[~walls]
