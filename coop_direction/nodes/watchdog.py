"""`watchdog_node`: stops a base whose robot node was killed or hangs.

It stands beside the robot node, not between it and the base, so either can die and the other
still stops the base. Its one rule is that `cmd_vel` is never silent for longer than `SILENCE`.
That needs no memory of who was moving, so it also holds if the watchdog starts late.
"""

from collections.abc import Callable
from dataclasses import dataclass

from rclpy.node import Node

from coop_direction.errors import InputError
from coop_direction.motion.steering import STOP
from coop_direction.network.wire import NAME
from coop_direction.nodes.declare import declare
from coop_direction.nodes.drive import Drive, stop_all
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.radio import best_effort, topic_of
from coop_direction.nodes.ticker import Ticker
from coop_direction.settings import Settings, setting

SILENCE = 0.3
"""Seconds. A driving robot sends a command at least ten times a second."""

_RATE = 25.0


@dataclass(frozen=True, kw_only=True)
class WatchdogParameters(Settings):
    robots: tuple[str, ...] = setting((), "Namespaces to guard; the node's own if empty.")
    cmd_vel_stamped: bool = setting(False, "The base takes TwistStamped in place of Twist.")
    base_frame: str = setting("base_link", "The frame of a TwistStamped.")

    def check(self) -> None:
        super().check()
        for name in self.robots:
            if not NAME.fullmatch(name):
                raise InputError(f"robots must be namespaces such as /r1, not {name!r:.80}")


class _Guard:
    def __init__(
        self, node: Node, topic: str, parameters: WatchdogParameters, now: Callable[[], float]
    ) -> None:
        self.drive = Drive(node, parameters.cmd_vel_stamped, parameters.base_frame, topic)
        self._log, self._now = node.get_logger(), now
        self._heard_at = now()
        self._moving = False
        node.create_subscription(self.drive.kind, topic, self._hear, best_effort(1))

    def check(self, now: float) -> None:
        if now - self._heard_at > SILENCE:
            self.drive.send(STOP)
            self._heard_at = now
            if self._moving:
                self._moving = False
                news = f"{self.drive.topic} fell silent while moving; sent a stop"
                self._log.warning(news, throttle_duration_sec=5.0)

    def _hear(self, message: object) -> None:
        twist = getattr(message, "twist", message)
        self._heard_at, self._moving = self._now(), twist != type(twist)()


def build(host: Host) -> object:
    node = host.node("watchdog")
    parameters = declare(node, WatchdogParameters)
    guards: list[_Guard] = []

    def check(now: float) -> None:
        for guard in guards:
            guard.check(now)

    ticker = Ticker(node, _RATE, check)
    topics = [topic_of(name, "cmd_vel") for name in parameters.robots] or ["cmd_vel"]
    guards += [_Guard(node, topic, parameters, ticker.now) for topic in topics]
    host.on_exit(lambda: stop_all([guard.drive for guard in guards]))
    return ticker
