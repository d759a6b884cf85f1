"""A map of the field as it is now: a Gaussian process, fitted to pooled samples.

    cell = the field, or its gradient + its sensor's own error + noise

Nobody tells a swarm how smooth its field is, how noisy its sensors are or whether the source
moves. The marginal likelihood chooses among the models of `Model`, and the map is the mixture of
the likeliest few. The amplitude is profiled out, so nothing here has the field's units.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from coop_direction.survey.cells import Cells
from coop_direction.survey.kernels import Kernel
from coop_direction.survey.samples import Floats

DRAWS = 400

_SMOOTHNESSES = (math.inf, 2.5, 1.5, 0.5)
_LENGTHS = 2.0 ** np.arange(-3, 5)  # scales
_NO_FIELD = -1  # as a length
_LIFETIMES = (math.inf, *3.0 ** np.arange(3, -5, -1))  # spans of the samples' times
_OWN_ERRORS = (0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # amplitudes
_NOISE_MEMORIES = (0.0, 0.5, 1.5, 5.0)  # moments
_NUGGETS = (0.0, 0.1, 1.0, 10.0)  # variances of the noise of a usual cell
_DISTORTIONS = (0.0, 0.01, 0.03, 0.1, 0.3)  # amplitudes
_FADES = (0.0, 0.1, 0.25, 0.5, 0.8, 1.2, 1.7, 2.3, 3.0, 4.0)  # e-foldings in the span
_LAGS = (0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)  # amplitudes
_TABLES = (
    _SMOOTHNESSES,
    _LENGTHS,
    _LIFETIMES,
    _OWN_ERRORS,
    _NOISE_MEMORIES,
    _NUGGETS,
    _DISTORTIONS,
    _LAGS,
    _FADES,
)
_NOISES = 2.0 ** np.arange(-13, 7)  # amplitudes
_KNEES = np.array([10.0, 0.3, 0.05])  # shares of the largest value
_OCCAM = 2.0  # log odds against each complication of the plainest model
# Log odds for each step to a rougher kernel. Scalars are sharp round a point source, while a field
# whose gradient can be read is smooth.
_CUSP = {1: 1.0, 2: -1.0}
_UNEVEN_LAG = 0.1  # of the variance of a lag's error: what its first-order term misses
_OFFSET, _NOISY_OFFSET = 3.0, 10.0  # A scalar's offset has this many variances of field and noise.
_MIXED = 3  # models
_JITTER = 1e-10


class Model(NamedTuple):
    """Indices into the tables above.

    The field changes its shape over a `lifetime`, and a gradient may `fade` as a whole. A sensor's
    `own_error` is a gradient's bias, or the drift of a scalar's offset. Filtered noise has a
    `memory`. A `nugget`, such as a radio's fading, is an error that standing still does not average
    away. Each sensor sees the field with a `distortion` of its own, as from its gain or its robot's
    position. One whose `lag` is not the stated one errs in proportion to its rate of change.
    """

    smoothness: int
    length: int
    lifetime: int = 0
    own_error: int = 0
    memory: int = 0
    nugget: int = 0
    distortion: int = 0
    lag: int = 0
    fade: int = 0


class _Fit(NamedTuple):
    """Values above the `knee` were compressed, which makes a sharp peak look like a hill."""

    evidence: float
    model: Model
    noise: int
    knee: int
    factor: Floats  # Cholesky's, of the cells' covariance
    white: Floats  # the values, whitened by it


class Map:
    """`evidence` is the log of the odds that there is a field at all."""

    def __init__(self, cells: Cells, scale: float, moment: float) -> None:
        self.cells, self._scale, self._moment = cells, scale, moment
        mean = cells.mean
        self._axes = axes = mean.value.shape[1]
        size = np.hypot.reduce(np.abs(mean.value), axis=1)[:, None]
        self._largest = max(float(size.max()), 1e-300)
        share = size / self._largest + 1e-12
        bent = np.arcsinh(share / _KNEES)
        values = mean.value.T[..., None] / self._largest * (bent / share)
        self._values = np.asfortranarray(values.reshape(-1, len(_KNEES)))
        stretch = -np.log(_KNEES**2 + share**2) / 2 + (axes - 1) * np.log(bent / share)
        self._log_jacobian = stretch.sum(axis=0) - _OCCAM * (np.arange(len(_KNEES)) > 0)
        self._same = cells.shares @ cells.shares.T
        self._apart = np.abs(mean.time - mean.time[:, None])
        self._span = max(float(self._apart.max()), moment)
        self._deviations = np.sqrt(np.median(mean.weight) / mean.weight)
        self._spatial = functools.cache(self._spatial_covariance)
        self._noisy = functools.cache(self._noise_covariance)
        self._rate = cells.rate.copy()  # until the knee is known, and compresses it too
        self._fits = self._likeliest()
        del self._spatial, self._noisy  # They refer back to this map, and would keep it alive.

    @property
    def length(self) -> float:
        """Over which the field changes, m."""
        return self._kernel(self._fits[0].model).length

    @property
    def strength(self) -> float:
        """What is left of the field since the oldest sample, as a share."""
        return math.exp(-_FADES[self._fits[0].model.fade])

    @property
    def roughness(self) -> float:
        """The share of the map's relief that a usual cell's error amounts to."""
        best = self._fits[0]
        error = _NOISES[best.noise] * math.sqrt(np.mean(best.white**2))
        values = self._values[:, best.knee]
        return (self._axes == 1) * float(
            error * math.sqrt(_NUGGETS[best.model.nugget]) / (np.ptp(values) + 1e-300)
        )

    def heights(self, places: Floats) -> tuple[Floats, Floats]:
        """The likeliest model's mean and deviation, in the values' units, or for gradients
        in their units times metres."""
        best = self._fits[0]
        amplitude, cross = math.sqrt(np.mean(best.white**2)), self._explained(best, places)
        level = 0.0
        if self._axes == 1:  # The map is what the average sensor would show, offset and all.
            level = (_OFFSET + _NOISY_OFFSET * _NOISES[best.noise] ** 2) / self.cells.shares.shape[
                1
            ]
            ones = np.ones((len(cross), 1))
            cross = cross + level * lapack.dtrtrs(best.factor, ones, lower=True)[0]
        mean = cross.T @ best.white
        deviation = amplitude * np.sqrt(np.maximum(1 + level - (cross * cross).sum(axis=0), 0))
        unit = self._largest * _KNEES[best.knee]
        if self._axes == 2:
            unit *= self._kernel(best.model).length
            return unit * mean, unit * deviation
        return self.cells.zero + unit * np.sinh(mean), unit * np.cosh(mean) * deviation

    def draws(self, places: Floats) -> Floats:
        """(places, DRAWS): whole maps, each as likely as the next, up to a level and a unit."""
        odds = np.exp([(fit.evidence - self._fits[0].evidence) / 2 for fit in self._fits])
        ends = np.round(DRAWS * odds.cumsum() / odds.sum()).astype(int)
        normals, drawn = _normals(len(places)), []
        for fit, (first, last) in zip(self._fits, itertools.pairwise([0, *ends]), strict=True):
            if first < last:
                cross = self._explained(fit, places)
                left = self._kernel(fit.model).field_field(places, places) - cross.T @ cross
                factor, order, rank, _ = lapack.dpstrf(left, lower=True)
                spread = np.tril(factor[:, :rank])[np.argsort(order)] @ normals[:rank, first:last]
                mean = cross.T @ fit.white
                maps = mean[:, None] + math.sqrt(np.mean(fit.white**2)) * spread
                drawn.append(maps * (self._unit(fit) / self._unit(self._fits[0])))
        return np.hstack(drawn)

    def _unit(self, fit: _Fit) -> float:
        """Makes the models' heights comparable."""
        length = self._kernel(fit.model).length if self._axes == 2 else 1.0
        return length / math.asinh(1 / _KNEES[fit.knee])

    def _explained(self, fit: _Fit, places: Floats) -> Floats:
        kernel, mean = self._kernel(fit.model), self.cells.mean
        covariance = kernel.slope_field if self._axes == 2 else kernel.field_field
        lasting = np.tile(
            self._lasting(fit.model, -mean.time) * self._strength(fit.model), self._axes
        )
        cross = covariance(mean.place, places) * lasting[:, None]
        return lapack.dtrtrs(fit.factor, cross, lower=True)[0]

    def _likeliest(self) -> list[_Fit]:
        """Climbs from a middling length of each smoothness, one index at a time."""
        fits: dict[Model, _Fit] = {}

        def climb(best: _Fit, fields: Sequence[str]) -> _Fit:
            for field in itertools.chain(fields, fields):
                while True:
                    start = best
                    for model in self._neighbors(start.model, field):
                        if model not in fits:
                            fits[model] = self._best_noise(model, start.noise)
                        best = max(best, fits[model], key=_evidence)
                    if best is start:
                        break
            return best

        noise, bests = len(_NOISES) // 2, []
        for smoothness in range(len(_SMOOTHNESSES) - (self._axes == 2)):
            model = Model(smoothness, len(_LENGTHS) // 2)
            fits[model] = self._best_noise(model, noise)
            bests.append(climb(fits[model], ("length",)))
            noise = bests[-1].noise
        best = max(bests, key=_evidence)
        self._rate /= np.cosh(np.hypot.reduce(self._values[:, best.knee].reshape(self._axes, -1)))
        self._rate /= np.abs(self._rate).max() + 1e-300
        best = climb(best, Model._fields[::-1])
        # The rivals that a field has to beat: all is noise, or the sensors' drift or bias too.
        rivals = []
        for own_error in (0, len(_OWN_ERRORS) - 1):
            model = Model(best.model.smoothness, _NO_FIELD, own_error=own_error)
            fits[model] = self._best_noise(model, len(_NOISES) - 6)
            rivals.append(climb(fits[model], ("memory", "nugget", "lag")))
        self.evidence = best.evidence - max(map(_evidence, rivals))
        fields = [fit for fit in fits.values() if fit.model.length != _NO_FIELD]
        return sorted(fields, key=_evidence, reverse=True)[:_MIXED]

    def _neighbors(self, model: Model, field: str) -> Iterator[Model]:
        """A slight complication may show nothing where a strong one does, so 0 leaps."""
        timed, scalar = self._apart.any(), self._axes == 1
        # A scalar that fades also lowers its level by an unknown amount, which passes for a slope.
        needs = {"lifetime": timed, "memory": timed, "lag": scalar, "fade": timed and not scalar}
        column = Model._fields.index(field)
        index, count = model[column], len(_TABLES[column]) - (field == "smoothness" and not scalar)
        leaps = field in Model._field_defaults and index == 0
        for other in range(2, count, 3) if leaps else (index - 1, index + 1):
            if needs.get(field, True) and 0 <= other < count:
                yield model._replace(**{field: other})

    def _best_noise(self, model: Model, start: int) -> _Fit:
        signal = self._signal_covariance(model)
        best = self._fit(model, signal, start)
        for step in (1, -1):
            while 0 <= best.noise + step < len(_NOISES):
                other = self._fit(model, signal, best.noise + step)
                if other.evidence <= best.evidence > -math.inf:
                    break
                best = other
            if best.noise != start:
                break
        return best

    def _fit(self, model: Model, signal: Floats, noise: int) -> _Fit:
        covariance = signal + _NOISES[noise] ** 2 * self._noisy(model.memory, model.nugget)
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:  # Rounding, under a very smooth kernel with hardly any noise.
            return _Fit(-math.inf, model, noise, 0, factor, self._values[:, 0])
        white = lapack.dtrtrs(factor, self._values, lower=True)[0]
        misfit = len(white) / 2 * np.log((white * white).sum(axis=0) + 1e-300)
        evidence = self._log_jacobian - np.log(factor.diagonal()).sum() - misfit
        knee = int(evidence.argmax())
        penalty = _OCCAM * np.count_nonzero(model[2:]) - _CUSP[self._axes] * model.smoothness
        return _Fit(evidence[knee] - penalty, model, noise, knee, factor, white[:, knee])

    def _kernel(self, model: Model) -> Kernel:
        return Kernel(_SMOOTHNESSES[model.smoothness], _LENGTHS[model.length] * self._scale)

    def _lasting(self, model: Model, apart: Floats) -> Floats:
        gap = apart / (_LIFETIMES[model.lifetime] * self._span)
        return (1 + gap) * np.exp(-gap)

    def _strength(self, model: Model) -> Floats:
        """The field's at each cell's time, as a multiple of its present one."""
        return np.exp(-_FADES[model.fade] * self.cells.mean.time / self._span)

    def _on_each_axis(self, matrix: Floats) -> Floats:
        count = len(matrix)
        whole = np.zeros((self._axes * count,) * 2)
        whole[:count, :count] = whole[-count:, -count:] = matrix
        return whole

    def _spatial_covariance(self, kernel: Kernel) -> Floats:
        """A cell's mean differs from the value at its mean place by the field's curvature."""
        place = self.cells.mean.place
        if self._axes == 2:
            covariance = kernel.slope_slope(place)
        else:
            covariance = kernel.field_field(place, place)
        bend = np.minimum(self.cells.spread / kernel.length**2, 1) ** 2 / 4
        return covariance + np.diag(np.tile(bend, self._axes) + _JITTER)

    def _signal_covariance(self, model: Model) -> Floats:
        covariance = self._spatial(self._kernel(model)) * (model.length != _NO_FIELD)
        if model.distortion:
            alike = 1 + _DISTORTIONS[model.distortion] ** 2 * self._same
            covariance = covariance * np.tile(alike, (self._axes, self._axes))
        if model.lifetime:
            lasting = self._lasting(model, self._apart)
            covariance = covariance * np.tile(lasting, (self._axes, self._axes))
        if model.fade:
            strength = np.tile(self._strength(model), self._axes)
            covariance = covariance * np.outer(strength, strength)
        if self._axes == 1 and model.length != _NO_FIELD:
            covariance = covariance + _OFFSET * self._same
        if model.lag:
            alike = self._same + _UNEVEN_LAG * np.eye(len(self._same))
            lags = _LAGS[model.lag] ** 2 * alike * np.outer(self._rate, self._rate)
            covariance = covariance + lags
        if model.own_error:
            kept = np.exp(-self._apart / self._span) if self._axes == 1 else 1.0
            own = _OWN_ERRORS[model.own_error] ** 2 * self._same * kept
            covariance = covariance + self._on_each_axis(own)
        return covariance

    def _noise_covariance(self, memory: int, nugget: int) -> Floats:
        alike = np.eye(len(self._same))
        if memory:
            filtered = np.exp(-self._apart / (_NOISE_MEMORIES[memory] * self._moment))
            purity = np.sqrt(self._same.diagonal())
            alike = 0.1 * alike + 0.9 * self._same * filtered / np.outer(purity, purity)
        covariance = alike * np.outer(self._deviations, self._deviations)
        covariance += _NUGGETS[nugget] * np.eye(len(alike))
        if self._axes == 1:
            covariance += _NOISY_OFFSET * self._same
        return self._on_each_axis(covariance)


def _evidence(fit: _Fit) -> float:
    return fit.evidence


@functools.lru_cache(maxsize=1)
def _all_normals() -> Floats:
    return np.random.default_rng(0).standard_normal((512, DRAWS))


def _normals(count: int) -> Floats:
    """The same ones every time, so that the same samples give the same answer."""
    return _all_normals()[:count]
