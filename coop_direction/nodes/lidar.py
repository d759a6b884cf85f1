"""Gives a robot its lidar's scans, each with the place where the lidar is mounted."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import LaserScan

from coop_direction.nodes.radio import best_effort
from coop_direction.robot.agent import RobotAgent
from coop_direction.sensing.lidar import Mount, Scan, mount_from


class ScanInput:
    """`body_frame` gives the name of the body's frame, which odometry may bring late."""

    def __init__(
        self, node: Node, agent: RobotAgent, now: Callable[[], float], body_frame: Callable[[], str]
    ) -> None:
        self._node, self._agent, self._now, self._body_frame = node, agent, now, body_frame
        self._stamp = 0.0
        self._buffer: Any = None
        self._found: tuple[str, Mount] | None = None
        self._failure: str | None = None
        node.create_subscription(LaserScan, "scan", self._on_scan, best_effort(1))

    def warning(self) -> str | None:
        return self._failure and (
            f"{self._failure}, so the robot stops for whatever is near on any side; set scan_mount"
        )

    def _on_scan(self, message: LaserScan) -> None:
        parameters = self._agent.parameters
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        if stamp and stamp == self._stamp:
            self._agent.gate.dropped["repeated_scan"] += 1  # A driver that has lost its device
            return
        self._stamp = stamp
        middle = stamp + message.time_increment * len(message.ranges) / 2
        age = self._node.get_clock().now().nanoseconds / 1e9 - middle
        scan = Scan(
            np.asarray(message.ranges, dtype=float),
            message.angle_min,
            message.angle_increment,
            message.range_min,
            message.range_max,
            self._mount(message.header.frame_id.lstrip("/")),
            age if 0 < age < parameters.scan_timeout else 0.0,  # Else the clocks differ.
        )
        self._agent.sense_scan(self._now(), scan)

    def _mount(self, frame: str) -> Mount | None:
        parameters, self._failure = self._agent.parameters, None
        if given := parameters.scan_mount:
            return Mount(given[0], given[1], given[2], len(given) > 3 and math.cos(given[3]) < 0)
        body = self._body_frame()
        if frame in ("", body, parameters.base_frame.lstrip("/")):
            return Mount()
        if self._found is None or self._found[0] != frame:
            mount = self._look_up(body, frame)
            if isinstance(mount, str):
                self._failure = f"the scan's frame {frame:.80} {mount}"
                return None
            self._found = (frame, mount)
        return self._found[1]

    def _look_up(self, body: str, frame: str) -> Mount | str:
        """The mount, or why there is none."""
        try:
            import tf2_ros
        except ImportError:
            return "cannot be looked up without the ROS package tf2_ros_py"
        if self._buffer is None:
            self._buffer = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(
                self._buffer, self._node, qos=best_effort(100)
            )
        try:
            found = self._buffer.lookup_transform(body, frame, Time()).transform
        except tf2_ros.TransformException:
            return f"has no transform to {body:.80}"
        self._listener.unregister()  # A mount does not move, and /tf is dear to listen to.
        self._buffer = None
        at, turn = found.translation, found.rotation
        return mount_from(at.x, at.y, (turn.x, turn.y, turn.z, turn.w))
