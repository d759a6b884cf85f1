"""Turns a lidar's scans into points in the world frame, and notices when they cease.

Zero, NaN, infinity and any other range outside the scan's limits mean no return. Minus infinity
means too near to measure (REP 117), and counts as a return at the least range.
"""

import cmath
import functools
import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.network.pose import Pose
from coop_direction.sensing.attitude import Quaternion, rotate, yaw_of

MAX_BEAMS = 20_000

_POSES_KEPT = 200  # a second of the fastest motion capture


class Mount(NamedTuple):
    """Where the lidar sits on the body, and which way its angle zero points."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    upside_down: bool = False


def mount_from(x: float, y: float, turn: Quaternion) -> Mount:
    """From the transform of the lidar's frame in the body's."""
    return Mount(x, y, yaw_of(*turn), rotate(turn, (0.0, 0.0, 1.0))[2] < 0)


class Scan(NamedTuple):
    """As in sensor_msgs/LaserScan. `mount` is None if nobody knows it.

    `age` is the time since the middle of the scan, s.
    """

    ranges: NDArray[np.floating]
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    mount: Mount | None = Mount()
    age: float = 0.0


class Sweep(NamedTuple):
    """A scan in the world frame. Places are x + iy, and `ranges` are infinite for no return.

    Without a known mount it is not `oriented`: its points then ring the robot at the nearest range.
    """

    points: NDArray[np.complex128]
    origin: complex
    first_angle: float
    angle_increment: float
    ranges: NDArray[np.floating]
    range_max: float
    oriented: bool


class Lidar:
    """Returns within `own_body` of the robot's centre are the robot itself.

    A lidar of unknown mount may sit up to `body_radius` from that centre.
    """

    def __init__(self, timeout: float, own_body: float, body_radius: float) -> None:
        self._timeout, self._own_body, self._body_radius = timeout, own_body, body_radius
        self._poses: deque[tuple[float, Pose]] = deque(maxlen=_POSES_KEPT)
        self._heard_at = math.inf
        self.sweep: Sweep | None = None

    def ceased(self, now: float) -> bool:
        return now - self._heard_at > self._timeout

    def locate(self, now: float, pose: Pose) -> None:
        self._poses.append((now, pose))

    def hear(self, now: float, scan: Scan) -> bool:
        """False for a malformed scan. Even that shows that there is a lidar to wait for."""
        sound = (
            0 < len(scan.ranges) <= MAX_BEAMS
            and abs(scan.angle_min) + abs(scan.angle_increment) < 100
            and (scan.angle_increment != 0 or len(scan.ranges) == 1)
            and 0 <= scan.range_min < scan.range_max
        )
        if sound and self._poses:
            self.sweep, self._heard_at = self._place(scan, *self._body_at(now - scan.age)), now
        elif self.sweep is None:
            self._heard_at = -math.inf
        return sound

    def _body_at(self, time: float) -> tuple[complex, float]:
        """Place and yaw, between the two poses round that time."""
        later_at, later = self._poses[-1]
        for at, pose in reversed(self._poses):
            if at <= time:
                break
            later_at, later = at, pose
        share = (time - at) / (later_at - at) if later_at > at else 0.0
        place, yaw = complex(pose.x, pose.y), pose.yaw
        turn = math.remainder(later.yaw - yaw, math.tau)
        return place + share * (complex(later.x, later.y) - place), yaw + share * turn

    def _place(self, scan: Scan, body: complex, yaw: float) -> Sweep:
        least, most = max(scan.range_min, 1e-3), min(scan.range_max, 1e6)
        ranges = np.where(scan.ranges == -math.inf, least, scan.ranges)
        returned = (ranges >= least) & (ranges <= most)
        x, y, turn, upside_down = scan.mount or Mount()
        sign = -1.0 if upside_down else 1.0
        first, increment = turn + sign * scan.angle_min, sign * scan.angle_increment
        beams = _beams(first, increment, len(ranges))
        offsets = ranges[returned] * beams[returned] + complex(x, y)
        if self._own_body:
            offsets = offsets[np.abs(offsets) > self._own_body]
        if scan.mount is None and len(offsets):
            nearest = max(float(np.abs(offsets).min()) - self._body_radius, least)
            offsets = nearest * _beams(0.0, math.tau / 36, 36)
        ranges[~returned] = math.inf
        heading = cmath.rect(1.0, yaw)
        return Sweep(
            body + heading * offsets,
            body + heading * complex(x, y),
            yaw + first,
            increment,
            ranges,
            most,
            scan.mount is not None,
        )


@functools.lru_cache(maxsize=8)
def _beams(first: float, increment: float, count: int) -> NDArray[np.complex128]:
    return np.exp(1j * (first + increment * np.arange(count)))
