"""A node's status on /diagnostics, once a second."""

import contextlib
import math
import random
from collections.abc import Callable, Iterable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node

from coop_direction.network.gate import Gate
from coop_direction.network.wire import WireError
from coop_direction.nodes import cdr, cdr_writer
from coop_direction.nodes.ticker import Ticker
from coop_direction.robot.status import Counters, Entry, read, title, write

PERIOD = 1.0
_WARN_FOR = 5.0  # seconds that a dropped message keeps the level at WARN


class Diagnostics:
    """`status` gives the values. Its `warning` becomes the message, and raises the level."""

    def __init__(
        self,
        node: Node,
        role: str,
        gate: Gate,
        ticker: Ticker,
        status: Callable[[float], Mapping[str, str]],
    ) -> None:
        self._gate, self._ticker, self._status = gate, ticker, status
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._name = node.get_namespace()
        self._title = title(role, self._name)
        self._drops: dict[str, tuple[int, float]] = {}
        self._due = -math.inf

    def hurry(self) -> None:
        """Report at the next `update`, since there is news that should not wait."""
        self._due = -math.inf

    def update(self, now: float) -> None:
        """Call every tick."""
        if now < self._due:
            return
        # The jitter spreads the load of robots that share a process.
        self._due = now + PERIOD * random.uniform(0.85, 1.0)
        values = dict(self._status(now))
        warnings = [values.pop("warning")] if "warning" in values else []
        for reason, count in self._gate.dropped.items():
            values[f"dropped_{reason}"] = str(count)
            if self._drops.get(reason, (0, now))[0] != count:
                self._drops[reason] = (count, now)
        if recent := [why for why, (_, at) in self._drops.items() if now - at < _WARN_FOR]:
            warnings.append(f"dropping messages: {', '.join(recent)}")
        gate, ticker = self._gate, self._ticker
        dropped = sum(gate.dropped.values())
        values |= write(Counters(dropped, gate.messages, gate.bytes, ticker.ticks, ticker.missed))
        self._publish(values, "; ".join(warnings))

    def _publish(self, values: Mapping[str, str], warning: str) -> None:
        level = DiagnosticStatus.WARN if warning else DiagnosticStatus.OK
        about = (self._title, warning or "ok", self._name)
        raw = cdr_writer.diagnostics(self._ticker.stamp(), level, *about, values)
        self._ticker.outbox.post(self._publisher, raw)


def hear_statuses(
    node: Node, ticker: Ticker, depth: int, hear: Callable[[Iterable[Entry]], None]
) -> None:
    """Before each tick, give `hear` what robot and eigen nodes have said on /diagnostics."""

    def unwrap(_at: float, raw: bytes) -> None:
        with contextlib.suppress(WireError):
            hear(read(cdr.statuses(raw)))

    ticker.inbox.subscribe(node, DiagnosticArray, "/diagnostics", depth, unwrap)
