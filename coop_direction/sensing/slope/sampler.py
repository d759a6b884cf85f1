"""Turns one sensor's values and positions into the samples that it shares."""

import math
from collections import Counter
from itertools import pairwise

from coop_direction.network.wire import MAX_MAGNITUDE
from coop_direction.sensing.slope.messages import MAX_SAMPLES, PERIOD, Sample
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.sensing.slope.path import Footprint, Path
from coop_direction.sensing.slope.screen import Screen

_FEW, _NOISE_MEMORY = 5, 30  # values
_WILD = 8.0  # variances
_JUMP = 5.0  # baselines
_FASTEST = 50.0  # baselines a second, unless the robot was fast already


class _Noise:
    """The variance of white noise on a smooth signal, from its second differences."""

    def __init__(self) -> None:
        self.count = 0
        self._mean = 0.0
        self._recent: list[float] = []

    @property
    def variance(self) -> float:
        """On the high side while there are few values."""
        return self._mean * (1 + 2 / self.count) if self.count else 0.0

    def add(self, value: float) -> None:
        self._recent = [*self._recent[-2:], value]
        if len(self._recent) == 3:
            first, second, third = self._recent
            self.count += 1
            square = (first - 2 * second + third) ** 2 / 6
            if self._mean and self.count > _FEW:  # A turn bends the signal, and is no noise.
                square = min(square, _WILD * self._mean)
            self._mean += (square - self._mean) / min(self.count, _NOISE_MEMORY)


class Sampler:
    """`series` is where the count of `Sample.series` starts."""

    def __init__(self, parameters: SlopeParameters, series: int, dropped: Counter[str]) -> None:
        self._parameters = parameters
        self._dropped = dropped
        self._screen: Screen[Footprint] = Screen(dropped, parameters.baseline)
        self._first_series = series
        self._path: Path | None = None
        self._taken_up_to, self._number = 0.0, 0
        self._passed: list[tuple[float, Footprint]] = []
        # Noise that is filtered hardly shows between values, but does between their means.
        self._of_values, self._of_means = _Noise(), _Noise()
        self.value_at, self._least_positive = -math.inf, math.inf

    @property
    def position(self) -> complex | None:
        return None if self._path is None else self._path.position

    @property
    def fix_at(self) -> float:
        return -math.inf if self._path is None else self._path.time

    @property
    def fault(self) -> str | None:
        """Why values that do arrive are set aside."""
        if self._parameters.logarithm and self._least_positive == math.inf:
            return "the scalar has not been above zero yet, and so has no logarithm"
        return self._screen.fault

    def sense_value(self, now: float, value: float) -> None:
        if not abs(value) <= MAX_MAGNITUDE:
            self._dropped["bad_scalar"] += 1
            return
        self.value_at = now
        if 0 < value < self._least_positive:
            self._least_positive = value
        if self._parameters.logarithm and self._least_positive == math.inf:
            self._dropped["scalar_not_positive"] += 1
        elif self._path is not None:
            self._path.hold(now, value)

    def sense_position(self, time: float, position: complex) -> bool:
        """False if the position has jumped, so that earlier places are in another frame."""
        path, baseline = self._path, self._parameters.baseline
        if path is not None and time <= path.time:
            return True
        if path is not None:
            elapsed = time - path.time
            reach = _JUMP * baseline + max(_FASTEST * baseline, 10 * path.speed) * elapsed
            if abs(position - path.position) > reach:
                self.restart()
                return False
        if path is None or time - path.time > self._parameters.window:
            self._path = Path(self._parameters.delay, time, position)
            self._taken_up_to = time
            return True
        for value, footprint in path.fix(time, position):
            self._admit(value, footprint)
        return True

    def restart(self) -> None:
        """Forget the path."""
        self._path = None
        self._passed.clear()
        self._first_series += 1

    def take(self) -> list[Sample]:
        """The means of the values since the last samples, once their noise can be told."""
        passed = self._passed
        if not self._of_values.count or self._path is None:
            return []
        periods = round((self._path.time - self._taken_up_to) / PERIOD)
        count = min(max(periods, 1), MAX_SAMPLES, len(passed))
        self._passed, self._taken_up_to = [], self._path.time
        ends = [len(passed) * index // max(count, 1) for index in range(count + 1)]
        position = self._path.position
        return [self._mean(passed[first:last], position) for first, last in pairwise(ends)]

    def _mean(self, passed: list[tuple[float, Footprint]], position: complex) -> Sample:
        count = len(passed)
        value = math.fsum(value for value, _ in passed) / count
        place = sum(footprint.place for _, footprint in passed) / count
        spread, stretch, trail = 0.0, 0j, 0j
        for _, footprint in passed:
            offset = footprint.place - place
            spread += (footprint.spread + abs(offset) ** 2) / count
            stretch += (footprint.stretch + offset**2) / count
            trail += footprint.trail / count
        self._of_means.add(value)
        rounding = self._screen.resolution / (math.exp(value) if self._parameters.logarithm else 1)
        variance = max(self._of_values.variance / count, self._of_means.variance, rounding**2 / 12)
        series = (self._first_series + self._screen.series) % 2**32
        noise, spread = math.sqrt(variance), max(spread, 0.0)
        self._number += 1
        return Sample(series, self._number, value, noise, spread, place, stretch, trail, position)

    def _admit(self, value: float, footprint: Footprint) -> None:
        series = self._screen.series
        passed = self._screen.admit(value, footprint.place, footprint)
        if self._screen.series != series:
            self._passed.clear()
            self._of_values, self._of_means = _Noise(), _Noise()
        for value, footprint in passed:
            if self._parameters.logarithm:  # A zero is taken as half of the detection limit.
                value = math.log(max(2 * value, self._least_positive)) - math.log(2)
            self._of_values.add(value)
            self._passed.append((value, footprint))
