"""Runs agents in one process over perfect links, one exchange at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from coop_direction.spectrum.lobpcg.operations import Array, Exchange, Exchanges

T = TypeVar("T")

Inboxes = dict[int, dict[int, Array]]
"""Parcels by receiver, then by sender."""


@dataclass
class Traffic:
    """What was sent: packets on a radio, whole parcels otherwise."""

    messages: int = 0
    bytes: int = 0


def run_lockstep(
    programs: Mapping[int, Exchanges[T]],
    traffic: Traffic,
    post: Callable[[Inboxes, Mapping[int, Exchange]], None] | None = None,
    between: Callable[[], None] | None = None,
) -> list[T]:
    """Each program's result.

    If some agents are elsewhere, `post` takes their parcels from the inboxes and adds those
    that the given exchanges await from them, and `between` is called after each agent's work.
    """
    answers: dict[int, Any] = dict.fromkeys(programs)
    while True:
        exchanges, results = {}, []
        inboxes: Inboxes = {agent: {} for agent in programs}
        for agent, program in programs.items():
            try:
                exchanges[agent] = exchange = program.send(answers[agent])
            except StopIteration as stop:
                results.append(stop.value)
                continue
            for peer, parcel in exchange.parcels.items():
                # Row by row, as off a wire: BLAS rounds differently for another order in memory.
                inboxes.setdefault(peer, {})[agent] = np.ascontiguousarray(parcel)
                traffic.bytes += parcel.nbytes
            traffic.messages += len(exchange.parcels)
            if between is not None:
                between()
        if results:
            return results
        if post is not None:
            post(inboxes, exchanges)
        answers = inboxes
