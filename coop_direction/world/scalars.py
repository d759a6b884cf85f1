"""What slow, drifting scalar sensors of unequal gain show of the field, before noise and bias."""

import numpy as np

from coop_direction.world.frames import Floats
from coop_direction.world.roster import Roster
from coop_direction.world.sample_log import sensor_places
from coop_direction.world.truth import Truth


class ScalarResponse:
    """Call `respond` once a tick. Each sensor has stood long enough at the start to catch up."""

    def __init__(self, roster: Roster, truth: Truth, trial: int) -> None:
        scenario, count = roster.scenario, len(roster.sensors)
        random = np.random.default_rng([scenario.seed, trial, 21])
        times = scenario.response_time or (0.0,)
        # A sensor has the same rank in both ranges: one that rises slowly recovers slowly.
        ranks = random.random(count)
        lags, recoveries = (
            span[0] + ranks * (span[-1] - span[0])
            for span in (times, scenario.recovery_time or times)
        )
        with np.errstate(divide="ignore"):
            self._kept_rising = np.exp(-1 / (scenario.rate * lags))
            self._kept_falling = np.exp(-1 / (scenario.rate * recoveries))
        self._gains = 1 + scenario.gain_error * random.standard_normal(count)
        self._random, self._drift = random, np.zeros(count)
        self._drift_step = scenario.sensor_drift / np.sqrt(scenario.rate)
        self._mount = complex(*scenario.gradient_parameters().mount)
        self._truth = truth
        self._shown = np.full(count, np.nan)

    def respond(self, poses: Floats, time: float) -> Floats:
        """(sensors, 1), from the sensing robots' true poses."""
        values = self._truth.values(sensor_places(poses, self._mount), time)
        kept = np.where(values < self._shown, self._kept_falling, self._kept_rising)
        lagging = values + kept * (self._shown - values)
        self._shown = np.where(np.isnan(lagging), values, lagging)
        shown = self._gains * self._shown + self._drift
        if self._drift_step:
            self._drift += self._drift_step * self._random.standard_normal(len(shown))
        return shown[:, None]
