"""Where a robot's commands alone would have taken it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coop_direction.network.pose import Pose

Velocity = Sequence[float]
"""A command: m/s forward, left and up, and rad/s."""


class Leg(NamedTuple):
    """The commanded motion between two poses, in the world's frame.

    `path` is its length, and `left` and `right` are all its turning to each side.
    """

    x: float
    y: float
    z: float
    path: float
    left: float
    right: float

    @property
    def distance(self) -> float:
        return math.hypot(self.x, self.y, self.z)

    def after(self, pose: Pose) -> Pose:
        yaw = pose.yaw + self.left - self.right
        return Pose(pose.x + self.x, pose.y + self.y, pose.z + self.z, yaw)


class Odometer:
    """Adds up commands, each of which holds until the next. `yaw` is the present heading."""

    def __init__(self) -> None:
        self.velocity: Velocity = (0.0, 0.0, 0.0, 0.0)
        self.speed = 0.0
        self._at = -math.inf
        self.restart(0.0)

    def restart(self, yaw: float) -> None:
        """Begin a leg, at the time of the last call, with this heading."""
        self.yaw = yaw
        self._x = self._y = self._z = self._path = self._left = self._right = 0.0

    def command(self, now: float, velocity: Velocity) -> None:
        self._advance(now)
        self.velocity, self.speed = velocity, math.hypot(velocity[0], velocity[1], velocity[2])

    def leg(self, now: float) -> Leg:
        self._advance(now)
        return Leg(self._x, self._y, self._z, self._path, self._left, self._right)

    def _advance(self, now: float) -> None:
        if (elapsed := now - self._at) <= 0:
            return
        self._at = now
        forward, left, up, rate = self.velocity
        if not (self.speed or rate):
            return
        turn = rate * elapsed
        chord = math.sin(turn / 2) / (turn / 2) * elapsed if turn else elapsed
        cos, sin = math.cos(self.yaw + turn / 2), math.sin(self.yaw + turn / 2)
        self._x += chord * (cos * forward - sin * left)
        self._y += chord * (sin * forward + cos * left)
        self._z += elapsed * up
        self._path += elapsed * self.speed
        self.yaw += turn
        if turn > 0:
            self._left += turn
        else:
            self._right -= turn
