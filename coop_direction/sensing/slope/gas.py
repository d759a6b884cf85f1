"""Turns a gas sensor's values into samples of its level.

A wisp looks just like the leaps that a `Screen` sets aside, and clean air like a stuck sensor.
So nothing is screened but single glitches, which a median of three values removes.
"""

import math
from collections import Counter

from coop_direction.sensing.slope.messages import PERIOD, Sample
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.sensing.slope.path import Footprint
from coop_direction.sensing.slope.placer import Placed, Placer
from coop_direction.sensing.slope.sampler import Noise

LEAST_DEVIATION = 1e-12
"""A robot ignores a sample with no deviation, and a level that never changes is evidence."""

_SILENCE = 3.5  # times the gap before


class GasSampler(Placer):
    """A silence or a jump starts a new series, since nobody knows where the level rose in it."""

    def __init__(self, parameters: SlopeParameters, series: int, dropped: Counter[str]) -> None:
        super().__init__(parameters, series, dropped, lag=0.0)
        self._latest: Placed = []
        self._noise = Noise()
        self._gap = math.inf

    def sense_position(self, time: float, position: complex) -> bool:
        if self._path is not None and time - self.fix_at > self._parameters.window:
            self.restart()
        return super().sense_position(time, position)

    def restart(self) -> None:
        super().restart()
        self._latest = []

    def _wants(self, now: float, value: float) -> bool:
        gap = now - self.value_at
        if gap > _SILENCE * max(self._gap, PERIOD):
            self.restart()
        # Values may come in bursts, so a long gap is forgotten slowly.
        self._gap = gap if self._gap == math.inf else max(gap, 0.9 * self._gap)
        return True

    def _admit(self, value: float, footprint: Footprint) -> None:
        self._noise.add(value)
        self._latest = [*self._latest[-2:], (value, footprint)]
        if len(self._latest) == 3:
            median = sorted(value for value, _ in self._latest)[1]
            self._passed.append((median, self._latest[1][1]))

    def _mean(self, passed: Placed, position: complex) -> Sample:
        count = len(passed)
        level = math.fsum(value for value, _ in passed) / count
        place = sum(footprint.position for _, footprint in passed) / count
        deviation = max(math.sqrt(self._noise.variance / count), LEAST_DEVIATION)
        self._number += 1
        series = self._first_series % 2**32
        return Sample(series, self._number, level, deviation, 0.0, place, 0j, 0j, position)
