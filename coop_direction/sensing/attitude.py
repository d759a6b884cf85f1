"""Turns and mounts in space, and how a robot's body was turned in the recent past."""

import bisect
import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from coop_direction.network.pose import Point

Quaternion = tuple[float, float, float, float]
"""x, y, z, w, as in ROS."""

_KEPT = 2000  # ten seconds of the fastest motion capture
_EARLY = 0.5  # seconds by which a reading may be older than all that is kept


def yaw_of(x: float, y: float, z: float, w: float) -> float:
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def tilt_of(x: float, y: float, z: float, w: float) -> float:
    """The angle between the body's z axis and the vertical."""
    return 2 * math.atan2(math.hypot(x, y), math.hypot(z, w))


def rotate(turn: Quaternion, vector: Point) -> Point:
    x, y, z, w = (part / math.hypot(*turn) for part in turn)
    a, b, c = vector
    tx, ty, tz = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return (
        a + w * tx + y * tz - z * ty,
        b + w * ty + z * tx - x * tz,
        c + w * tz + x * ty - y * tx,
    )


def multiply(first: Quaternion, second: Quaternion) -> Quaternion:
    """`first`, and then `second` about the axes that it leaves."""
    (x, y, z, w), (a, b, c, d) = first, second
    return (
        w * a + x * d + y * c - z * b,
        w * b + y * d + z * a - x * c,
        w * c + z * d + x * b - y * a,
        w * d - x * a - y * b - z * c,
    )


class Transform(NamedTuple):
    """Where a frame is in its parent's, such as a sensor's in the body's."""

    position: Point
    turn: Quaternion

    def then(self, child: "Transform") -> "Transform":
        """A child of this frame, in this frame's parent."""
        (x, y, z), (a, b, c) = self.position, rotate(self.turn, child.position)
        return Transform((x + a, y + b, z + c), multiply(self.turn, child.turn))

    def inverse(self) -> "Transform":
        (x, y, z), (a, b, c, w) = self
        back = (-a, -b, -c, w)
        return Transform(rotate(back, (-x, -y, -z)), back)


IDENTITY = Transform((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))


def given_mount(numbers: Sequence[float]) -> Transform:
    """From x, y, yaw and an optional roll, which turn as a joint's do in URDF."""
    x, y, yaw, roll = (*numbers, 0.0)[:4]
    about_z = (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    about_x = (math.sin(roll / 2), 0.0, 0.0, math.cos(roll / 2))
    return Transform((x, y, 0.0), multiply(about_z, about_x))


class AttitudeHistory:
    """Times are the stamps of messages, so readings and poses must come from one clock."""

    def __init__(self) -> None:
        self._entries: deque[tuple[float, Quaternion]] = deque(maxlen=_KEPT)

    def add(self, stamp: float, turn: Quaternion) -> None:
        if self._entries and stamp <= self._entries[-1][0]:
            self._entries.clear()
        self._entries.append((stamp, turn))

    def at(self, stamp: float) -> Quaternion | None:
        """Interpolated. A stamp of zero means now; one before the history gives None."""
        entries = self._entries
        if not entries or 0 < stamp < entries[0][0] - _EARLY:
            return None
        after = bisect.bisect(entries, stamp or math.inf, key=lambda entry: entry[0])
        if after in (0, len(entries)):
            return entries[-1 if after else 0][1]
        (start, first), (end, second) = entries[after - 1], entries[after]
        share = (stamp - start) / (end - start)
        # q and -q are the same turn; mix the pair that lies the short way round.
        sign = math.copysign(1, sum(a * b for a, b in zip(first, second, strict=True)))
        x, y, z, w = (
            (1 - share) * a + sign * share * b for a, b in zip(first, second, strict=True)
        )
        return (x, y, z, w)
