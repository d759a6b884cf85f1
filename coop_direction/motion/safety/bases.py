"""From a planned velocity to a command that the base can follow, and can still stop from.

Each tick a base either takes a velocity whose whole stopping path is clear of the barriers,
or brakes in a straight line along the path that it cleared before.
"""

import math
from collections.abc import Sequence

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, Barrier, free_run, limited, plus, scaled
from coop_direction.motion.steering import Command
from coop_direction.network.pose import Point

_STEERING_TIME = 0.25  # seconds in which a differential base tries to remove a heading error
_CRAWL = 0.05  # share of max_speed below which a plan is too faint to spin for


class Base:
    """`velocity` is the last command, in the world frame."""

    def __init__(self, parameters: MotionParameters) -> None:
        self._limits = parameters
        self._period = 1 / parameters.rate
        self.velocity = STILL

    def halt(self) -> None:
        self.velocity = STILL

    def follow(
        self, plan: Point, yaw: float, pose_age: float, barriers: Sequence[Barrier], step: float
    ) -> Command:
        """`step` is the most by which the velocity may change, m/s."""
        raise NotImplementedError

    def stopping_distance(self, speed: float) -> float:
        return speed * (self._period + speed / (2 * self._limits.max_acceleration))

    def _top_speed(self, barriers: Sequence[Barrier], direction: Point) -> float:
        """The inverse of `stopping_distance`, for the room along a direction."""
        acceleration = self._limits.max_acceleration
        lag = acceleration * self._period
        return math.sqrt(lag * lag + 2 * acceleration * free_run(barriers, direction)) - lag


class Holonomic(Base):
    def follow(
        self, plan: Point, yaw: float, pose_age: float, barriers: Sequence[Barrier], step: float
    ) -> Command:
        last = self.velocity
        velocity = plan
        if math.dist(plan, last) > step:
            velocity = plus(last, limited(plus(plan, last, -1), step))
        if barriers and (speed := math.hypot(*velocity)):
            top = self._top_speed(barriers, scaled(velocity, 1 / speed))
            if speed > top:
                velocity = scaled(velocity, top / speed)
                if math.dist(velocity, last) > step:
                    velocity = limited(last, max(math.hypot(*last) - step, 0.0))
        self.velocity = x, y, z = velocity
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Command(cos * x + sin * y, cos * y - sin * x, z)


class Differential(Base):
    """Drives forwards only, and turns on the spot towards a plan that is behind it."""

    _speed = _turn = 0.0

    def halt(self) -> None:
        super().halt()
        self._speed = self._turn = 0.0

    def follow(
        self, plan: Point, yaw: float, pose_age: float, barriers: Sequence[Barrier], step: float
    ) -> Command:
        limits = self._limits
        yaw += self._turn * pose_age
        wanted = math.hypot(plan[0], plan[1])
        error = math.remainder(math.atan2(plan[1], plan[0]) - yaw, math.tau)
        # Turning is an acceleration too.
        most = min(limits.max_turn_rate, step / self._period / max(self._speed, 1e-9))
        most = min(most, limits.max_turn_rate * wanted / (_CRAWL * limits.max_speed))
        steering_time = max(_STEERING_TIME, 2 * self._period, 2 * limits.latency)
        turn = max(-most, min(most, error / steering_time))
        heading = yaw + turn * self._period
        direction = (math.cos(heading), math.sin(heading), 0.0)
        slowest = max(self._speed - step, 0.0)
        speed = max(slowest, min(wanted * max(math.cos(error), 0.0) ** 2, self._speed + step))
        if barriers and speed:
            speed = min(speed, self._top_speed(barriers, direction))
            if speed < slowest:
                speed, turn, direction = slowest, 0.0, (math.cos(yaw), math.sin(yaw), 0.0)
        self._speed, self._turn, self.velocity = speed, turn, scaled(direction, speed)
        return Command(speed, turn=turn)


def make_base(parameters: MotionParameters) -> Base:
    return Differential(parameters) if parameters.base == "differential" else Holonomic(parameters)
