"""How a moving sensor's readings depend on its place, for many sensors at once.

A mean of readings tells the gradient where they were taken, not where the sensor is now. A robot
that drives until that mean is zero ends as far beyond a peak as it began before it. Near a round
peak, reading = curvature × (place − peak), so one number brings the mean up to date.

It is fitted by least squares to the readings of about the last radius of the way. Only movement
makes them fade, so a sensor that stands keeps what it learned on its way there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coop_direction.sensing.records import Floats, Mask, squared, summed

Fits = NDArray[Any]
"""A structured array with the fields of `fields`."""

_LEAST_EXTENT = 1e-12  # m²
_BEND = 0.4  # of the curvature. On a plain the slope dies away, where a line would turn round.


def fields(dimensions: int) -> dict[str, tuple[int, ...]]:
    """The moments are sums of products, of offsets from the two means."""
    return {
        "way_count": (),
        "way_end": (3,),
        "way_middle": (3,),
        "way_mean": (dimensions,),
        "way_moments": (3,),  # place by place, place by reading, reading by reading
    }


def extend(fits: Fits, readings: Floats, places: Floats, kept: Mask, radius: float) -> None:
    """Welford's update, with weights that fade."""
    fading = np.exp(-np.sqrt(squared(places - fits["way_end"])) / radius)
    count = fading * fits["way_count"] + kept
    share = kept / np.maximum(count, 1)
    moved, changed = places - fits["way_middle"], readings - fits["way_mean"]
    offsets = _as_vectors(moved, readings)
    products = np.stack([squared(offsets), summed(offsets * changed), squared(changed)], axis=1)
    fits["way_moments"] *= fading[:, None]
    fits["way_moments"] += (kept - share)[:, None] * products
    fits["way_middle"] += share[:, None] * moved
    fits["way_mean"] += share[:, None] * changed
    fits["way_count"], fits["way_end"] = count, places


def change(fits: Fits, moves: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """What these moves add to a reading, and its variance. `noise` is one reading's variance."""
    extent, product, scatter = fits["way_moments"].T
    curvature = product / (extent + _LEAST_EXTENT)
    offsets = _as_vectors(moves, fits["way_mean"])
    freedom = offsets.shape[-1] * np.maximum(fits["way_count"] - 1, 1)
    misfit = np.maximum((scatter - curvature * product) / freedom, noise)
    doubt = misfit / (extent + _LEAST_EXTENT) + (_BEND * curvature) ** 2
    return curvature[:, None] * offsets, doubt * squared(offsets)


def _as_vectors(offsets: Floats, like: Floats) -> Floats:
    return offsets @ np.eye(3, like.shape[-1])
