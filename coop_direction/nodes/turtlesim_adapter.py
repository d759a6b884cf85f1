"""`turtlesim_adapter`: spawns a scenario's robots as turtles, and turns their poses into `odom`.

Requests are repeated until they show an effect, so a lost one, a late turtlesim or its `reset`
service needs no handling of its own.
"""

import functools
import importlib
import math
from types import ModuleType
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node

from coop_direction.errors import RunError
from coop_direction.nodes.declare import declare
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.radio import best_effort, topic_of
from coop_direction.nodes.scenario_parameters import ScenarioParameters
from coop_direction.nodes.ticker import Ticker
from coop_direction.world.roster import Roster
from coop_direction.world.simulators import turtlesim_roster

_PACKAGES = ("turtlesim_msgs", "turtlesim")  # from Kilted on; up to Jazzy
_RATE = 25.0  # of odometry; turtlesim sends 62 poses a second
_PATIENCE = 2.0  # seconds before a request is repeated


class TurtlesimAdapter:
    def __init__(self, node: Node, roster: Roster) -> None:
        messages, self._services = _interfaces()
        self._node, self._roster = node, roster
        self._ticker = Ticker(node, _RATE, self._tick)
        self._spawn = node.create_client(self._services.Spawn, "/spawn")
        self._kill = node.create_client(self._services.Kill, "/kill")
        self._requests: list[tuple[Any, Any]] = []
        self._asked_at = -math.inf
        self._heard_at = [-math.inf] * len(roster.names)
        self._unsent: dict[int, Any] = {}
        parameters = roster.parameters(0)
        self._odometry = Odometry(child_frame_id=parameters.base_frame)
        self._odometry.header.frame_id = parameters.world_frame
        self._publishers = []
        for index, name in enumerate(roster.names):
            self._publishers.append(node.create_publisher(Odometry, topic_of(name, "odom"), 1))
            on_pose = functools.partial(self._on_pose, index)
            node.create_subscription(messages.Pose, topic_of(name, "pose"), on_pose, best_effort(1))

    def _on_pose(self, index: int, pose: Any) -> None:
        self._unsent[index], self._heard_at[index] = pose, self._ticker.now()

    def _tick(self, now: float) -> None:
        message = self._odometry
        message.header.stamp = self._node.get_clock().now().to_msg()
        at, turn, twist = message.pose.pose.position, message.pose.pose.orientation, message.twist
        while self._unsent:
            index, pose = self._unsent.popitem()
            at.x, at.y = pose.x, pose.y
            turn.z, turn.w = math.sin(pose.theta / 2), math.cos(pose.theta / 2)
            twist.twist.linear.x = pose.linear_velocity
            twist.twist.angular.z = pose.angular_velocity
            self._publishers[index].publish(message)
        if now - self._asked_at > _PATIENCE and self._spawn.service_is_ready():
            self._asked_at = now
            self._populate(now)

    def _populate(self, now: float) -> None:
        while self._requests:
            client, future = self._requests.pop()
            client.remove_pending_request(future)
        if self._node.count_publishers("/turtle1/pose"):  # It would stand in the way, unheard.
            self._ask(self._kill, self._services.Kill.Request(name="turtle1"))
        for index, name in enumerate(self._roster.names):
            if now - self._heard_at[index] > _PATIENCE:
                x, y, _ = self._roster.start[index].tolist()
                self._ask(self._spawn, self._services.Spawn.Request(x=x, y=y, name=name[1:]))

    def _ask(self, client: Any, request: Any) -> None:
        self._requests.append((client, client.call_async(request)))


def _interfaces() -> tuple[ModuleType, ModuleType]:
    for package in _PACKAGES:
        try:
            messages = importlib.import_module(f"{package}.msg")
        except ModuleNotFoundError:
            continue
        return messages, importlib.import_module(f"{package}.srv")
    raise RunError(f"this needs the ROS package {' or '.join(_PACKAGES)}")


def build(host: Host) -> TurtlesimAdapter:
    node = host.node("turtlesim_adapter")
    scenario = declare(node, ScenarioParameters, siblings=()).roster().scenario
    return TurtlesimAdapter(node, turtlesim_roster(scenario))
