"""The models among which a map is chosen, and the covariance that each gives to the cells.

    cell = the field, or its gradient + its sensors' own errors + noise

Covariances are in units of the field's own variance, its amplitude squared.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coop_direction.survey.cells import Cells
from coop_direction.survey.kernels import Kernel
from coop_direction.survey.samples import Floats

LADDERS: dict[str, tuple[float, ...]] = {
    "smoothness": (math.inf, 2.5, 1.5, 0.5),
    "length": tuple(2.0 ** np.arange(-3, 5)),  # scales
    "lifetime": (math.inf, *3.0 ** np.arange(3, -5, -1)),  # spans of the samples' times
    "own_error": (0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0),  # amplitudes
    "memory": (0.0, 0.5, 1.5, 5.0),  # moments
    "nugget": (0.0, 0.1, 1.0, 10.0),  # variances of the noise of a usual cell
    "distortion": (0.0, 0.01, 0.03, 0.1, 0.3),  # amplitudes
    "lag": (0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0),  # amplitudes
    "fade": (0.0, 0.1, 0.25, 0.5, 0.8, 1.2, 1.7, 2.3, 3.0, 4.0),  # e-foldings in the span
}
NO_FIELD = -1
"""As a `length`, this leaves only the sensors' errors."""

OFFSET, NOISY_OFFSET = 3.0, 10.0
"""A scalar's offset has this many variances of the field, and of the noise."""

_UNEVEN_LAG = 0.1  # of the variance of a lag's error: what its first-order term misses
_JITTER = 1e-10


class Model(NamedTuple):
    """A rung of each ladder.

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

    def value(self, field: str) -> float:
        return LADDERS[field][getattr(self, field)]


class Prior:
    """`rate` is each cell's rate of change, as a share of the largest."""

    def __init__(self, cells: Cells, scale: float, moment: float) -> None:
        self.cells, self._scale, self._moment = cells, scale, moment
        mean = cells.mean
        self.axes = mean.value.shape[1]
        self.rate = cells.rate
        self._same = cells.shares @ cells.shares.T
        self._apart = np.abs(mean.time - mean.time[:, None])
        self._span = max(float(self._apart.max()), moment)
        self._deviations = np.sqrt(np.median(mean.weight) / mean.weight)
        self._spatial: dict[Kernel, Floats] = {}
        self._noises: dict[tuple[int, int], Floats] = {}

    def rungs(self, field: str) -> int:
        """A field of the roughest kind has no gradient."""
        return len(LADDERS[field]) - (field == "smoothness" and self.axes == 2)

    def neighbors(self, model: Model, field: str) -> Iterator[Model]:
        """A slight complication may show nothing where a strong one does, so rung 0 leaps."""
        timed, scalar = self._apart.any(), self.axes == 1
        # A scalar that fades also lowers its level by an unknown amount, which passes for a slope.
        in_time = {"lifetime": True, "memory": True, "lag": scalar, "fade": not scalar}
        rung, count = getattr(model, field), self.rungs(field)
        leaps = field in Model._field_defaults and rung == 0
        for other in range(2, count, 3) if leaps else (rung - 1, rung + 1):
            if (field not in in_time or (timed and in_time[field])) and 0 <= other < count:
                yield model._replace(**{field: other})

    def kernel(self, model: Model) -> Kernel:
        return Kernel(model.value("smoothness"), model.value("length") * self._scale)

    def with_field(self, model: Model, places: Floats) -> Floats:
        """The covariance of the cells with the field at these places, as it is now."""
        kernel, mean = self.kernel(model), self.cells.mean
        covariance = kernel.slope_field if self.axes == 2 else kernel.field_field
        lasting = np.tile(self._lasting(model, -mean.time) * self._strength(model), self.axes)
        return covariance(mean.place, places) * lasting[:, None]

    def signal(self, model: Model) -> Floats:
        """The cells' covariance, but for their noise."""
        blocks, has_field = (self.axes, self.axes), model.length != NO_FIELD
        covariance = self._in_space(self.kernel(model)) * has_field
        if model.distortion:
            covariance *= np.tile(1 + model.value("distortion") ** 2 * self._same, blocks)
        if model.lifetime:
            covariance *= np.tile(self._lasting(model, self._apart), blocks)
        if model.fade:
            strength = np.tile(self._strength(model), self.axes)
            covariance *= np.outer(strength, strength)
        if self.axes == 1 and has_field:
            covariance += OFFSET * self._same
        if model.lag:
            alike = self._same + _UNEVEN_LAG * np.eye(len(self._same))
            covariance += model.value("lag") ** 2 * alike * np.outer(self.rate, self.rate)
        if model.own_error:
            kept = np.exp(-self._apart / self._span) if self.axes == 1 else 1.0
            covariance += self._on_each_axis(model.value("own_error") ** 2 * self._same * kept)
        return covariance

    def noise(self, model: Model) -> Floats:
        """In variances of the noise of a usual cell."""
        if (key := (model.memory, model.nugget)) not in self._noises:
            alike = np.eye(len(self._same))
            if model.memory:
                filtered = np.exp(-self._apart / (model.value("memory") * self._moment))
                purity = np.sqrt(self._same.diagonal())
                alike = 0.1 * alike + 0.9 * self._same * filtered / np.outer(purity, purity)
            covariance = alike * np.outer(self._deviations, self._deviations)
            covariance += model.value("nugget") * np.eye(len(alike))
            if self.axes == 1:
                covariance += NOISY_OFFSET * self._same
            self._noises[key] = self._on_each_axis(covariance)
        return self._noises[key]

    def _in_space(self, kernel: Kernel) -> Floats:
        """A cell's mean differs from the value at its mean place by the field's curvature."""
        if kernel not in self._spatial:
            place = self.cells.mean.place
            whole = (
                kernel.slope_slope(place) if self.axes == 2 else kernel.field_field(place, place)
            )
            bend = np.minimum(self.cells.spread / kernel.length**2, 1) ** 2 / 4
            self._spatial[kernel] = whole + np.diag(np.tile(bend, self.axes) + _JITTER)
        return self._spatial[kernel]

    def _lasting(self, model: Model, apart: Floats) -> Floats:
        gap = apart / (model.value("lifetime") * self._span)
        return (1 + gap) * np.exp(-gap)

    def _strength(self, model: Model) -> Floats:
        """The field's at each cell's time, as a multiple of its present one."""
        return np.exp(-model.value("fade") * self.cells.mean.time / self._span)

    def _on_each_axis(self, matrix: Floats) -> Floats:
        count = len(matrix)
        whole = np.zeros((self.axes * count,) * 2)
        whole[:count, :count] = whole[-count:, -count:] = matrix
        return whole
