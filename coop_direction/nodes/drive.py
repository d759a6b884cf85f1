"""Sends velocity commands to a base, and decides when a stop goes out in their place."""

import math
import time
from typing import TYPE_CHECKING

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from std_msgs.msg import Bool

from coop_direction.motion.steering import STOP, Command
from coop_direction.nodes.radio import best_effort
from coop_direction.nodes.ticker import Ticker

if TYPE_CHECKING:  # The watchdog should start at once, without loading scipy.
    from coop_direction.robot.agent import RobotAgent

ENABLE = "/swarm/enable"

FLUSH = 0.1
"""Seconds to wait after the last stop, so that DDS can send it, and repeat it if it is lost."""

LEAST_RATE = 10.0
"""Commands a second, however slowly the robot ticks. The watchdog and bases' timeouts need it."""

_STALL = 0.5  # seconds without a command, after which the process counts as having hung


class Drive:
    """Publishes reliably, which bases of either reliability match."""

    def __init__(self, node: Node, stamped: bool, frame: str, topic: str = "cmd_vel") -> None:
        self.kind = TwistStamped if stamped else Twist
        self._node, self._clock = node, node.get_clock()
        self._twist = Twist()
        self._stamped = TwistStamped(twist=self._twist) if stamped else None
        if self._stamped is not None:
            self._stamped.header.frame_id = frame
        self._publisher = node.create_publisher(self.kind, topic, 1)
        self.topic: str = self._publisher.topic_name

    def send(self, command: Command) -> None:
        linear = self._twist.linear
        linear.x, linear.y, linear.z, self._twist.angular.z = map(float, command)
        if self._stamped is None:
            self._publisher.publish(self._twist)
        else:
            self._stamped.header.stamp = self._clock.now().to_msg()
            self._publisher.publish(self._stamped)

    def mismatch(self) -> str | None:
        """Names a listener that wants the other Twist type. DDS itself says nothing of it."""
        stamped = self._stamped is not None
        other = "Twist" if stamped else "TwistStamped"
        for listener in self._node.get_subscriptions_info_by_topic(self.topic):
            if listener.topic_type == f"geometry_msgs/msg/{other}":
                return (
                    f"{listener.node_name} takes {other} on {self.topic}: "
                    f"set cmd_vel_stamped to {str(not stamped).lower()}"
                )
        return None


class Driver:
    """Passes a robot's commands to its base. Between slow ticks it repeats them, or stops."""

    def __init__(self, node: Node, agent: "RobotAgent", ticker: Ticker) -> None:
        parameters = agent.parameters
        self.drive = Drive(node, parameters.cmd_vel_stamped, parameters.base_frame)
        self._agent, self._now = agent, ticker.now
        self._command = STOP
        self._sent_at = math.inf
        self._wary_until = -math.inf
        if parameters.require_enable:
            node.create_subscription(Bool, ENABLE, self._on_enable, best_effort(1))
        if parameters.rate < LEAST_RATE:
            Ticker(node, LEAST_RATE, lambda _: self.send(self._command))

    def send(self, command: Command) -> None:
        now, parameters = self._now(), self._agent.parameters
        if now - self._sent_at > _STALL:
            # What queued up during a hang looks fresh on receipt. Stand until it has expired.
            self._wary_until = now + max(
                min(parameters.position_timeout, 1.0), parameters.enable_timeout
            )
            self._wary_until += 1 / LEAST_RATE
        if now < self._wary_until or not self._agent.may_command(now):
            command = STOP
            self._agent.trust.note(now, STOP)
        self._command, self._sent_at = command, now
        self.drive.send(command)

    def _on_enable(self, message: Bool) -> None:
        self._agent.hear_enable(self._now(), message.data)
        if not message.data and self._command != STOP:
            self.send(STOP)


def stop_all(drives: list[Drive]) -> None:
    """The last word to each base. It is said three times, for a base that listens best effort."""
    for _ in range(3 if drives else 0):
        for drive in drives:
            drive.send(STOP)
        time.sleep(FLUSH / 3)
