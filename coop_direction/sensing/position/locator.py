"""Gives a robot its pose in the world, and turns its readings into the world's frame."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from coop_direction.network.pose import Point, Pose
from coop_direction.sensing.attitude import AttitudeHistory, Quaternion, rotate, tilt_of, yaw_of

LOST = 1.0
"""Seconds without a new pose, after which the body's heading is not known."""

_RECENT = 0.2  # seconds for which the last attitude is better than a reckoned heading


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

    def locate_outdoors(
        self, now: float, stamp: float, place: Point | str
    ) -> tuple[Pose, float] | None:
        """The pose from a GPS fix, or its refusal, and the heading that `locate` was last given."""
        if isinstance(place, str):
            self._refusal = (now, place)
        elif self._heading is None or self.lost(now):
            self._refusal = (now, "the GPS has a fix, but no heading comes on imu or odom")
        elif not self._repeats(now, stamp, self._fix_stamp):
            self._fix_stamp, self._refusal = stamp, (-math.inf, "")
            yaw, tilt = self._heading
            return Pose(*place, yaw), tilt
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
