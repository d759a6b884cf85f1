"""Sorts a scan's returns into false ones, narrow things that may be robots, and the rest.

A scan is cut into segments wherever the range jumps. Then:

1. A segment of one beam may be dust, sunlight or another lidar's pulse, which are never in one
   place for long. It counts once two of the last few scans had a thin segment there too.
2. A narrow segment in front of its background may be a robot, of which a lidar often sees only
   the turret. The end of a wall looks the same from the side, but was wide a moment ago.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.sensing.sweep import NOWHERE, Places

Ranges = NDArray[np.floating]

_FAR = 1e9  # stands for no return, so that two such beams differ by zero
_SCANS = 4
_THIN = 3  # beams
_COARSE = math.radians(3)  # With beams further apart than this, real things are one beam wide.
_MOST = 64  # segments that each test takes, the nearest first, which bounds its time
_SAME_PLACE = 0.05  # metres, and as much again for each metre of range
_NEAR = 8.0  # body radii, within which the end of a wall is told from a robot


class Beams(NamedTuple):
    """A scan's unit `directions` and its `mount` on the body; and that body in the world."""

    directions: Places
    increment: float
    mount: complex
    body: complex
    heading: complex

    def in_world(self, offsets: Places) -> Places:
        return self.body + self.heading * offsets


class _Segment(NamedTuple):
    """`first` is negative where the segment wraps round. `sides` counts those further away."""

    range: float
    first: int
    last: int
    sides: int


class Returns:
    def __init__(self, body_radius: float) -> None:
        self._radius = body_radius
        self._jump = max(2 / 3 * body_radius, 0.1)  # Any turret is further than this from a wall.
        self._thin = deque([(NOWHERE, NOWHERE)], maxlen=_SCANS)  # on the body, and in the world
        self._wide: deque[Places] = deque(maxlen=_SCANS)
        self._wall_ends = NOWHERE

    def sort(self, ranges: Ranges, beams: Beams) -> tuple[Ranges, Places]:
        """The ranges without the false returns, and the centres of what may be robots."""
        bridged, segments = self._cut(ranges)
        if abs(beams.increment) < _COARSE and (false := self._false(bridged, segments, beams)):
            ranges = ranges.copy()
            ranges[false] = math.inf
            bridged, segments = self._cut(ranges)
        return ranges, self._bodies(bridged, segments, beams)

    def _cut(self, ranges: Ranges) -> tuple[Ranges, list[_Segment]]:
        """One beam that brought nothing back does not cut a surface in two."""
        ring = np.minimum(np.concatenate([ranges[-1:], ranges, ranges[:1]]), _FAR)
        lost = (ring[1:-1] == _FAR) & (np.abs(ring[2:] - ring[:-2]) < self._jump)
        ring[1:-1][lost] = ring[:-2][lost]
        ring[0] = ring[-2]
        bridged, steps = ring[1:-1], ring[1:-1] - ring[:-2]
        cuts = np.flatnonzero(np.abs(steps) > self._jump)
        if not len(cuts):
            return bridged, []
        starts, rises = cuts.tolist(), (steps[cuts] > 0).tolist()
        firsts = [starts[-1] - len(ranges), *starts]
        return bridged, [
            _Segment(distance, firsts[index], start - 1, rises[index] + (not rises[index - 1]))
            for index, start in enumerate(starts)
            if (distance := bridged.item((firsts[index] + start - 1) // 2)) < _FAR
        ]

    def _false(self, ranges: Ranges, segments: list[_Segment], beams: Beams) -> list[int]:
        # A wall at a grazing angle is a row of single beams too, each nearer than the next.
        thin = sorted(s for s in segments if s.last - s.first < _THIN and s.sides != 1)[:_MOST]
        lone = [index for index, segment in enumerate(thin) if segment.first == segment.last]
        offsets = places = NOWHERE
        if thin:
            at = [segment.last for segment in thin]
            offsets = beams.mount + ranges[at] * beams.directions[at]
            places = beams.in_world(offsets)
        false = []
        if lone:
            # Either frame will do: a standing robot's pose may jitter, and its posts move with it.
            on_body, in_world = map(np.concatenate, zip(*self._thin, strict=True))
            apart = np.minimum(
                np.abs(offsets[lone, None] - on_body), np.abs(places[lone, None] - in_world)
            )
            matches = (apart < _SAME_PLACE * (1 + np.abs(offsets[lone, None]))).sum(axis=1)
            false = [thin[i].last for i, n in zip(lone, matches.tolist(), strict=True) if n < 2]
        self._thin.append((offsets, places))
        return false

    def _bodies(self, ranges: Ranges, segments: list[_Segment], beams: Beams) -> Places:
        near, narrow = _NEAR * self._radius, []
        wide = ranges < near
        for distance, first, last, sides in segments:
            across = distance * (last - first) * abs(beams.increment)
            if math.hypot(across, ranges.item(first) - ranges.item(last)) <= 2 * self._radius:
                wide[max(first, 0) : last + 1] = False
                if first < 0:
                    wide[first:] = False
                if sides == 2:
                    middle = beams.directions.item((first + last) // 2)
                    narrow.append(beams.mount + (distance + across / 2) * middle)
        bodies = beams.in_world(np.array(sorted(narrow, key=abs)[:_MOST], complex))
        if narrow and min(map(abs, narrow)) < near:
            bodies = self._without_wall_ends(bodies, beams.body)
        self._wide.append(beams.in_world(beams.mount + ranges[wide] * beams.directions[wide]))
        return bodies

    def _without_wall_ends(self, bodies: Places, own: complex) -> Places:
        """An end keeps the place where it was first told, so the label cannot follow a robot."""
        ends = self._wall_ends[np.abs(self._wall_ends - own) < _NEAR * self._radius]
        close = np.abs(bodies[:, None] - np.concatenate([ends, *self._wide])) < self._jump
        walls = close.any(axis=1)
        if walls.any():
            ends = np.append(ends, bodies[walls & ~close[:, : len(ends)].any(axis=1)])
        self._wall_ends = ends
        return bodies[~walls]
