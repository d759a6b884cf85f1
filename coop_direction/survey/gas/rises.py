"""Turns a gas sensor's levels into its rises.

A metal-oxide sensor climbs within seconds, and takes much longer to fall again. So its level tells
where gas was, and only its rises tell where gas is. They also carry no offset.
"""

import math
from collections import deque

_WINDOW, _FEWEST = 300, 3  # bends, or second differences, that tell the noise
# Gas only makes bends larger, so the noise is read from their lowest fifth. For white noise that
# ends at a quarter of their deviation, which is √6 times a level's.
_LOW, _LOW_BEND = 0.2, 0.253 * math.sqrt(6)
_BAND = 12.0  # deviations by which a level must climb. A filter may hide half of them from bends.
_CREEP = 0.1  # bands a level. A slower climb is drift.
_STEPS = 1.5  # of a sensor's resolution. One step may be the least of drifts.


class Rises:
    """Takes one sensor's levels in order, about a second apart or more."""

    def __init__(self) -> None:
        self._levels: deque[float] = deque(maxlen=3)
        self._bends: deque[float] = deque(maxlen=_WINDOW)
        self._foot = math.inf  # the level from which the present climb counts
        self._step = math.inf

    def restart(self) -> None:
        """After a gap, in which nobody knows where the level rose."""
        self._levels.clear()
        self._foot = math.inf

    def add(self, level: float) -> float | None:
        """How far it has risen: 0 if by no more than noise could, and None if that is not known."""
        levels, foot = self._levels, self._foot
        if levels:
            self._step = min(self._step, abs(level - levels[-1]) or math.inf)
        levels.append(level)
        if len(levels) == levels.maxlen:
            self._bends.append(abs(levels[0] - 2 * levels[1] + level))
        if len(self._bends) < _FEWEST or foot == math.inf:
            self._foot = level
            return None
        band = self._band()
        if level - foot > band:
            self._foot = level
            return level - foot
        self._foot = min(level, foot + _CREEP * band)
        return 0.0

    def _band(self) -> float:
        bends = sorted(self._bends)
        # The lowest of a few bends may be far too low by chance, so the first are trusted less.
        low = bends[min(int(_LOW * len(bends)) + _FEWEST - 1, len(bends) - 1)]
        return max(_BAND * low / _LOW_BEND, _STEPS * self._step if self._step < math.inf else 0.0)
