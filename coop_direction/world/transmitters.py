"""Received signal strength, in dBm: log-distance path loss, with shadowing and multipath fading."""

import math

import numpy as np

from coop_direction.world.frames import Floats
from coop_direction.world.sources import Sources

SHADOWING_LENGTH = 3.0  # m, about a room
FADING_LENGTH = 0.03  # m, a quarter of a wavelength at 2.4 GHz

_DECIBELS = 10 / math.log(10)  # in a factor of e in power
_WAVES = 64


class Ripples:
    """A random surface whose correlation over a distance r is exp(-r² / 2 length²).

    It is a sum of plane waves, so it needs no grid and has no edge.
    """

    def __init__(self, deviation: float, length: float, random: np.random.Generator) -> None:
        self._wavenumbers = random.standard_normal((_WAVES, 2)) / length
        self._phases = random.uniform(0, math.tau, _WAVES)
        self._amplitude = deviation * math.sqrt(2 / _WAVES)

    def value(self, positions: Floats) -> Floats:
        return self._amplitude * np.cos(self._angles(positions)).sum(axis=-1)

    def gradient(self, positions: Floats) -> Floats:
        return -self._amplitude * np.sin(self._angles(positions)) @ self._wavenumbers

    def _angles(self, positions: Floats) -> Floats:
        return positions[..., :2] @ self._wavenumbers.T + self._phases


class Transmitters:
    """Their powers add up. A receiver shows `noise_floor` where they give less."""

    constant = False

    def __init__(
        self,
        sources: Sources,
        sign: float,
        *,
        exponent: float,
        noise_floor: float,
        shadowing: float,
        fading: float,
        seed: int,
    ) -> None:
        self._sources, self._sign = sources, sign
        self._exponent, self._noise_floor = exponent, noise_floor
        random = np.random.default_rng([seed, 0, 31])
        self._shadowing = Ripples(shadowing, SHADOWING_LENGTH, random)
        self._fading = Ripples(fading, FADING_LENGTH, random)

    def value(self, positions: Floats, time: float) -> Floats:
        level = self._path(positions, time)[0] + self._shadowing.value(positions)
        return np.maximum(level + self._fading.value(positions), self._noise_floor)

    def gradient(self, positions: Floats, time: float) -> Floats:
        """Without the fading, which averages out over less than a robot's body."""
        level, slope = self._path(positions, time)
        heard = level + self._shadowing.value(positions) > self._noise_floor
        return (slope + self._shadowing.gradient(positions)) * heard[..., None]

    def source(self, time: float) -> Floats | None:
        """The strongest transmitter that is on, wherever the ripples put the highest value."""
        levels = self._levels(time)
        if self._sign < 0 or np.isneginf(levels).all():
            return None
        return np.append(self._sources.places(time)[levels.argmax()], 0.0)

    def _levels(self, time: float) -> Floats:
        """Each transmitter's dBm at 1 m; minus infinity once it is off."""
        with np.errstate(divide="ignore"):
            return self._sources.strengths + _DECIBELS * np.log(self._sources.outputs(time))

    def _path(self, positions: Floats, time: float) -> tuple[Floats, Floats]:
        """The level without ripples, and its gradient."""
        offsets, cores = self._sources.offsets(positions, time), self._sources.widths**2
        squares = (offsets * offsets).sum(axis=-1) + cores
        logs = self._levels(time) / _DECIBELS - self._exponent / 2 * np.log(squares / (1 + cores))
        total = np.logaddexp.reduce(logs, axis=-1)
        shares = np.exp(logs - np.nan_to_num(total)[..., None])
        slope = -self._exponent * ((shares / squares)[..., None] * offsets).sum(axis=-2)
        return _DECIBELS * total, _DECIBELS * slope
