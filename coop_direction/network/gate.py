"""The one place where a message from the radio is let in, or dropped and counted."""

import random
from collections import Counter
from collections.abc import Callable, Container
from typing import TypeVar

from coop_direction.network.parameters import RadioParameters
from coop_direction.network.wire import Envelope, WireError, swarm_tag, unpack

T = TypeVar("T")

MAX_SENDERS = 4096
"""Names heard within one tick. A peer that invents names cannot grow the table past it."""


class Gate:
    """Checks the envelope, limits each peer's rate and decodes the body.

    `per_peer` is how many messages one peer may send between two calls of `next_tick`.
    """

    def __init__(self, parameters: RadioParameters, seed: int, per_peer: int = 32) -> None:
        self.dropped: Counter[str] = Counter()
        self.messages = 0
        self.bytes = 0
        self._swarm = swarm_tag(parameters.swarm)
        self._loss = parameters.simulated_loss
        self._random = random.Random(seed).random if self._loss else None
        self._per_peer = per_peer
        self._counts: dict[str | None, int] = {}

    def next_tick(self) -> None:
        self._counts.clear()

    def admit(
        self,
        payload: bytes,
        kinds: Container[int],
        decode: Callable[[Envelope], T],
        peer: str | None,
    ) -> T | None:
        """The decoded message, or None. `peer` owns the topic; None for a shared topic."""
        if self._random is not None and self._random() < self._loss:
            return None
        self.messages += 1
        self.bytes += len(payload)
        try:
            envelope = unpack(payload)
            kind, swarm, _, _, sender, _ = envelope
            if swarm != self._swarm:
                raise WireError("other_swarm")
            if kind not in kinds or (peer is not None and peer != sender):
                raise WireError("misdirected")
            count = self._counts.get(sender, 0)
            if count >= self._per_peer or (not count and len(self._counts) >= MAX_SENDERS):
                raise WireError("too_fast")
            self._counts[sender] = count + 1
            return decode(envelope)
        except WireError as error:
            self.dropped[str(error)] += 1
            return None
