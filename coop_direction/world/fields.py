"""Scalar fields over the plane, whose gradient the sensing robots read."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.optimize import brentq, minimize

from coop_direction.errors import InputError
from coop_direction.motion.floor import FloorPlan
from coop_direction.settings import Settings, setting
from coop_direction.world.coordinates import Datum
from coop_direction.world.diffusion import Diffusion, Emitter
from coop_direction.world.frames import Floats
from coop_direction.world.samples import Sampled

MAX_SOURCES = 100

_KEYS = {
    "constant": ("gradient",),
    "gaussian": ("sources",),
    "plume": ("sources", "wind"),
    "diffusion": ("sources",),
    "samples": ("file", "smoothing", "height"),
}


@dataclass(frozen=True, kw_only=True)
class Source(Settings):
    at: tuple[float, ...] = setting(
        (15.0, 0.0), "Where it is at the start, m.", lengths=(2,), low=-1e8, high=1e8
    )
    width: float = setting(
        10.0,
        "A Gaussian's standard deviation, the size of a plume's core, or a diffusion's decay "
        "length, m.",
        low=1e-3,
        high=1e6,
    )
    strength: float = setting(20.0, "Its value there; negative is a sink.", low=-1e8, high=1e8)
    velocity: tuple[float, ...] = setting(
        (0.0, 0.0), "How it moves, m/s.", lengths=(2,), low=-1e3, high=1e3
    )


@dataclass(frozen=True, kw_only=True)
class FieldSettings(Settings):
    kind: str | None = setting(
        None, "The kind of field; unset, the other keys tell.", choices=tuple(_KEYS)
    )
    gradient: tuple[float, ...] = setting(
        (), "`constant`: the slope; 1,0 if unset.", lengths=(0, 2), low=-1e6, high=1e6
    )
    sources: tuple[Source, ...] = setting(
        (), "`gaussian`, `plume`, `diffusion`: the sources, which add up."
    )
    wind: tuple[float, ...] = setting(
        (), "`plume`: the way it blows; -1,0 if unset.", lengths=(0, 2), low=-1e6, high=1e6
    )
    file: str | None = setting(None, "`samples`: a table of x, y, value, and perhaps time.")
    smoothing: float = setting(
        0.0, "`samples`: average them over squares of this side first, m.", low=0, high=1e6
    )
    height: float | None = setting(
        None, "`samples`: the layer to use where z differs, m; 0 if unset.", low=-1e8, high=1e8
    )

    def check(self) -> None:
        super().check()
        given = {key for keys in _KEYS.values() for key in keys if getattr(self, key)}
        if self.kind is None:
            fitting = (kind for kind, keys in _KEYS.items() if given and given <= set(keys))
            object.__setattr__(self, "kind", next(fitting, "gaussian"))
        allowed = _KEYS[str(self.kind)]
        if foreign := sorted(given - set(allowed)):
            raise InputError(f"a {self.kind} field takes {' and '.join(allowed)}, not {foreign[0]}")
        if self.kind == "samples" and not self.file:
            raise InputError("a samples field needs file")
        if self.wind and not any(self.wind):
            raise InputError("wind must not be zero; a source in still air is kind: gaussian")
        if self.kind == "diffusion" and any(any(source.velocity) for source in self.sources):
            raise InputError("the sources of a diffusion field cannot have a velocity")
        if len(self.sources) > MAX_SOURCES:
            raise InputError(f"sources may list at most {MAX_SOURCES}")


class Field(Protocol):
    """Positions are (..., 3), in metres; height is ignored. Time is in seconds."""

    constant: bool

    def value(self, positions: Floats, time: float) -> Floats:
        """The field, (...)."""

    def gradient(self, positions: Floats, time: float) -> Floats:
        """Its slope, (..., 2)."""

    def source(self, time: float) -> Floats | None:
        """The point to be found, (3,), if there is one."""


def make_field(
    settings: FieldSettings,
    descend: bool = False,
    floor: FloorPlan | None = None,
    datum: Datum | None = None,
) -> Field:
    """The source is the highest peak, or with `descend` the deepest hollow."""
    sign = -1.0 if descend else 1.0
    if settings.kind == "constant":
        return Ramp(settings.gradient or (1.0, 0.0))
    if settings.kind == "diffusion":
        if floor is None:
            raise InputError("a diffusion field needs map")
        sources = settings.sources or (Source(),)
        return Diffusion(floor, [Emitter(s.at, s.width, s.strength) for s in sources], sign)
    if settings.file:
        return Sampled(Path(settings.file), settings.smoothing, settings.height, datum, sign)
    return (Plumes if settings.kind == "plume" else Gaussians)(settings, sign)


class Ramp:
    constant = True

    def __init__(self, slope: tuple[float, ...]) -> None:
        self._slope = np.array(slope)

    def value(self, positions: Floats, time: float) -> Floats:
        return positions[..., :2] @ self._slope

    def gradient(self, positions: Floats, time: float) -> Floats:
        return np.zeros_like(positions[..., :2], dtype=float) + self._slope

    def source(self, time: float) -> Floats | None:
        return None


class Sources:
    """A sum of copies of one shape, which peaks at 1 at the origin."""

    constant = False

    def __init__(self, settings: FieldSettings, sign: float) -> None:
        sources = settings.sources or (Source(),)
        self._start = np.array([source.at for source in sources])
        self._velocity = np.array([source.velocity for source in sources])
        self._width = np.array([[source.width] for source in sources])
        self._strength = np.array([source.strength for source in sources])
        self._sign = sign
        self._peak: tuple[float, Floats | None] = (math.nan, None)

    def shape(self, offsets: Floats) -> tuple[Floats, Floats]:
        """The shape and the gradient of its logarithm, at offsets (..., 2) counted in widths."""
        raise NotImplementedError

    def value(self, positions: Floats, time: float) -> Floats:
        return self.shape(self._offsets(positions, time))[0] @ self._strength

    def gradient(self, positions: Floats, time: float) -> Floats:
        heights, slopes = self.shape(self._offsets(positions, time))
        return ((heights * self._strength)[..., None] * slopes / self._width).sum(axis=-2)

    def source(self, time: float) -> Floats | None:
        time = time if self._velocity.any() else 0.0
        if time != self._peak[0]:
            self._peak = (time, self._find_peak(time))
        return self._peak[1]

    def _offsets(self, positions: Floats, time: float) -> Floats:
        return (positions[..., None, :2] - self._start - time * self._velocity) / self._width

    def _find_peak(self, time: float) -> Floats | None:
        """Sources that overlap pull the peak away from any one of them."""
        places = self._start + time * self._velocity
        heights = self._sign * self.value(places, time)
        best = int(np.where(self._sign * self._strength > 0, heights, -np.inf).argmax())
        if self._sign * self._strength[best] <= 0:
            return None
        peak, width = places[best], self._width[best]
        if len(places) > 1:
            scale = -self._sign / abs(self._strength[best])
            peak = peak + width * (
                minimize(
                    lambda step: scale * self.value(places[best] + width * step, time),
                    np.zeros(2),
                    jac=lambda step: (
                        scale * width * self.gradient(places[best] + width * step, time)
                    ),
                ).x
            )
        return np.append(peak, 0.0)


class Gaussians(Sources):
    def shape(self, offsets: Floats) -> tuple[Floats, Floats]:
        return np.exp(-(offsets * offsets).sum(axis=-1) / 2), -offsets


class Plumes(Sources):
    """The far field of steady advection and diffusion, exp(x - r) / √r, with a rounded core."""

    _CREST = brentq(lambda x: 1 - x / math.hypot(x, 1) - x / (2 * (x * x + 1)), 0, 2)
    _HEIGHT = math.exp(_CREST - math.hypot(_CREST, 1)) / math.sqrt(math.hypot(_CREST, 1))

    def __init__(self, settings: FieldSettings, sign: float) -> None:
        super().__init__(settings, sign)
        wind = settings.wind or (-1.0, 0.0)
        self._downwind = np.array(wind) / math.hypot(*wind)

    def shape(self, offsets: Floats) -> tuple[Floats, Floats]:
        offsets = offsets + self._CREST * self._downwind
        radius = np.sqrt((offsets * offsets).sum(axis=-1) + 1)
        heights = np.exp(offsets @ self._downwind - radius) / (np.sqrt(radius) * self._HEIGHT)
        return heights, self._downwind - offsets * ((1 + 0.5 / radius) / radius)[..., None]
