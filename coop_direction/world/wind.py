"""The air's velocity over the whole floor, as x + iy in m/s, at any time and in any order."""

import functools
import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol

import numpy as np

STEP = 0.25
"""Seconds for which a wind holds. Step 0 starts at time 0, and earlier steps are negative."""

MAX_WIND = 100.0  # m/s

_SWING, _SWING_TIME = math.radians(23), 20.0  # deviation of the direction, and its memory in s
_GUST, _GUST_TIME = 0.25, 8.0  # deviation of the speed's logarithm
_BLOCK = 1024  # steps drawn at a time; the memory of one block does not outlast the next


class Wind(Protocol):
    def during(self, step: int) -> complex:
        """The mean velocity over one step."""


class Meander:
    """Direction and log speed are Ornstein-Uhlenbeck processes. The mean speed is `mean`'s."""

    def __init__(self, mean: complex, seed: Sequence[int]) -> None:
        self._mean, self._seed = mean, seed
        self._block = functools.lru_cache(maxsize=4)(self._draw)

    def during(self, step: int) -> complex:
        block, index = divmod(step, _BLOCK)
        return self._block(block)[index]

    def _draw(self, block: int) -> list[complex]:
        randoms = (np.random.default_rng([*self._seed, n % 2**32]) for n in (block - 1, block))
        swings, gusts = np.hstack([random.standard_normal((2, _BLOCK)) for random in randoms])
        swing, gust = _SWING * _smooth(swings, _SWING_TIME), _GUST * _smooth(gusts, _GUST_TIME)
        return list((self._mean * np.exp(gust - _GUST**2 / 2 + 1j * swing))[_BLOCK:].tolist())


def _smooth(normals: np.ndarray, memory: float) -> np.ndarray:
    """Still of variance 1, but correlated over `memory` seconds."""
    kept = math.exp(-STEP / memory)
    kicks = (math.sqrt(1 - kept**2) * normals).tolist()
    return np.array(list(accumulate(kicks, lambda last, kick: kept * last + kick)))
