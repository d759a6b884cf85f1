"""Listens to what a swarm's nodes say about themselves, for the record of a run."""

import contextlib
import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import TwistWithCovarianceStamped
from rclpy.node import Node
from std_msgs.msg import Float64

from coop_direction.network.wire import WireError
from coop_direction.nodes.cdr import float64, twist
from coop_direction.nodes.diagnostics import hear_statuses
from coop_direction.nodes.radio import topic_of
from coop_direction.nodes.ticker import Ticker
from coop_direction.robot.status import Counters, Entry, Status
from coop_direction.world.world import Observed

_CONNECTIVITY_LIFETIME = 3.0


class Observer:
    def __init__(self, node: Node, names: Sequence[str], dimensions: int, ticker: Ticker) -> None:
        self._now = ticker.now
        self._estimates = np.full((len(names), dimensions), np.nan)
        self._variances = np.full(len(names), np.nan)
        self._connectivity = np.full(len(names), np.nan)
        self._connectivity_at = np.full(len(names), -np.inf)
        self._heard_at = {(role, name): -math.inf for name in names for role in ("robot", "eigen")}
        self.statuses = dict.fromkeys(names, Status())
        self._counters: dict[tuple[str, str], Counters] = {}
        for index, name in enumerate(names):
            for kind, topic, hear in (
                (TwistWithCovarianceStamped, "estimate", self._on_estimate),
                (Float64, "spectrum/algebraic_connectivity", self._on_connectivity),
            ):
                ticker.inbox.subscribe(
                    node, kind, topic_of(name, topic), 1, functools.partial(hear, index)
                )
        hear_statuses(node, ticker, 4 * len(names) + 10, self._on_diagnostics)

    def silent(self, longer_than: float) -> list[str]:
        """The nodes that have not reported for this many seconds."""
        since = self._now() - longer_than
        return [": ".join(node) for node, at in self._heard_at.items() if at < since]

    def degrees(self) -> list[int]:
        return [len(status.neighbors) for status in self.statuses.values()]

    def total(self, key: str) -> int:
        """A counter, summed over every robot and eigen node."""
        return sum(getattr(counters, key) or 0 for counters in self._counters.values())

    def observed(self) -> Observed:
        fresh = self._now() - self._connectivity_at <= _CONNECTIVITY_LIFETIME
        return Observed(
            self._estimates.copy(),
            np.array([status.stepsize for status in self.statuses.values()]),
            np.where(fresh, self._connectivity, np.nan),
            self.total("messages"),
            self.total("bytes"),
            tuple(status.state for status in self.statuses.values()),
            variances=self._variances.copy(),
            accusations=[status.faulty_sensors for status in self.statuses.values()],
            findings=[status.finding for status in self.statuses.values()],
            covered=[status.covered for status in self.statuses.values()],
        )

    def _on_estimate(self, index: int, _at: float, raw: bytes) -> None:
        with contextlib.suppress(WireError):
            *velocity, self._variances[index] = twist(raw, stamped=True, count=7)
            self._estimates[index] = velocity[: self._estimates.shape[1]]

    def _on_connectivity(self, index: int, at: float, raw: bytes) -> None:
        self._connectivity[index], self._connectivity_at[index] = float64(raw), at

    def _on_diagnostics(self, entries: Iterable[Entry]) -> None:
        for role, name, status, counters in entries:
            if (role, name) in self._heard_at:
                self._heard_at[role, name], self._counters[role, name] = self._now(), counters
                if role == "robot":
                    self.statuses[name] = status
