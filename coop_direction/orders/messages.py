"""Orders on the wire: an operator's message, and a state message's part. See wire.md."""

import functools
import struct
from collections.abc import Iterable

from coop_direction.network.wire import Envelope, Reader, WireError, check_numbers
from coop_direction.orders.order import Order, Verb

OPERATOR = "/operator"
"""The sender's name in the envelope of an operator's message."""

_ORDER = struct.Struct("<BIQII?2df")
_LAST_SERIAL = 2**63  # which leaves room to count on


def encode(orders: Iterable[Order]) -> bytes:
    return b"".join(map(_packed, orders))


# Robots that share a process hear the same bytes, so they share the decoding.
@functools.lru_cache(maxsize=256)
def decode(body: bytes) -> tuple[Order, ...]:
    reader, orders = Reader(body), []
    while reader.remaining:
        verb, number, serial, robot, replaces, placed, x, y, radius = reader.integers(_ORDER)
        check_numbers((x, y, radius))
        nowhere = verb == Verb.GO and not placed
        if verb > max(Verb) or serial > _LAST_SERIAL or radius < 0 or nowhere:
            raise WireError("bad_number")
        place = complex(x, y) if placed else None
        orders.append(Order(Verb(verb), number, serial, robot, place, radius, replaces))
    return tuple(orders)


def decode_order(envelope: Envelope) -> Order:
    """An operator's message holds exactly one."""
    if len(envelope.body) != _ORDER.size:
        raise WireError("undecodable")
    return decode(envelope.body)[0]


def _packed(order: Order) -> bytes:
    verb, number, serial, robot, place, radius, replaces = order
    x, y = (0.0, 0.0) if place is None else (place.real, place.imag)
    return _ORDER.pack(verb, number, serial, robot, replaces, place is not None, x, y, radius)
