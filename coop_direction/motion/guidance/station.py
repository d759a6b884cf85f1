"""Keeps a robot that rests at a peak from being carried off by wind or a current."""

import math

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, plus, scaled
from coop_direction.motion.safety.guard import View
from coop_direction.network.pose import Point

_PACE = 0.5  # of max_speed
_BACK = 0.5  # of the leeway, within which the robot is back on station


class Station:
    """The station is wherever the robot last stopped of its own accord."""

    def __init__(self, parameters: MotionParameters) -> None:
        self._speed = _PACE * parameters.max_speed
        self._flies = parameters.flies
        stopping = self._speed * (parameters.horizon + parameters.latency)
        self._leeway = max(parameters.safety_distance / 2, 4 * parameters.position_error, stopping)
        self._place: Point | None = None
        self._returning = False

    def leave(self) -> None:
        self._place, self._returning = None, False

    def hold(self, own: Point, view: View) -> Point:
        if self._place is None:
            self._place = None if any(view.velocity) else own
            return STILL
        x, y, z = plus(self._place, own, -1)
        way = (x, y, z if self._flies else 0.0)
        distance = math.hypot(*way)
        self._returning = distance > self._leeway * (_BACK if self._returning else 1.0)
        return scaled(way, self._speed / distance) if self._returning else STILL
