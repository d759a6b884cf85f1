"""How a turbulent field is shown: its mean over a run, and some of its puffs at each time."""

import math

import numpy as np
from numpy.typing import NDArray

from coop_direction.world.frames import Floats
from coop_direction.world.puffs import Puffs

FULL_SCALE = 2**16 - 1

_MOMENTS = 80  # that a mean is taken over
_SHOWN = 120  # puffs at a time, at most


def mean_values(puffs: Puffs, grid: Floats, duration: float) -> Floats:
    return np.mean([puffs.value(grid, time) for time in np.linspace(0, duration, _MOMENTS)], axis=0)


def shades(puffs: Puffs, values: Floats) -> Floats:
    """Gas thins a hundredfold across a hall, so a linear scale would show only its source."""
    return np.cbrt(values - puffs.background)


def some_puffs(puffs: Puffs, time: float, box: tuple[float, ...]) -> NDArray[np.uint16]:
    """Rows of x, y and standard deviation, where `FULL_SCALE` is the box's longer side.

    Places count from its lower left corner. The choice goes by a puff's number, so that the same
    ones are seen to move.
    """
    left, bottom, right, top = box
    cloud = puffs.cloud(time)
    x, y = cloud.places.real - left, cloud.places.imag - bottom
    chosen = (x >= 0) & (x <= right - left) & (y >= 0) & (y <= top - bottom)
    chosen &= cloud.numbers % math.ceil(puffs.capacity / _SHOWN) == 0
    rows = np.column_stack([x, y, np.sqrt(cloud.variances)])[chosen]
    shares = np.minimum(rows / max(right - left, top - bottom), 1)
    return (FULL_SCALE * shares).round().astype(np.uint16)
