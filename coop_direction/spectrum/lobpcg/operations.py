"""The two ways in which agents cooperate, as values that a program yields.

A program is a generator. It does no I/O: it yields an operation and is sent the result, so
any transport can drive it, at any pace. Every agent yields the same kinds of operation in
the same order. Nobody may change an array that was yielded or received.
"""

from collections.abc import Callable, Collection, Generator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
T = TypeVar("T")


class Exchange(NamedTuple):
    """Send each peer its parcel. The result maps each of `senders` to the parcel it sent.

    The senders are by default the peers that are sent to.
    """

    parcels: Mapping[Any, Array]
    senders: Collection[Any] | None = None

    @property
    def awaited(self) -> Collection[Any]:
        return self.parcels.keys() if self.senders is None else self.senders


class Reduce(NamedTuple):
    """Add up every agent's flat `terms`. The result is the flat array `decide(total)`.

    One agent calls `decide` and all get its answer. Were each to decide for itself, two
    builds of LAPACK could pick opposite signs for an eigenvector and tear it apart.
    """

    terms: Array
    decide: Callable[[Array], Array] = np.asarray


Program = Generator[Exchange | Reduce, Any, T]
Exchanges = Generator[Exchange, Mapping[int, Array], T]
"""A program of numbered agents whose sums have been spelled out as exchanges."""


def through_root(program: Program[T], agent: int, agents: int) -> Exchanges[T]:
    """The program with each sum as two exchanges: terms to agent 0, and its answer back.

    Agent 0 adds in order of number, so routes, losses and ranks cannot change one bit.
    """
    others = range(1, agents)
    result: Any = None
    while True:
        try:
            operation = program.send(result)
        except StopIteration as stop:
            return stop.value
        if isinstance(operation, Exchange):
            result = yield operation
        elif agent:
            yield Exchange({0: operation.terms[:, None]}, ())
            result = (yield Exchange({}, (0,)))[0][:, 0]
        else:
            terms = yield Exchange({}, others)
            result = operation.decide(sum((terms[peer][:, 0] for peer in others), operation.terms))
            yield Exchange(dict.fromkeys(others, result[:, None]), ())
