"""Small moves that cancel, which show whether a position follows the commands.

A probe turns left and back. Only if the heading has followed does it go on to move back along
the way that the robot came, and forth again. It steers by the sum of its own commands, so late
ticks and interruptions leave nothing over, and a robot that probes for an hour stays in place.
"""

import cmath
import enum
import math

from coop_direction.network.pose import Pose
from coop_direction.sensing.position.limits import Limits
from coop_direction.sensing.position.reckoning import Velocity

_TURN = 0.3  # radians
_LEAST, _MOST = 0.35, 1.8  # shares of a move that count as following it
_STANDING = (0.0, 0.0, 0.0, 0.0)


class Answer(enum.Enum):
    RIGHT = enum.auto()
    NONE = enum.auto()
    WRONG = enum.auto()


def stride(limits: Limits) -> float:
    """How far a probe moves, m. It stays well within the clearance that the robot has kept."""
    return max(min(max(4 * limits.stir, 2 * limits.error), limits.clearance / 4), 2 * limits.stir)


class Swing:
    """One move out and back, on one axis: a turn, or a line along a direction of the body."""

    def __init__(self, limits: Limits, direction: tuple[float, float, float] | None) -> None:
        self._limits, self._direction = limits, direction
        if direction is None:
            self._size, self._rate = _TURN, limits.turn_rate / 2
        else:
            self._size = stride(limits)
            self._rate = min(limits.speed / 2, math.sqrt(limits.acceleration * self._size))
        self._offset = self._commanded = 0.0
        self._commanded_at = self._still_since = math.inf
        self._marks: list[tuple[float, Pose]] = []

    @property
    def done(self) -> bool:
        return len(self._marks) == 3

    def note(self, now: float, velocity: Velocity) -> None:
        """What was really sent to the base."""
        self._offset = self._offset_at(now)
        self._commanded_at = now
        if self._direction is None:
            self._commanded = velocity[3]
        else:
            self._commanded = sum(v * d for v, d in zip(velocity, self._direction, strict=False))

    def steer(self, now: float, pose: Pose, pose_at: float) -> Velocity:
        limits = self._limits
        if not self._marks:
            self._marks.append((pose_at, pose))
        left = (self._size if len(self._marks) == 1 else 0.0) - self._offset_at(now)
        if abs(left) > self._size / 100:
            self._still_since = math.inf
            # Ticks come late or early, so a leg that takes several closes in on its end.
            rate = min(max(left / limits.period, -self._rate), self._rate)
            if self._direction is None:
                return (0.0, 0.0, 0.0, rate)
            return (*(rate * part for part in self._direction), 0.0)
        self._still_since = min(self._still_since, now)
        if pose_at - self._still_since >= limits.latency + 0.2 - 1e-9 and not self.done:
            self._marks.append((pose_at, pose))
            self._still_since = math.inf
        return _STANDING

    def answer(self) -> Answer:
        """Half the difference of the two legs is free of any steady current."""
        (start, first), (middle, second), (end, third) = self._marks
        share = (middle - start) / (end - start)
        if self._direction is None:
            out = math.remainder(second.yaw - first.yaw, math.tau) / self._size
            back = math.remainder(second.yaw - third.yaw, math.tau) / self._size
            along, across = (out + back) / 2, abs(out - back) / 2
        else:
            ends = zip(first[:3], second[:3], third[:3], strict=True)
            x, y, z = ((b - a - share * (c - a)) / self._size for a, b, c in ends)
            body = complex(x, y) * cmath.rect(1, -first.yaw)
            seen = (body.real, body.imag, z)
            along = sum(s * d for s, d in zip(seen, self._direction, strict=True))
            across = math.sqrt(max(math.hypot(*seen) ** 2 - along**2, 0.0))
        if _LEAST < along < _MOST and across < along / 2:
            return Answer.RIGHT
        return Answer.NONE if math.hypot(along, across) <= _LEAST else Answer.WRONG

    def _offset_at(self, now: float) -> float:
        return self._offset + self._commanded * max(now - self._commanded_at, 0.0)

    def again(self) -> None:
        """Start over. What the last swing left undone is made up for in this one."""
        self._marks.clear()


class Probe:
    """Repeats, ever more rarely, until the position has followed both swings."""

    _LONGEST_PAUSE = 4.0  # in units of `Limits.patience`

    def __init__(self, limits: Limits, now: float, heading_to: tuple[float, float, float]) -> None:
        self._limits = limits
        x, y, z = heading_to
        self._turn, self._line = Swing(limits, None), Swing(limits, (-x, -y, -z))
        self._swing = self._turn
        self._pause = limits.patience
        self._due = now + self._pause + limits.speed / limits.acceleration
        self.passed = False

    def note(self, now: float, velocity: Velocity) -> None:
        self._swing.note(now, velocity)

    def steer(self, now: float, pose: Pose, pose_at: float) -> Velocity:
        if now < self._due:
            return _STANDING
        swing = self._swing
        velocity = swing.steer(now, pose, pose_at)
        if swing.done:
            answer = swing.answer()
            swing.again()
            # A holonomic base need not be able to turn, nor its tracker to tell the heading.
            excused = answer is Answer.NONE and self._limits.holonomic
            if swing is self._turn and (answer is Answer.RIGHT or excused):
                self._swing = self._line
            else:
                self.passed = answer is Answer.RIGHT
                self._swing, self._due = self._turn, now + self._pause
                self._pause = min(2 * self._pause, self._LONGEST_PAUSE * self._limits.patience)
        return velocity
