"""A robot's position source and its readings, from their topics to its locator and agent."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Imu, NavSatFix
from std_srvs.srv import Trigger

from coop_direction.errors import InputError
from coop_direction.network.pose import Point, Pose
from coop_direction.network.wire import WireError
from coop_direction.nodes.cdr import odometry_fix
from coop_direction.nodes.radio import best_effort
from coop_direction.nodes.transforms import Transforms
from coop_direction.robot.agent import MAX_READINGS, RobotAgent
from coop_direction.sensing.attitude import IDENTITY, Quaternion, Transform, given_mount
from coop_direction.sensing.position.locator import Fix, Locator
from coop_direction.sensing.position.satellites import Receiver, SatelliteFix
from coop_direction.sensing.stamps import ScanClock


class PositionInput:
    def __init__(self, node: Node, agent: RobotAgent, now: Callable[[], float]) -> None:
        self._agent, self._now = agent, now
        self._parameters = parameters = agent.parameters
        source, world, body = (
            parameters.position_source,
            parameters.world_frame,
            parameters.base_frame,
        )
        if source == "fixed" and parameters.drive:
            raise InputError("a robot that drives needs position_source odom, pose, tf or gps")
        self._locator = Locator(
            source, parameters.origin, world, body, parameters.drive, agent.gate.dropped
        )
        self._transforms = transforms = Transforms(node, now)
        self._clock, self._scan_clock = node.get_clock(), ScanClock()
        self._pose_frame = self._reading_frame = ""
        self._instruments: deque[object] = deque(maxlen=8)
        if source == "odom":
            node.create_subscription(Odometry, "odom", self._on_odometry, best_effort(1), raw=True)
        elif source == "pose":
            node.create_subscription(PoseStamped, "pose", self._on_pose, best_effort(1))
        elif source == "tf":
            self._vouched: float | None = None
            self._locator.mount = lambda frame: transforms.turn(body, frame)
            transforms.follow(self._on_transforms)
        elif source == "gps":
            self._receiver = Receiver(parameters.datum, parameters.position_error, parameters.flies)
            self._has_imu = False
            node.create_subscription(NavSatFix, "fix", self._on_fix, best_effort(1))
            if parameters.heading_source != "odom":
                node.create_subscription(Imu, "imu", self._on_imu, best_effort(1))
            if parameters.heading_source != "imu":
                node.create_subscription(Odometry, "odom", self._on_wheels, best_effort(1))
        if parameters.drive:
            node.create_service(Trigger, "trust_position", self._on_trust)
        node.create_subscription(
            Vector3Stamped, "gradient", self._on_gradient, best_effort(MAX_READINGS)
        )

    def mount(self, given: Sequence[float], frame: str) -> Transform | None:
        """Where a sensor is on the body, by its parameter or else by its frame."""
        bodies = self._locator.body_frame, self._parameters.base_frame
        return self._transforms.mount(given, frame, *bodies)

    def lacks_mount(self, frame: str) -> str | None:
        """Why `mount` gave none, unless it is too soon to say."""
        transforms = self._transforms
        return None if transforms.waiting else transforms.lacks(self._locator.body_frame, frame)

    def scan_age(self, stamp: float, sweep: float) -> float:
        return self._scan_clock.age(self._ros_time(), stamp, sweep)

    def poll(self, now: float) -> None:
        """Call before each tick."""
        if self._parameters.position_source == "fixed":
            x, y, yaw = self._parameters.origin
            self._agent.sense_pose(now, Pose(x, y, 0.0, yaw))
        elif self._parameters.position_source == "tf":
            self._on_transforms()  # Bare frames begin to count with no new message.

    def warning(self, now: float) -> str | None:
        frames = self._parameters.world_frame, self._parameters.base_frame
        if self._parameters.position_source == "tf" and not self._transforms.whereabouts(*frames):
            return self._transforms.lacks(*frames)
        return self._locator.warning(now)

    def about_samples(self) -> dict[str, str]:
        """Values for diagnostics, by which a bag's samples are placed and turned afterwards."""
        parameters, frame = self._parameters, self._reading_frame
        values = {"descend": "true"} if parameters.descend else {}
        if parameters.datum:
            values["datum"] = " ".join(map(repr, parameters.datum))
        if frame and (known := self._turn_of(frame)):
            values["reading_frame"] = frame
            values["reading_turn"] = " ".join([known[0], *(f"{part:.6f}" for part in known[1])])
        return values

    def _turn_of(self, frame: str) -> tuple[str, Quaternion] | None:
        """What the locator takes a reading's frame to be fixed to, and its turn in that."""
        parameters = self._parameters
        if frame == parameters.world_frame.lstrip("/"):
            return "world", IDENTITY.turn
        if frame in (self._locator.body_frame, parameters.base_frame.lstrip("/")):
            return "body", IDENTITY.turn
        if frame == self._pose_frame:
            yaw = 0.0 if parameters.position_source == "pose" else parameters.origin[2]
            return "world", given_mount((0.0, 0.0, yaw)).turn
        mount = self._locator.mount(frame)
        return None if mount is None else ("body", mount)

    def _ros_time(self) -> float:
        return self._clock.now().nanoseconds / 1e9

    def _on_odometry(self, raw: bytes) -> None:
        try:
            self._locate(odometry_fix(raw))
        except WireError:
            self._agent.gate.dropped["bad_pose"] += 1

    def _on_pose(self, message: PoseStamped) -> None:
        header, pose = message.header, message.pose
        place, turn = _point(pose.position), _quaternion(pose.orientation)
        self._locate(Fix(_seconds(header.stamp), header.frame_id, "", place, turn))

    def _on_transforms(self) -> None:
        parameters = self._parameters
        found = self._transforms.whereabouts(parameters.world_frame, parameters.base_frame)
        if found and found.vouched != self._vouched:
            self._vouched = found.vouched
            self._locate(Fix(found.stamp, "", "", *found.transform), found.route)

    def _locate(self, fix: Fix, instruments: object = None) -> None:
        now, self._pose_frame = self._now(), fix.frame.lstrip("/")
        if located := self._locator.locate(now, fix):
            self._scan_clock.note_position(self._ros_time(), fix.stamp)
            self._sense(now, located, instruments)

    def _sense(self, now: float, located: tuple[Pose, float], instruments: object) -> None:
        """A pose from new `instruments`, or newly known mounts, need not continue the last.

        Ones that take turns are new only once, or they would leave the position unchecked.
        """
        trust, new = self._agent.trust, instruments not in self._instruments
        if new:
            self._instruments.append(instruments)
            trust.change_source()
        # A wrong mount makes a position go the wrong way. If it still does, the doubt comes back.
        explained = new and trust.probing
        self._agent.sense_pose(now, *located)
        if explained:
            trust.accept(now)

    def _on_fix(self, message: NavSatFix) -> None:
        now, covariance = self._now(), message.position_covariance
        known = message.position_covariance_type != NavSatFix.COVARIANCE_TYPE_UNKNOWN
        variance = float(covariance[[0, 4]].max()) if known else 0.0
        place = self._receiver.place(
            SatelliteFix(
                message.status.status,
                message.latitude,
                message.longitude,
                message.altitude,
                variance,
            )
        )
        mount = self.mount(self._parameters.fix_mount, message.header.frame_id)
        if mount is None and self._transforms.waiting and not isinstance(place, str):
            return
        stamp, antenna = _seconds(message.header.stamp), (mount or IDENTITY).position
        locator = self._locator
        if located := locator.locate_outdoors(now, stamp, place, antenna, self._parameters.flies):
            self._sense(now, located, (antenna, locator.imu_mount))
        elif isinstance(place, str) or locator.lost(now):
            self._agent.trust.withdraw()

    def _on_imu(self, message: Imu) -> None:
        if message.orientation_covariance[0] == -1:  # REP 145: -1 means that there is no heading.
            return
        self._has_imu = True
        mount = self.mount(self._parameters.imu_mount, message.header.frame_id)
        if mount or not self._transforms.waiting:
            now, stamp = self._now(), _seconds(message.header.stamp)
            turn, max_tilt = _quaternion(message.orientation), self._parameters.max_tilt
            self._head(now, stamp, self._locator.locate_by_imu(now, stamp, turn, mount, max_tilt))

    def _on_wheels(self, message: Odometry) -> None:
        if not self._has_imu:
            now, header, body = self._now(), message.header, message.child_frame_id
            frame, turn = header.frame_id if body else "", message.pose.pose.orientation
            fix = Fix(_seconds(header.stamp), frame, body, (0.0, 0.0, 0.0), _quaternion(turn))
            self._pose_frame = frame.lstrip("/")
            self._head(now, fix.stamp, self._locator.locate(now, fix))

    def _head(self, now: float, stamp: float, located: tuple[Pose, float] | None) -> None:
        if located:
            self._scan_clock.note_position(self._ros_time(), stamp)
            self._agent.trust.sense_heading(now, located[0].yaw)

    def _on_trust(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusal = self._agent.navigator.accept(self._now())
        response.success, response.message = refusal is None, refusal or "the position is trusted"
        return response

    def _on_gradient(self, message: Vector3Stamped) -> None:
        stamp, frame = _seconds(message.header.stamp), message.header.frame_id
        now, trust = self._now(), self._agent.trust
        self._reading_frame = frame.lstrip("/")
        doubted, reckoned = trust.doubt is not None, trust.reckoned_heading(now)
        if reading := self._locator.turn(
            now, stamp, frame, _point(message.vector), doubted, reckoned
        ):
            self._agent.sense_gradient(reading[: self._parameters.dimensions])


def _seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def _point(vector: Any) -> Point:
    return (vector.x, vector.y, vector.z)


def _quaternion(turn: Any) -> Quaternion:
    return (turn.x, turn.y, turn.z, turn.w)
