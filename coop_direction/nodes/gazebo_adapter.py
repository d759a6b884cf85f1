"""`gazebo_adapter`: does ros_gz_bridge's job for our topics, where that package is absent."""

import array
import functools
import sys
import threading
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from coop_direction.errors import RunError
from coop_direction.nodes.declare import declare
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.scenario_parameters import ScenarioParameters
from coop_direction.settings import setting
from coop_direction.world.gazebo import bridge


@dataclass(frozen=True, kw_only=True)
class GazeboParameters(ScenarioParameters):
    bindings: str = setting("", "The folder that holds Gazebo's Python package `gz`.")


class GazeboAdapter:
    def __init__(self, node: Node, entries: list[dict[str, str]]) -> None:
        try:
            from gz import transport
            from gz.msgs import clock_pb2, laserscan_pb2, odometry_pb2, twist_pb2
        except ImportError as error:
            raise RunError(
                f"cannot load gz-transport-python and gz-msgs-python, which must be built for "
                f"Python {sys.version_info.major}.{sys.version_info.minor}: {error}"
            ) from None
        self._gazebo, self._twist = transport.Node(), twist_pb2.Twist
        self._heard: list[str] = []
        self._bases: list[Any] = []
        self._open, self._lock = True, threading.Lock()
        to_ros: dict[str, tuple[Any, Any, Any]] = {
            bridge.CLOCK: (Clock, clock_pb2.Clock, _clock),
            bridge.ODOMETRY: (Odometry, odometry_pb2.Odometry, _odometry),
            bridge.SCAN: (LaserScan, laserscan_pb2.LaserScan, _scan),
        }
        for entry in entries:
            ros_topic, gazebo_topic = entry["ros_topic_name"], entry["gz_topic_name"]
            if entry["direction"] == bridge.TO_ROS:
                ros_kind, gazebo_kind, convert = to_ros[entry["ros_type_name"]]
                publisher = node.create_publisher(ros_kind, ros_topic, 10)
                relay = functools.partial(self._relay, publisher, convert)
                self._gazebo.subscribe(gazebo_kind, gazebo_topic, relay)
                self._heard.append(gazebo_topic)
            else:
                self._bases.append(self._gazebo.advertise(gazebo_topic, self._twist))
                command = functools.partial(self._command, self._bases[-1])
                node.create_subscription(Twist, ros_topic, command, 1)

    def close(self) -> None:
        """Gazebo's drives have no timeout, and nothing can reach them after this."""
        with self._lock:
            self._open = False
        for base in self._bases:
            base.publish(self._twist())
        for topic in self._heard:
            self._gazebo.unsubscribe(topic)

    def _relay(self, publisher: Any, convert: Any, message: Any) -> None:
        with self._lock:  # This is Gazebo's thread, which outlives the ROS context.
            if self._open:
                publisher.publish(convert(message))

    def _command(self, base: Any, message: Twist) -> None:
        twist = self._twist()
        twist.linear.x, twist.angular.z = message.linear.x, message.angular.z
        base.publish(twist)


def _clock(source: Any) -> Clock:
    message = Clock()
    message.clock.sec, message.clock.nanosec = source.sim.sec, source.sim.nsec
    return message


def _odometry(source: Any) -> Odometry:
    frames = {pair.key: pair.value[0] for pair in source.header.data}
    message = Odometry(child_frame_id=frames["child_frame_id"])
    header, pose, twist = message.header, message.pose.pose, message.twist.twist
    header.frame_id = frames["frame_id"]
    header.stamp.sec, header.stamp.nanosec = source.header.stamp.sec, source.header.stamp.nsec
    for own, given in (
        (pose.position, source.pose.position),
        (pose.orientation, source.pose.orientation),
        (twist.linear, source.twist.linear),
        (twist.angular, source.twist.angular),
    ):
        own.x, own.y, own.z = given.x, given.y, given.z
    pose.orientation.w = source.pose.orientation.w
    return message


def _scan(source: Any) -> LaserScan:
    message = LaserScan(ranges=array.array("f", source.ranges))
    message.header.frame_id = source.frame
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = source.header.stamp.sec, source.header.stamp.nsec
    message.angle_min, message.angle_max = source.angle_min, source.angle_max
    message.angle_increment = source.angle_step
    message.range_min, message.range_max = source.range_min, source.range_max
    return message


def build(host: Host) -> GazeboAdapter:
    node = host.node("gazebo_adapter")
    parameters = declare(node, GazeboParameters, siblings=())
    if parameters.bindings:
        sys.path.append(parameters.bindings)  # Last, so that the numpy beside it is not used.
    roster = parameters.roster()
    adapter = GazeboAdapter(node, bridge.bridge_entries(roster.names, roster.scenario.has_lidars))
    host.on_exit(adapter.close)
    return adapter
