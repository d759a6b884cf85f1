"""One process's beacon topics: one for each cell in use, shared by all of its robots.

The size of a cell follows from the radius, so robots of very different radii would never meet.
To find each other they also repeat a beacon on one common topic, whenever nobody of their
cell size has done so lately, and then send their beacons in every size that they hear there.
"""

import math
import random

from rclpy.node import Node
from rclpy.subscription import Subscription

from coop_direction.network.cells import Cell, cell_at, cells_around, level_of
from coop_direction.network.messages import decode_beacon
from coop_direction.network.pose import Point
from coop_direction.network.wire import WireError, unpack
from coop_direction.nodes.inbox import Hear
from coop_direction.nodes.radio import Transmitter, listen
from coop_direction.nodes.ticker import Ticker

COMMON = "/swarm/beacons/sizes"

_ANNOUNCE = 1.0  # seconds between beacons of one size on the common topic
_LINGER = 6.0  # seconds that an unused topic or size is kept, which damps churn at an edge
_DEPTH = 256


def cell_topic(cell: Cell) -> str:
    return "/swarm/beacons/l{}_x{}_y{}".format(*cell).replace("-", "m")


class Beacons:
    def __init__(self, node: Node, ticker: Ticker) -> None:
        self._node, self._now, self._inbox = node, ticker.now, ticker.inbox
        self._outbox = ticker.outbox
        self._common = Transmitter(node, COMMON, self._outbox)
        self._levels: dict[int, float] = {}
        self._senders: dict[Cell, Transmitter] = {}
        self._sent_at: dict[Cell, float] = {}
        self._subscriptions: dict[Cell, Subscription] = {}
        self._wanted_at: dict[Cell, float] = {}
        self._listeners: dict[Cell, dict[Hear, None]] = {}
        self._cells: dict[Hear, frozenset[Cell]] = {}
        self._tidied_at = ticker.now()
        listen(node, self._inbox, COMMON, _DEPTH, self._hear_size)

    def send(self, payload: bytes, position: Point, radius: float, hear: Hear) -> None:
        """Send a robot's beacon, and from now on give `hear` the beacons around it."""
        now, own = self._now(), level_of(radius)
        self._listen(now, cells_around(position, radius), hear)
        if now - self._levels.get(own, -math.inf) > _ANNOUNCE * random.uniform(1, 2):
            self._levels[own] = now
            self._common.send(payload)
        for level in self._levels:
            cell = cell_at(position, level)
            if cell not in self._senders:
                self._senders[cell] = Transmitter(self._node, cell_topic(cell), self._outbox)
            self._senders[cell].send(payload)
            self._sent_at[cell] = now
        if now - self._tidied_at > _ANNOUNCE:
            self._tidy(now)

    def _listen(self, now: float, cells: frozenset[Cell], hear: Hear) -> None:
        for cell in self._cells.get(hear, cells) - cells:
            self._listeners.get(cell, {}).pop(hear, None)
        self._cells[hear] = cells
        for cell in cells:
            if cell not in self._subscriptions:
                self._subscribe(cell)
            self._listeners[cell][hear] = None
            self._wanted_at[cell] = now

    def _subscribe(self, cell: Cell) -> None:
        listeners = self._listeners[cell] = {}

        def share(at: float, payload: bytes) -> None:
            for hear in listeners:
                hear(at, payload)

        self._subscriptions[cell] = listen(self._node, self._inbox, cell_topic(cell), _DEPTH, share)

    def _hear_size(self, at: float, payload: bytes) -> None:
        try:
            self._levels[level_of(decode_beacon(unpack(payload)).radius)] = at
        except WireError:
            for hear in self._cells:  # Each robot's gate counts it.
                hear(at, payload)

    def _tidy(self, now: float) -> None:
        self._tidied_at = now
        for cell in _expire(self._sent_at, now):
            self._senders.pop(cell).close()
        for cell in _expire(self._wanted_at, now):
            self._inbox.unsubscribe(self._node, self._subscriptions.pop(cell))
            del self._listeners[cell]
        _expire(self._levels, now)


def _expire(times: dict, now: float) -> list:
    old = [key for key, at in times.items() if now - at > _LINGER]
    for key in old:
        del times[key]
    return old
