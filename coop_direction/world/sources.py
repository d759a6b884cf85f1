"""A scenario's sources: where each one is at a time, and how much of it is left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coop_direction.settings import Settings, setting
from coop_direction.world.frames import Floats


@dataclass(frozen=True, kw_only=True)
class Source(Settings):
    """The field's kind gives the `width` and `strength` that are unset."""

    at: tuple[float, ...] = setting(
        (15.0, 0.0), "Where it is at the start, m.", lengths=(2,), low=-1e8, high=1e8
    )
    width: float | None = setting(
        None,
        "A Gaussian's or a new puff's standard deviation, the size of a plume's or a radio's core, "
        "a diffusion's decay length, or the height of an inverse square's source, m.",
        low=1e-3,
        high=1e6,
    )
    strength: float | None = setting(
        None,
        "Its value there, and negative is a sink; a radio's dBm at 1 m; a puff's peak when its "
        "variance is 0.05 m².",
        low=-1e8,
        high=1e8,
    )
    velocity: tuple[float, ...] = setting(
        (0.0, 0.0), "How it moves, m/s.", lengths=(2,), low=-1e3, high=1e3
    )
    until: float | None = setting(None, "When it is switched off, s; never if unset.", above=0)
    fade: float | None = setting(None, "The time in which its output falls by e, s.", low=1e-3)


class Sources:
    """Each array has a row for each source."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.widths: Floats = np.array([source.width for source in sources])
        self.strengths: Floats = np.array([source.strength for source in sources])
        self._start = np.array([source.at for source in sources])
        self._velocity = np.array([source.velocity for source in sources])
        self._until = np.array([source.until or math.inf for source in sources])
        self._fade = np.array([source.fade or math.inf for source in sources])

    def places(self, time: float) -> Floats:
        return self._start + time * self._velocity

    def offsets(self, positions: Floats, time: float) -> Floats:
        """From each source to each of the positions (..., 3): (..., sources, 2)."""
        return positions[..., None, :2] - self._start - time * self._velocity

    def outputs(self, time: float) -> Floats:
        """Shares of what each gave at the start."""
        return np.exp(-time / self._fade) * (time < self._until)
