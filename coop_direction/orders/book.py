"""The orders that stand, as one robot knows them.

The book holds the newest order to the swarm, the newest to each robot, and every `next`, since
each keeps a finding. Merging two books takes the newer entry of each kind, which gives the same
result in any order and however often it is done. So robots simply repeat their entries to their
neighbours, and loss, a restart or a split only delays an order.
"""

import itertools
from collections import deque
from collections.abc import Iterable

from coop_direction.orders.order import Order, Verb

MAX_FINDINGS = 32
MAX_NAMED = 256
"""Robots for which an order is kept."""

_KNOWN = 64  # ids that are remembered after their orders have been replaced


class Book:
    """`swarm` is the order to the swarm. `named` goes by `name_id`, and `kept` by id."""

    def __init__(self) -> None:
        self.swarm: Order | None = None
        self.named: dict[int, Order] = {}
        self.kept: dict[int, Order] = {}
        self.taken: deque[int] = deque(maxlen=_KNOWN)  # ids, the newest last
        self._newest: Order | None = None
        self._turn = 0

    def has_room_for(self, order: Order) -> bool:
        if order.verb.names_a_robot:
            return order.robot in self.named or len(self.named) < MAX_NAMED
        return order.verb is not Verb.NEXT or order.id in self.kept or len(self.kept) < MAX_FINDINGS

    def issue(self, order: Order) -> None:
        """A new order from an operator replaces the last, even if its clock is behind."""
        last = self._rival(order)
        if last is not None:
            order = order._replace(serial=max(order.serial, last.serial + 1), replaces=last.id)
        self.merge([order])

    def merge(self, orders: Iterable[Order]) -> None:
        for order in orders:
            last = self._rival(order)
            if order == last or not self.has_room_for(order):
                continue
            self.taken.extend(n for n in (order.replaces, order.id) if n and n not in self.taken)
            if order.verb is Verb.NEXT and order.place is not None:
                self.kept[order.id] = max(self.kept.get(order.id, order), order, key=_rank)
            if last is None or _rank(order) > _rank(last):
                self._newest = order
                if order.verb.names_a_robot:
                    self.named[order.robot] = order
                else:
                    self.swarm = order

    def to_send(self) -> list[Order]:
        """For one message: the entry that changed last, and one that takes turns."""
        if self._newest is None:
            return []
        entries = [*filter(None, [self.swarm]), *self.named.values(), *self.kept.values()]
        others = [order for order in entries if order != self._newest]
        self._turn = (self._turn + 1) % max(len(others), 1)
        return [self._newest, *itertools.islice(others, self._turn, self._turn + 1)]

    def _rival(self, order: Order) -> Order | None:
        return self.named.get(order.robot) if order.verb.names_a_robot else self.swarm


def _rank(order: Order) -> tuple[float, ...]:
    """Robots that took one order at once may have filled it in differently."""
    place = () if order.place is None else (order.place.real, order.place.imag)
    return (order.serial, order.id, *place)
