"""The robots' bodies: moved by the built-in world, or by a simulator that we only watch."""

import functools
import math

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from coop_direction.network.wire import WireError
from coop_direction.nodes import cdr, cdr_writer
from coop_direction.nodes.radio import best_effort, topic_of
from coop_direction.nodes.scans import SimulatedScans
from coop_direction.nodes.ticker import Ticker
from coop_direction.sensing.attitude import yaw_of
from coop_direction.world.world import World

_COMMAND_LIFETIME = 0.5  # seconds, like the timeout of a well-made base


class BuiltInBodies:
    """Takes each robot's `cmd_vel`, and gives it `odom` in the world's frame."""

    def __init__(self, node: Node, world: World, ticker: Ticker) -> None:
        self._world, self._now, self._stamp = world, ticker.now, ticker.stamp
        names, parameters = world.roster.names, world.roster.parameters(0)
        self._stamped = parameters.cmd_vel_stamped
        self._commands = np.zeros((len(names), 4))
        self._reported_tick = 0
        self._commanded_at = np.full(len(names), -np.inf)
        self._frames = parameters.world_frame, parameters.base_frame
        self._publishers = [node.create_publisher(Odometry, topic_of(n, "odom"), 1) for n in names]
        self._scans = SimulatedScans(node, world)
        for index, name in enumerate(names if parameters.drive else ()):
            kind = TwistStamped if self._stamped else Twist
            on_command = functools.partial(self._on_command, index)
            ticker.inbox.subscribe(node, kind, topic_of(name, "cmd_vel"), 1, on_command)

    def missing(self) -> list[str]:
        pairs = zip(self._world.roster.names, self._publishers, strict=True)
        unheard = [topic_of(name, "odom") for name, p in pairs if not p.get_subscription_count()]
        return unheard + self._scans.missing()

    def report(self) -> None:
        positioning = self._world.positioning
        if self._reported_tick == positioning.reported_tick < self._world.tick:
            return  # Positions come more slowly than ticks.
        self._reported_tick = positioning.reported_tick
        stamp, poses = self._stamp(), positioning.poses.tolist()
        for index in np.flatnonzero(self._world.present).tolist():
            self._publishers[index].publish(cdr_writer.odometry(stamp, *self._frames, poses[index]))
        self._scans.report()

    def move(self) -> None:
        fresh = self._now() - self._commanded_at <= _COMMAND_LIFETIME
        self._world.advance(self._commands * fresh[:, None])

    def _on_command(self, index: int, _at: float, raw: bytes) -> None:
        try:
            x, y, z, _, _, turn = cdr.twist(raw, self._stamped)
        except WireError:
            return
        command = (x, y, z, turn)
        if math.isfinite(sum(command)):
            self._commands[index], self._commanded_at[index] = command, self._now()


class WatchedBodies:
    """Takes each robot's true pose from a simulator's Odometry, in the world's frame."""

    def __init__(self, node: Node, world: World, topic: str) -> None:
        self._world = world
        self._poses = world.poses.copy()
        self._unheard = {topic_of(name, topic): None for name in world.roster.names}
        for index, name in enumerate(self._unheard):
            on_pose = functools.partial(self._on_pose, index, name)
            node.create_subscription(Odometry, name, on_pose, best_effort(1))

    def missing(self) -> list[str]:
        return list(self._unheard)

    def report(self) -> None:
        """The simulator publishes the odometry."""

    def move(self) -> None:
        self._world.place(self._poses.copy())

    def _on_pose(self, index: int, topic: str, message: Odometry) -> None:
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        pose = (at.x, at.y, at.z, yaw_of(turn.x, turn.y, turn.z, turn.w))
        if math.isfinite(sum(pose)):
            self._poses[index] = pose
            self._unheard.pop(topic, None)
