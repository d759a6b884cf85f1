"""Chooses the sensing robots that give the largest learning rate.

Small problems are searched in full. Larger ones swap one sensor at a time, from a spread-out
start and then from as many random starts as the budget allows.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from coop_direction.theory.constants import smallest_after_grounding
from coop_direction.theory.graph import Array
from coop_direction.world.spectrum import learning_rate, parts

_BUDGET = 4e6
"""Matrix entries to decompose before settling for the best so far: a second or two."""
_SMALLEST_COST = 2500
_MAX_STARTS = 30
_MAX_SWEEPS = 8
_GAIN = 1 + 1e-9


class Placement(NamedTuple):
    sensors: tuple[int, ...]
    learning_rate: float
    exhaustive: bool


def place(
    weighted: Array, count: int, rate: float, advance: Callable[[], object] = lambda: None
) -> Placement | None:
    """The best `count` sensors reading `rate` times a tick; None if they cannot reach everyone.

    `advance` is called at each step of the search.
    """
    size = len(weighted)
    if rate == 0 or count < len(parts(weighted)):
        return None
    search = Search(weighted, rate, advance)
    exhaustive = count == 1 or math.comb(size - 1, count - 1) <= search.budget
    sensors = search.exhaustive(count) if exhaustive else search.local(count)
    return Placement(tuple(sorted(sensors)), search.rate_of(sensors), exhaustive)


class Search:
    def __init__(
        self, weighted: Array, rate: float, advance: Callable[[], object] = lambda: None
    ) -> None:
        self._weighted = weighted
        self._size = len(weighted)
        self._rate = rate
        self._advance = advance
        self.budget = _BUDGET / max(self._size**2, _SMALLEST_COST)

    def rate_of(self, sensors: list[int]) -> float:
        return learning_rate(self._weighted, self._reading_rates(sensors))

    def exhaustive(self, count: int) -> list[int]:
        # Every set is some set without the last robot, plus one more.
        choices = itertools.combinations(range(self._size - 1), count - 1)
        return max(self._with_best_addition(list(others)) for others in choices)[1]

    def local(self, count: int) -> list[int]:
        return max(self._swapped(start) for start in self._starts(count))[1]

    def _reading_rates(self, sensors: list[int]) -> Array:
        rates = np.zeros(self._size)
        rates[sensors] = self._rate
        return rates

    def _with_best_addition(self, others: list[int]) -> tuple[float, list[int]]:
        self.budget -= 1
        self._advance()
        grounded = self._weighted + np.diag(self._reading_rates(others))
        rates = smallest_after_grounding(grounded, self._rate)
        rates[others] = -math.inf
        return float(rates.max()), [*others, int(rates.argmax())]

    def _swapped(self, sensors: list[int]) -> tuple[float, list[int]]:
        best, failures = self.rate_of(sensors), 0
        for _ in range(_MAX_SWEEPS * len(sensors)):
            rate, candidate = self._with_best_addition(sensors[1:])
            if rate > best * _GAIN:
                best, sensors, failures = rate, candidate, 0
            else:
                sensors = [*sensors[1:], sensors[0]]
            failures += 1
            if failures == len(sensors):
                break
        return best, sensors

    def _starts(self, count: int) -> Iterator[list[int]]:
        groups = parts(self._weighted)
        centres = []
        for group in groups:
            rates = smallest_after_grounding(self._weighted[np.ix_(group, group)], self._rate)
            centres.append(int(group[rates.argmax()]))
        yield self._spread(centres, count)
        random = np.random.default_rng(0)
        for attempt in range(_MAX_STARTS):
            if self.budget <= 0:
                return
            first = [int(random.choice(group)) for group in groups]
            rest = [int(node) for node in random.permutation(self._size) if node not in first]
            yield self._spread(first, count) if attempt % 2 else (first + rest)[:count]

    def _spread(self, sensors: list[int], count: int) -> list[int]:
        """Add the sensors that most cut the sum of all the modes' time constants.

        The slowest mode alone is a poor guide here: where two are equally slow, no single
        sensor improves it.
        """
        green = np.linalg.inv(self._weighted + np.diag(self._reading_rates(sensors)))
        while len(sensors) < count:
            pivots = 1 / self._rate + green.diagonal()
            cuts = (green**2).sum(axis=0) / pivots
            cuts[sensors] = -math.inf
            node = int(cuts.argmax())
            green -= np.outer(green[node], green[node]) / pivots[node]
            sensors = [*sensors, node]
        return sensors
