"""Bends a wish round what stands in its way. The filter alone would stop in front of it."""

import math
from collections.abc import Sequence

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import PAD, Barrier
from coop_direction.network.pose import Point

_LOYALTY = 0.5  # radians by which the other side must be better before the robot changes side


class Detour:
    """Takes the nearer end of the run of blocked directions; the right one in a tie."""

    def __init__(self, parameters: MotionParameters) -> None:
        self._arena = parameters.arena
        self._margin = parameters.wall_distance
        self.side = 0  # 1 is to the left

    def bend(self, own: Point, wish: Point, discs: Sequence[Barrier], lookahead: float) -> Point:
        heading = math.atan2(wish[1], wish[0])
        shadows = [
            self._shadow(own, heading, disc)
            for disc in discs
            if disc.gap < lookahead and abs(disc.normal[2]) < 0.7
        ]
        left = _first_free([(low, high) for low, high in shadows])
        if not left:
            self.side = 0
            return wish
        right = _first_free([(-high, -low) for low, high in shadows])
        if min(left, right) >= math.pi:
            self.side = 0
            return wish
        goes_left = left < math.pi and (right >= math.pi or left < right + _LOYALTY * self.side)
        self.side = 1 if goes_left else -1
        angle = heading + (left if goes_left else -right)
        speed = math.hypot(wish[0], wish[1])
        return (speed * math.cos(angle), speed * math.sin(angle), wish[2])

    def _shadow(self, own: Point, heading: float, disc: Barrier) -> tuple[float, float]:
        """The directions that a disc blocks, from the heading. A wall may close off a side."""
        x, y, _ = disc.normal
        bearing = math.remainder(math.atan2(y, x) - heading, math.tau)
        radius = disc.distance - disc.gap
        half = math.asin(min(radius / disc.distance, 1.0)) + PAD
        low, high = bearing - half, bearing + half
        if self._arena and low < 0 < high:
            east, north = own[0] + x * disc.distance, own[1] + y * disc.distance
            sine, cosine = radius * math.sin(heading), radius * math.cos(heading)
            if not self._inside(east - sine, north + cosine):
                high = math.pi
            if not self._inside(east + sine, north - cosine):
                low = -math.pi
        return low, high

    def _inside(self, x: float, y: float) -> bool:
        west, south, east, north = self._arena
        return min(x - west, y - south, east - x, north - y) > 2 * self._margin


def _first_free(shadows: list[tuple[float, float]]) -> float:
    """The least angle from zero upwards that no shadow covers."""
    angle = 0.0
    for low, high in sorted(shadows + [(low + math.tau, high + math.tau) for low, high in shadows]):
        if low < angle < high:
            angle = high
    return angle
