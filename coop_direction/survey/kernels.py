"""Covariances of a field and of its gradient, from the Matérn family."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from coop_direction.survey.samples import Floats


class Kernel(NamedTuple):
    """`smoothness` is Matérn's ν: 0.5, 1.5, 2.5, or infinity for the squared exponential.

    The field has variance 1, and so has its gradient on each axis, counted per `length`.
    At ν = 0.5 it has no gradient. A gradient's rows are all the x's, then all the y's.
    """

    smoothness: float
    length: float

    def field_field(self, a: Floats, b: Floats) -> Floats:
        gap = cdist(a, b) / self.length
        if self.smoothness == math.inf:
            return np.exp(-gap * gap / 2)
        if self.smoothness == 2.5:
            gap *= math.sqrt(3)
            return (1 + gap + gap * gap / 3) * np.exp(-gap)
        return (1 + gap * (self.smoothness == 1.5)) * np.exp(-gap)

    def slope_field(self, a: Floats, b: Floats) -> Floats:
        x, y, first, _ = self._derivatives(a, b)
        return np.vstack([x * first, y * first])

    def slope_slope(self, a: Floats) -> Floats:
        x, y, first, second = self._derivatives(a, a)
        across = -x * y * second
        return np.block([[first - x * x * second, across], [across, first - y * y * second]])

    def _derivatives(self, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The offsets in lengths, then g = −k′(r)/r and −g′(r)/r."""
        x, y = ((b[:, axis] - a[:, axis, None]) / self.length for axis in range(2))
        gap = np.sqrt(x * x + y * y)
        if self.smoothness == math.inf:
            fading = np.exp(-gap * gap / 2)
            return x, y, fading, fading
        if self.smoothness == 2.5:
            fading = np.exp(-math.sqrt(3) * gap)
            return x, y, (1 + math.sqrt(3) * gap) * fading, 3 * fading
        fading = np.exp(-gap)
        return x, y, fading, fading / (gap + 1e-12)
