"""Reliable, unordered delivery of fragments to one neighbour, by selective repeat."""

import math
from collections import deque
from collections.abc import Sequence

from coop_direction.matrix.radio.packets import Fragment, Header, Packet

WINDOW = 64
_LEAST_WAIT = 0.02


class Link:
    def __init__(self, job: int, round_trip: float) -> None:
        self.queue: deque[Fragment] = deque()
        self.heard = -math.inf
        self.next_repeat = math.inf
        self.boot: int | None = None
        self._job = job
        self._round_trip = round_trip
        self._flying: dict[int, tuple[Fragment, float]] = {}
        self._next = 0
        self._floor = 0
        self._mask = 0
        self._echo = 0

    def receive(self, now: float, packet: Packet, room: bool) -> Fragment | None:
        """The fragment, if it is new. Without `room` it is left for the sender to repeat."""
        header = packet.header
        self.heard = now
        if self._flying:
            self._settle(header)
        if header.echo and (sample := (_stamp(now) - header.echo) % 2**32 / 1000) < 300:
            self._round_trip += (sample - self._round_trip) / 8
        self._advance(header.oldest - self._floor)
        if packet.fragment is None or not room:
            return None
        self._echo = header.stamp
        bit = packet.sequence - self._floor
        if not 0 <= bit < WINDOW or self._mask >> bit & 1:
            return None
        self._mask |= 1 << bit
        self._advance((self._mask ^ (self._mask + 1)).bit_length() - 1)
        return packet.fragment

    def send(self, now: float, table: Sequence[tuple[int, ...]]) -> list[Packet]:
        """Repeats that are due, new fragments that the window allows, and the table if given."""
        if not (self.queue or self._echo or table or now >= self.next_repeat):
            return []
        due = [(number, item) for number, (item, again) in self._flying.items() if again <= now]
        oldest = next(iter(self._flying), self._next)
        while self.queue and self._next < oldest + WINDOW:
            due.append((self._next, self.queue.popleft()))
            self._next += 1
        header = Header(self._job, oldest, self._floor, self._mask, _stamp(now), self._echo)
        again = now + max(1.6 * self._round_trip, _LEAST_WAIT)
        self._flying.update((number, (item, again)) for number, item in due)
        self.next_repeat = min((again for _, again in self._flying.values()), default=math.inf)
        packets = [Packet(header, (), number, item) for number, item in due]
        if table or (self._echo and not packets):
            packets.append(Packet(header, table))
        self._echo = 0
        return packets

    def recall(self, flying: bool) -> list[Fragment]:
        """Take back what waits, and what is unacknowledged if `flying`, to go another way."""
        fragments = [item for item, _ in self._flying.values()] if flying else []
        fragments += self.queue
        self.queue.clear()
        if flying:
            self._flying.clear()
        return fragments

    def _settle(self, header: Header) -> None:
        for number in list(self._flying):
            bit = number - header.floor
            if bit < 0 or header.mask >> bit & 1:
                del self._flying[number]
            elif not header.mask >> bit:
                break

    def _advance(self, count: int) -> None:
        if count > 0:
            self._floor = min(self._floor + count, 2**32 - 1)
            self._mask >>= count


def _stamp(now: float) -> int:
    """Milliseconds, never zero: a zero echo means that nothing is being acknowledged."""
    return int(now * 1000) % (2**32 - 1) + 1
