"""How a robot's body was turned in the recent past, for readings taken in the body's frame."""

import bisect
import math
from collections import deque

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
