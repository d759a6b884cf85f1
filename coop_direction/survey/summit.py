"""Where a map is highest, how sure that is, and where more samples would help most."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from coop_direction.survey.kriging import Map
from coop_direction.survey.samples import Finding, Floats

CERTAINTY = 0.95

_RELIEF = 5.0  # deviations by which some place must stand above another
_BEARINGS = np.exp(1j * np.linspace(0, math.tau, 12, endpoint=False))
_WIDENING = 1.4


class Summit(NamedTuple):
    """`finding` holds the tops of 95% of the map's draws.

    The map has `relief` if it differs from a flat one. The top is `enclosed` if samples lie all
    round it: otherwise it may be no more than the edge of the measured ground.
    `promise` is the expected improvement of each of `places` on the highest mean.
    """

    finding: Finding
    relief: bool
    enclosed: bool
    bias: float
    places: Floats
    promise: Floats

    @property
    def center(self) -> Floats:
        return np.array(self.finding[:2])


def rings(focus: Floats, least: float, most: float) -> Floats:
    """Places round a focus, which lie further apart the further out they are."""
    radii = np.geomspace(least, most, 1 + math.ceil(math.log(most / least, _WIDENING)))
    twists = np.exp(1j * math.pi / len(_BEARINGS) * np.arange(len(radii)))
    offsets = np.append(0, np.outer(radii * twists, _BEARINGS))
    return focus + np.column_stack([offsets.real, offsets.imag])


def summit(chart: Map, places: Floats, measured: Floats, scale: float) -> Summit:
    """The highest of `places`. `measured` is where the samples lie."""
    draws = chart.draws(places)
    mean = draws.mean(axis=1)
    chances = np.bincount(draws.argmax(axis=0), minlength=len(places)) / draws.shape[1]
    gaps = cdist(places, places)
    near = gaps < scale / 2
    mode = chances * near[(near @ chances).argmax()]
    center = mode @ places / mode.sum()
    np.fill_diagonal(gaps, np.inf)
    # A top between two places is drawn at one of them, and so may be off by half their gap.
    misses = np.hypot(np.hypot(*(places - center).T), gaps.min(axis=1) / 2)
    order = np.argsort(misses)
    radius = misses[order][np.searchsorted(chances[order].cumsum(), CERTAINTY)]
    covariance = np.cov(draws)
    doubts = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
    return Summit(
        Finding(float(center[0]), float(center[1]), float(radius)),
        bool(((mean - mean[:, None]) ** 2 > _RELIEF**2 * np.abs(doubts)).any()),
        _encloses(measured, center, scale / 20),
        0.0,
        places,
        np.maximum(draws - draws[mean.argmax()], 0).mean(axis=1),
    )


def _encloses(measured: Floats, center: Floats, margin: float) -> bool:
    ways = np.array([_BEARINGS.real, _BEARINGS.imag])
    return bool((((measured - center) @ ways).max(axis=0) > margin).all())
