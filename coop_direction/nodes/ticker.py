"""A node's local time and its ticks."""

import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from coop_direction.network.clock import ForwardClock
from coop_direction.nodes.inbox import Inbox
from coop_direction.nodes.outbox import Outbox

_STEADY = Clock(clock_type=ClockType.STEADY_TIME)  # EventsExecutor spends a thread on each clock.


def uses_sim_time(node: Node) -> bool:
    return bool(node.get_parameter("use_sim_time").value)


class Ticker:
    """Calls `tick(now)` at a rate, at most once a period, and counts the periods it missed.

    It reads its `inbox` before each tick, and sends its `outbox` after.

    It follows `/clock` under `use_sim_time`. Otherwise it uses the steady clock, so that setting
    the system's time neither stalls a robot nor makes old data look fresh.
    """

    def __init__(self, node: Node, rate: float, *ticks: Callable[[float], None]) -> None:
        self.ticks = 0
        self.missed = 0
        self.now: Callable[[], float] = time.monotonic
        self.stamp: Callable[[], int] = time.time_ns
        """ROS time in nanoseconds, for headers."""
        self.inbox, self.outbox = Inbox(), Outbox()
        clock = _STEADY
        if uses_sim_time(node):
            clock = node.get_clock()
            self.stamp = lambda: clock.now().nanoseconds
            self.now = ForwardClock(lambda: self.stamp() / 1e9)
        self._rate, self._callbacks = rate, list(ticks)
        self._origin = self._ticked_at = self.now()
        self._slot: int | None = None
        node.create_timer(1 / rate, self._fire, clock=clock)

    def add(self, tick: Callable[[float], None]) -> None:
        """Nodes in one process share a ticker: waking once for all is much the cheaper."""
        self._callbacks.append(tick)

    def _fire(self) -> None:
        now = self.now()
        slot = int((now - self._origin) * self._rate + 0.1)
        if slot == self._slot:
            return
        if self._slot is not None:
            self.missed += slot - self._slot - 1
        self._slot = slot
        self.ticks += 1
        self.inbox.read(max(self._ticked_at, now - 1 / self._rate))
        self._ticked_at = now
        for tick in self._callbacks:
            tick(now)
        self.outbox.flush()
