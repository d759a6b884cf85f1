"""A robot's position source and its readings, from their topics to its locator and agent."""

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Imu, NavSatFix
from std_srvs.srv import Trigger

from coop_direction.errors import InputError
from coop_direction.network.pose import Point, Pose
from coop_direction.network.wire import WireError
from coop_direction.nodes.cdr import odometry_fix
from coop_direction.nodes.radio import best_effort
from coop_direction.nodes.ticker import Ticker
from coop_direction.robot.agent import MAX_READINGS, RobotAgent
from coop_direction.sensing.attitude import Quaternion
from coop_direction.sensing.position.locator import LOST, Fix, Locator
from coop_direction.sensing.position.satellites import Receiver, SatelliteFix

_TF_RATE = 50.0  # lookups a second; a slower one would make an old transform look newer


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
        patience = max(LOST, agent.trust.limits.timeout)
        self._transforms: _Transforms | None = None
        if source == "odom":
            node.create_subscription(Odometry, "odom", self._on_odometry, best_effort(1), raw=True)
        elif source == "pose":
            node.create_subscription(PoseStamped, "pose", self._on_pose, best_effort(1))
        elif source == "tf":
            self._transforms = _Transforms(node, world, body, patience, self._locate)
            self._locator.mount = self._transforms.to_body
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

    def body_frame(self) -> str:
        return self._locator.body_frame

    def poll(self, now: float) -> None:
        """Call before each tick."""
        if self._parameters.position_source == "fixed":
            x, y, yaw = self._parameters.origin
            self._agent.sense_pose(now, Pose(x, y, 0.0, yaw))

    def warning(self, now: float) -> str | None:
        if self._transforms and self._locator.lost(now):
            return self._transforms.failure
        return self._locator.warning(now)

    def _on_odometry(self, raw: bytes) -> None:
        try:
            self._locate(odometry_fix(raw))
        except WireError:
            self._agent.gate.dropped["bad_pose"] += 1

    def _on_pose(self, message: PoseStamped) -> None:
        header, pose = message.header, message.pose
        place, turn = _point(pose.position), _quaternion(pose.orientation)
        self._locate(Fix(_seconds(header.stamp), header.frame_id, "", place, turn))

    def _locate(self, fix: Fix) -> None:
        now = self._now()
        if located := self._locator.locate(now, fix):
            self._agent.sense_pose(now, *located)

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
        if located := self._locator.locate_outdoors(now, _seconds(message.header.stamp), place):
            self._agent.sense_pose(now, *located)
        elif isinstance(place, str) or self._locator.lost(now):
            self._agent.trust.withdraw()

    def _on_imu(self, message: Imu) -> None:
        if message.orientation_covariance[0] != -1:  # REP 145: -1 means that there is no heading.
            self._head(message.header, "", message.orientation)
            if not self._has_imu:
                self._has_imu = True
                self._agent.trust.change_source()

    def _on_wheels(self, message: Odometry) -> None:
        if not self._has_imu:
            self._head(message.header, message.child_frame_id, message.pose.pose.orientation)

    def _head(self, header: Any, body: str, orientation: Any) -> None:
        now, frame = self._now(), header.frame_id if body else ""
        fix = Fix(_seconds(header.stamp), frame, body, (0.0, 0.0, 0.0), _quaternion(orientation))
        if located := self._locator.locate(now, fix):
            self._agent.trust.sense_heading(now, located[0].yaw)

    def _on_trust(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusal = self._agent.trust.accept(self._now())
        response.success, response.message = refusal is None, refusal or "the position is trusted"
        return response

    def _on_gradient(self, message: Vector3Stamped) -> None:
        stamp, frame = _seconds(message.header.stamp), message.header.frame_id
        now, trust = self._now(), self._agent.trust
        doubted, reckoned = trust.doubt is not None, trust.reckoned_heading(now)
        if reading := self._locator.turn(
            now, stamp, frame, _point(message.vector), doubted, reckoned
        ):
            self._agent.sense_gradient(reading[: self._parameters.dimensions])


class _Transforms:
    """Calls `locate` for each new transform of the body, which come within `patience` s."""

    def __init__(
        self, node: Node, world: str, body: str, patience: float, locate: Callable[[Fix], None]
    ) -> None:
        try:
            import tf2_ros
        except ImportError:
            raise InputError("position_source tf needs the ROS package tf2_ros_py") from None
        self.failure: str | None = None
        self._world, self._body, self._locate = world.lstrip("/"), body.lstrip("/"), locate
        self._patience = patience
        self._error = tf2_ros.TransformException
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node, qos=best_effort(100))
        self._stamp: float | None = None
        self._changed_at = math.inf
        Ticker(node, _TF_RATE, self._look)

    def to_body(self, frame: str) -> Quaternion | None:
        """How a sensor's frame is mounted on the body."""
        try:
            found = self._buffer.lookup_transform(self._body, frame, Time())
        except self._error:
            return None
        return _quaternion(found.transform.rotation)

    def _look(self, now: float) -> None:
        if now - self._changed_at > self._patience:
            # After a clock has been set back, the old transforms would stay the newest.
            self._buffer.clear()
            self._changed_at = math.inf
        try:
            found = self._buffer.lookup_transform(self._world, self._body, Time())
        except self._error as error:
            self.failure = f"no transform from {self._world} to {self._body}: {error!s:.200}"
            return
        if (stamp := _seconds(found.header.stamp)) != self._stamp:
            self._stamp, self._changed_at, self.failure = stamp, now, None
            place, turn = found.transform.translation, found.transform.rotation
            self._locate(Fix(stamp, "", "", _point(place), _quaternion(turn)))


def _seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def _point(vector: Any) -> Point:
    return (vector.x, vector.y, vector.z)


def _quaternion(turn: Any) -> Quaternion:
    return (turn.x, turn.y, turn.z, turn.w)
