"""How far dead reckoning may have strayed from the truth.

Odometry has three systematic errors, each with the standard deviation `error`: a share of each
distance, a share of each turn, and a heading that is lost with each metre, as with unequal wheels.
A heading error moves every later step sideways. So after steps dp, taken when the robot had gone
s and turned by Θ in all, the position's error has the deviation

    error · √(s² + |Σ Θ dp|² + |Σ s dp|²).

Wheels also slip at random, and that is not undone on the way back, so the allowance never shrinks.
"""

import math

from coop_direction.network.pose import Pose

DEVIATIONS = 3.0


class Drift:
    """`allowance` is in metres. A position may jitter by `jitter` while the robot stands."""

    def __init__(self, error: float, jitter: float) -> None:
        self._error, self._least_step = error, 2 * jitter
        self.restart()

    def restart(self) -> None:
        """The next pose is right."""
        self.allowance = 0.0
        self._place: complex | None = None
        self._yaw = self._turned = self._way = 0.0
        self._by_turn = self._by_way = 0j

    def note(self, pose: Pose) -> None:
        if not self._error:
            return
        place = complex(pose.x, pose.y)
        if self._place is None:
            self._place, self._yaw = place, pose.yaw
        self._turned += math.remainder(pose.yaw - self._yaw, math.tau)
        self._yaw, step = pose.yaw, place - self._place
        if abs(step) > self._least_step:
            self._by_turn += self._turned * step
            self._by_way += (self._way + abs(step) / 2) * step
            self._place, self._way = place, self._way + abs(step)
            deviation = self._error * math.hypot(self._way, abs(self._by_turn), abs(self._by_way))
            self.allowance = max(self.allowance, DEVIATIONS * deviation)
