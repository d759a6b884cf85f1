"""The readings that sensors get, and the central server that hears them all.

Both work on many trials at once, and a trial's draws do not depend on which others run
beside it. So every engine and every update is given the very same readings.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coop_direction.errors import InputError
from coop_direction.world.faults import SensorFault
from coop_direction.world.frames import Floats
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

_CHUNK = 64  # ticks drawn at a time


class SensorBank:
    """Call `read` once a tick. Arrays are (trials, sensors) or (trials, sensors, dimensions)."""

    def __init__(self, roster: Roster, trials: Sequence[int]) -> None:
        self._scenario = scenario = roster.scenario
        self._noise = roster.noise
        self._randoms = [np.random.default_rng([scenario.seed, trial, 1]) for trial in trials]
        self._counters = [
            np.random.default_rng([scenario.seed, trial, 22]) for trial in trials if scenario.counts
        ]
        self._trials = trials
        self._flaws: _Flaws | None = None
        order = roster.sensors.tolist()
        self._faults = [(order.index(roster.index(f.sensor, "faults")), f) for f in scenario.faults]
        if any(len(fault.value) not in (0, scenario.reading_size) for fault in scenario.faults):
            raise InputError(f"faults: value must have {scenario.reading_size} numbers")
        self._stuck: dict[int, Floats] = {}
        self._tick = 0
        self._chances = self._normals = np.empty(0)

    def read(self, gradients: Floats) -> tuple[NDArray[np.bool_], Floats]:
        """Who gets a reading this tick, and its value. `gradients` broadcasts to the values."""
        scenario = self._scenario
        slot, axes = self._tick % _CHUNK, gradients.shape[-1]
        if slot == 0:
            shape = (_CHUNK, len(self._noise))
            self._chances = np.stack([r.random(shape) for r in self._randoms], axis=1)
            self._normals = np.stack(
                [r.standard_normal((*shape, axes)) for r in self._randoms], axis=1
            )
        taken, errors = self._chances[slot] < scenario.measure_prob, self._normals[slot]
        if scenario.noise_correlation or scenario.noise_window > 1 or scenario.sensor_bias:
            self._flaws = self._flaws or _Flaws(scenario, self._trials, errors.shape[1:])
            gradients, errors = gradients + self._flaws.bias, self._flaws.filter(taken, errors)
        values = gradients + self._noise[:, None] * errors
        if scenario.counts:
            values = self._counts(np.broadcast_to(gradients, values.shape))
        if scenario.sensor_step:
            values = scenario.sensor_step * np.round(values / scenario.sensor_step)
        time = self._tick / scenario.rate
        for sensor, fault in self._faults:
            if time >= fault.start:
                values[:, sensor] = self._spoil(fault, sensor, values[:, sensor], time)
        self._tick += 1
        return taken, values

    def _counts(self, means: Floats) -> Floats:
        """Nothing is counted where the mean is negative, or by a robot that was lifted out."""
        trials = zip(self._counters, np.fmax(means, 0), strict=True)
        return np.array([random.poisson(mean) for random, mean in trials], dtype=float)

    def _spoil(self, fault: SensorFault, sensor: int, values: Floats, time: float) -> Floats:
        if fault.kind == "stuck":
            return self._stuck.setdefault(sensor, np.array(fault.value or values))
        if fault.kind == "reversed":
            return -values
        if fault.kind == "clipped":
            return np.minimum(values, fault.value)
        if fault.kind == "flipping":
            return values if (time - fault.start) // fault.period % 2 else -values
        slot = self._tick % _CHUNK
        # Given a reading, its draw is uniform below measure_prob, so it can pick spikes too.
        hit = self._chances[slot][:, sensor] < fault.share * self._scenario.measure_prob
        if fault.kind == "zeros":
            return values * ~hit[:, None]
        normal = self._normals[slot][:, sensor]
        spike = fault.size * self._noise[sensor] * normal / np.linalg.norm(normal, axis=1)[:, None]
        return values + hit[:, None] * spike


class _Flaws:
    """Each sensor's constant error, and the filter behind which its noise still has variance 1."""

    def __init__(self, scenario: Scenario, trials: Sequence[int], shape: tuple[int, ...]) -> None:
        randoms = [np.random.default_rng([scenario.seed, trial, 11]) for trial in trials]
        self.bias = scenario.sensor_bias * np.array([r.standard_normal(shape) for r in randoms])
        self._past = np.array([r.standard_normal((*shape, scenario.noise_window)) for r in randoms])
        self._correlation = scenario.noise_correlation

    def filter(self, taken: NDArray[np.bool_], normals: Floats) -> Floats:
        """The filter moves on with each reading, and not with each tick."""
        past, correlation = self._past[taken], self._correlation
        newest = correlation * past[..., 0] + np.sqrt(1 - correlation**2) * normals[taken]
        self._past[taken] = np.concatenate([newest[..., None], past[..., :-1]], axis=-1)
        return self._past.sum(axis=-1) / np.sqrt(past.shape[-1])


class CentralServer:
    """The precision-weighted mean of every reading so far, knowing each sensor's true noise."""

    def __init__(self, noise: Floats, trials: int, dimensions: int) -> None:
        self._precision = 1.0 * (noise == 0) if (noise == 0).any() else (noise.min() / noise) ** 2
        self._total = np.zeros((trials, dimensions))
        self._weight = np.zeros(trials)

    def hear(self, taken: NDArray[np.bool_], values: Floats) -> None:
        weights = taken * self._precision
        self._total += np.einsum("ts,tsd->td", weights, values)
        self._weight += weights.sum(axis=1)

    @property
    def estimates(self) -> Floats:
        """(trials, dimensions); NaN before the first reading."""
        return self._total / np.where(self._weight > 0, self._weight, np.nan)[:, None]
