"""Gives a robot its pose in the world, and turns its readings into the world's frame."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from coop_direction.network.pose import Point, Pose
from coop_direction.sensing.attitude import (
    IDENTITY,
    AttitudeHistory,
    Quaternion,
    Transform,
    multiply,
    rotate,
    tilt_of,
    yaw_of,
)

LOST = 1.0
"""Seconds without a new pose, after which the body's heading is not known."""

_RECENT = 0.2  # seconds for which the last attitude is better than a reckoned heading
_NO_HEADING = "the GPS has a fix, but no heading comes on imu or odom"
_ASKEW = "the IMU is tilted beyond max_tilt; if it is mounted so, set imu_mount"


class Fix(NamedTuple):
    """One message of a position source: where `child_frame`, the body, is in `frame`."""

    stamp: float
    frame: str
    child_frame: str
    position: Point
    orientation: Quaternion


class Locator:
    """`mount` gives the turn from a sensor's frame to the body's, where something knows it."""

    def __init__(
        self,
        source: str,
        origin: tuple[float, ...],
        world_frame: str,
        base_frame: str,
        drives: bool,
        dropped: Counter[str],
    ) -> None:
        self.mount: Callable[[str], Quaternion | None] = lambda _: None
        self._source, self._drives, self._dropped = source, drives, dropped
        self._origin = origin if source in ("odom", "fixed") else (0.0, 0.0, 0.0)
        if source == "gps":
            self._origin = (0.0, 0.0, origin[2])
        self._heading: tuple[float, float] | None = None
        self._no_heading = _NO_HEADING
        self.imu_mount: Transform | None = None
        """What the heading allows for, once an IMU has given one."""
        self._fix_stamp: float | None = None
        self._refusal: tuple[float, str] = (-math.inf, "")
        self._world_frame, self._base_frame = world_frame.lstrip("/"), base_frame.lstrip("/")
        self._pose_frame = self._child_frame = ""
        self._attitudes = AttitudeHistory()
        self._stamp: float | None = None
        self._located_at = -math.inf

    def lost(self, now: float) -> bool:
        return now - self._located_at >= LOST

    def warning(self, now: float) -> str | None:
        """Why messages that do arrive give no position."""
        at, reason = self._refusal
        return reason if now - at < 2 * LOST else None

    def locate(self, now: float, fix: Fix) -> tuple[Pose, float] | None:
        """The pose in the world and the body's tilt, unless the message is of no use."""
        stamp, self._pose_frame, self._child_frame, position, turn = fix
        if self._repeats(now, stamp, self._stamp):
            return None
        x, y, z = self._to_world(position)
        if not (0.9 < math.hypot(*turn) < 1.1 and math.isfinite(x + y + z)):
            self._dropped["bad_pose"] += 1
            return None
        self._attitudes.add(stamp, turn)
        self._stamp, self._located_at = stamp, now
        east, north, heading = self._origin
        self._heading = yaw, tilt = yaw_of(*turn) + heading, tilt_of(*turn)
        return Pose(x + east, y + north, z, yaw), tilt

    @property
    def body_frame(self) -> str:
        """As the odometry names it, or else `base_frame`."""
        return self._child_frame.lstrip("/") or self._base_frame

    def locate_by_imu(
        self, now: float, stamp: float, turn: Quaternion, mount: Transform | None, max_tilt: float
    ) -> tuple[Pose, float] | None:
        """As `locate`, from an IMU's orientation. An unknown `mount` is taken to be square."""
        if mount is None and self.imu_mount is None and tilt_of(*turn) > max_tilt:
            # It has never been upright, so it is likelier mounted so than on a fallen robot.
            self._heading, self._no_heading = None, _ASKEW
            return None
        mount, self._no_heading = mount or IDENTITY, _NO_HEADING
        if mount != self.imu_mount:
            self._attitudes = AttitudeHistory()
        body = multiply(turn, mount.inverse().turn)
        if located := self.locate(now, Fix(stamp, "", "", IDENTITY.position, body)):
            self.imu_mount = mount
        return located

    def locate_outdoors(
        self, now: float, stamp: float, place: Point | str, antenna: Point, flies: bool
    ) -> tuple[Pose, float] | None:
        """The pose from a GPS fix, or its refusal, and the heading that `locate` was last given.

        `place` is where the antenna is in the world, and `antenna` where it is on the body.
        """
        # A fix comes late, when the antenna has swung on. Its stamp tells, if the clocks agree.
        turn = self._attitudes.at(stamp if abs(stamp - (self._stamp or 0.0)) < LOST else 0.0)
        turn = turn or self._attitudes.at(0.0)
        if isinstance(place, str):
            self._refusal = (now, place)
        elif self._heading is None or turn is None or self.lost(now):
            self._refusal = (now, self._no_heading)
        elif not self._repeats(now, stamp, self._fix_stamp):
            self._fix_stamp, self._refusal = stamp, (-math.inf, "")
            (x, y, z), (east, north, up) = place, self._to_world(rotate(turn, antenna))
            yaw, tilt = self._heading
            return Pose(x - east, y - north, z - up if flies else z, yaw), tilt
        return None

    def _repeats(self, now: float, stamp: float, last: float | None) -> bool:
        """A tracker that has lost its marker repeats its last fix."""
        if not (stamp and stamp == last and self._drives):
            return False
        if self.lost(now) or self._source == "gps":
            self._refusal = (now, f"the stamp on {self._source} has stopped advancing")
        return True

    def turn(
        self,
        now: float,
        stamp: float,
        frame: str,
        vector: Point,
        doubted: bool,
        reckoned: float | None,
    ) -> Point | None:
        """A reading in the world's frame, unless it has to be dropped.

        A pose that is `doubted` would turn it the wrong way, and mislead the whole swarm.
        `reckoned` is the heading in the world, for a reading that is newer than any pose.
        """
        frame = frame.lstrip("/")
        if not math.isfinite(sum(vector)):
            return self._drop("bad_reading")
        if frame in ("", self._world_frame):
            return vector
        if frame not in (self._child_frame.lstrip("/"), self._base_frame):
            if frame == self._pose_frame.lstrip("/"):
                return self._drop("reading_without_pose") if doubted else self._to_world(vector)
            if (mount := self.mount(frame)) is None:
                return self._drop("unknown_frame")
            vector = rotate(mount, vector)
        if self._source == "fixed":
            return self._to_world(vector)
        turn = self._attitudes.at(stamp)
        at_last_pose = stamp and self._stamp is not None and stamp <= self._stamp
        if (
            reckoned is not None
            and not (doubted or at_last_pose)
            and now - self._located_at > _RECENT
        ):
            return rotate((0.0, 0.0, math.sin(reckoned / 2), math.cos(reckoned / 2)), vector)
        if turn is None or doubted or (self.lost(now) and not at_last_pose):
            return self._drop("reading_without_pose")
        return self._to_world(rotate(turn, vector))

    def _drop(self, reason: str) -> Point | None:
        self._dropped[reason] += 1
        return None

    def _to_world(self, vector: Point) -> Point:
        cos, sin = math.cos(self._origin[2]), math.sin(self._origin[2])
        x, y, z = vector
        return (cos * x - sin * y, sin * x + cos * y, z)
