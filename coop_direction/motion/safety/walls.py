"""Turns a map's walls and a lidar's returns into the barriers of one tick.

Both are sets of points. The nearest point gets a straight barrier in front of it, every point
behind that barrier is dropped, and so on until none is left within sight. So a few barriers
cover all the points, and the room between them is convex.
"""

import math

import numpy as np

from coop_direction.motion.floor import FloorPlan, Places
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import Barrier, Kind
from coop_direction.network.pose import Point
from coop_direction.sensing.lidar import Sweep

RANGE_ERROR = 0.03
"""Of a cheap lidar, m. It takes the place of `position_error`, which does not enter a range."""

SEEN = "something that the lidar sees"


class Walls:
    """`mapped_margin` and `seen_margin` are how far the robot stays from each kind of point."""

    def __init__(self, parameters: MotionParameters, floor: FloorPlan | None) -> None:
        self._floor = floor
        self._body = parameters.safety_distance / 2
        # A barrier stands this far before its point, so it also covers a rough wall beside it.
        self._slack = max(self._body, 0.05) / 10
        # Between two such points a wall is nearer by less than the slack.
        self.spacing = 4 * self._slack
        self.mapped_margin = parameters.wall_distance + self._slack
        self.seen_margin = self._body + RANGE_ERROR + self._slack

    def barriers(
        self, own: Point, velocity: Point, sweep: Sweep | None, moved: float, sight: float
    ) -> list[Barrier]:
        """`moved` is how far the robot may be from `own`. Gaps over `sight` are left out."""
        here, found = complex(own[0], own[1]), []
        if self._floor is not None:
            reach = math.ceil(self.mapped_margin + moved + sight)  # whole, so that it is cached
            offsets = self._floor.points_near(here, reach, self.spacing) - here
            found += self._fence("a wall of the map", offsets, self.mapped_margin, moved, sight)
        if sweep is not None:
            offsets = sweep.points - here
            heading = complex(velocity[0], velocity[1])
            if heading and sweep.range_max < self.seen_margin + moved + 2 * sight:
                # A fast robot must be able to stop before whatever lies just out of range.
                edge = sweep.origin - here + sweep.range_max * heading / abs(heading)
                offsets = np.append(offsets, edge)
            # Noise in the ranges holds the robot back, but is no cause to retreat.
            margin = self.seen_margin - RANGE_ERROR
            found += self._fence(SEEN, offsets, margin, moved + RANGE_ERROR, sight)
        return found

    def _fence(
        self, name: str, offsets: Places, margin: float, doubt: float, sight: float
    ) -> list[Barrier]:
        found = []
        offsets = offsets[np.abs(offsets) < margin + doubt + sight]
        while len(offsets):
            nearest = complex(offsets[np.abs(offsets).argmin()])
            distance = abs(nearest)
            toward = nearest / distance if distance else 1 + 0j
            normal, room = (toward.real, toward.imag, 0.0), distance - margin
            found.append(Barrier(Kind.WALL, name, normal, room - doubt, 1.0, 0.0, -room))
            offsets = offsets[(offsets * toward.conjugate()).real < distance - self._slack]
        return found
