"""A run of readings as a straight line plus filtered noise, for many sensors at once.

The noise is x' = ρx + e. No sensor is told ρ or the size of e, so each of `CORRELATIONS` is
fitted, and weighed by its restricted likelihood. Fitting a line keeps a drift from passing for
noise. The least squares need only a few sums, since for two series a and b their product is

    (1 − ρ)² Σ ab  +  ρ Σ Δa Δb  +  ρ(1 − ρ) (ab at the first reading + ab at the last)

Arrays are (sensors, correlations, ...).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.sensing import alarms
from coop_direction.sensing.records import LEAST_DEVIATION, Floats, squared, summed

CORRELATIONS = np.array([*(1 - 0.8 ** np.arange(16)), 0.98, 0.99, 0.997])
LONGEST_AVERAGE = 24
"""Readings in a moving average that can be recognised."""

RESOLUTION = 1e-6
"""Readings are trusted to this share of their length, which is about what the wire keeps."""

_LEAST_FREEDOM = 16  # for a run to speak for itself
_PRODUCT = np.array([(1 - CORRELATIONS) ** 2, CORRELATIONS, CORRELATIONS * (1 - CORRELATIONS)])
_SUMS, _STEPS, _ENDS = _PRODUCT
_STATIONARY = 1 - CORRELATIONS**2
# Beforehand, white noise is as likely as all filters together.
_FILTERS = 1 - CORRELATIONS[1:]
_LOG_PRIOR = np.log([1, *(_FILTERS / _FILTERS.sum())])

PAST = ("past_misfit", "past_volume", "past_freedom")
"""The fields that hold what earlier runs told of the noise."""

Indices = NDArray[np.intp]
Runs = NDArray[Any]
"""A structured array with the fields of `fields`."""


def fields(dimensions: int) -> dict[str, tuple[int, ...]]:
    """The sums are of each reading less the run's `first`, which keeps their precision."""
    return {
        "count": (),
        "first": (dimensions,),
        "last": (dimensions,),
        "total": (dimensions,),
        "moment": (dimensions,),  # each reading times its place in the run, from 0
        "squares": (),
        "step_squares": (),
        # The mean product of steps that are 0, 1, 2... apart, and how many it rests on:
        "step_products": (LONGEST_AVERAGE + 1,),
        "steps": (),
        # What earlier runs told of the noise:
        "past_misfit": CORRELATIONS.shape,
        "past_volume": CORRELATIONS.shape,
        "past_freedom": (),
    }


class Line(NamedTuple):
    """The best line. A precision is in units of 1/var(e). Misfits include the earlier runs'."""

    level: Floats
    level_precision: Floats
    slope: Floats
    slope_precision: Floats
    flat_misfit: Floats  # with no slope
    misfit: Floats
    volume: Floats  # the likelihood's log determinants
    objection: Floats  # the steps', in the same units
    freedom: Floats  # (sensors,)


class Summary(NamedTuple):
    """`drift` leads from the mean to the line's end. Variances are on each axis."""

    mean: Floats
    variance: Floats
    drift: Floats
    drift_variance: Floats
    freedom: Floats


def extend(runs: Runs, readings: Floats, kept: NDArray[np.bool_]) -> None:
    np.copyto(runs["first"], readings, where=(runs["count"] == 0)[:, None])
    newest = (readings - runs["first"]) * kept[:, None]
    runs["total"] += newest
    runs["moment"] += runs["count"][:, None] * newest
    runs["squares"] += squared(newest)
    runs["step_squares"] += kept * squared(newest - runs["last"])
    np.copyto(runs["last"], newest, where=kept[:, None])
    runs["count"] += kept


def shorten(run: Runs, latest: Floats, most_freedom: float) -> None:
    """Keep of one run only the readings `latest[1:]`, and of the rest their word on the noise."""
    kept, offsets = latest[1:], latest - run["first"]
    run["count"] -= len(kept)
    run["total"] -= offsets[1:].sum(axis=0)
    run["moment"] -= (run["count"] + np.arange(len(kept))) @ offsets[1:]
    run["squares"] -= squared(offsets[1:]).sum()
    run["step_squares"] -= squared(np.diff(offsets, axis=0)).sum()
    run["last"] = offsets[0]
    line = fit(run)
    fading = most_freedom / max(line.freedom[0], most_freedom)
    run["past_misfit"], run["past_volume"] = fading * line.misfit, fading * line.volume
    run["past_freedom"] = fading * line.freedom

    offsets = kept - kept[:1]
    run["count"], run["first"], run["last"] = len(kept), kept[:1].sum(0), offsets[-1:].sum(0)
    run["total"], run["moment"] = offsets.sum(axis=0), np.arange(len(kept)) @ offsets
    run["squares"] = squared(offsets).sum()
    run["step_squares"] = squared(np.diff(offsets, axis=0)).sum()


def fit(runs: Runs) -> Line:
    count, total, last = runs["count"][:, None], runs["total"], runs["last"]
    dimensions, middle = last.shape[-1], (count - 1) / 2
    level_precision = _SUMS * count + 2 * _ENDS
    level = _SUMS[:, None] * total[:, None] + _ENDS[:, None] * last[:, None]
    level /= level_precision[..., None]
    ends = _STEPS + _ENDS * middle
    slope_precision = _SUMS * (count * (count * count - 1) / 12) + 2 * middle * ends + (count == 1)
    slope = _SUMS[:, None] * (runs["moment"] - middle * total)[:, None]
    slope = (slope + ends[..., None] * last[:, None]) / slope_precision[..., None]

    flat = _SUMS * runs["squares"][:, None] + _STEPS * runs["step_squares"][:, None]
    flat += _ENDS * squared(last)[:, None] - level_precision * squared(level)
    floor = count * _least_variance(runs)[:, None]
    sloped = np.maximum(flat - slope_precision * squared(slope), floor)
    volume = dimensions * np.log(level_precision * slope_precision / _STATIONARY)
    # Any bend in the readings passes for correlation, but hardly shows in successive steps, whose
    # own correlation is (ρ − 1)/2. So they speak against any ρ above what they show.
    products = runs["step_products"]
    shown = np.maximum(1 + 2 * products[:, 1:2] / (products[:, :1] + LEAST_DEVIATION**2), 0)
    objection = dimensions * runs["steps"][:, None] * np.maximum(CORRELATIONS - shown, 0) ** 2 / 4
    return Line(
        level,
        level_precision,
        slope,
        slope_precision,
        np.maximum(flat, floor) + runs["past_misfit"],
        sloped + runs["past_misfit"],
        volume + runs["past_volume"],
        objection,
        dimensions * np.maximum(runs["count"] - 2, 0) + runs["past_freedom"],
    )


def calmer(runs: Runs, line: Line) -> NDArray[np.bool_]:
    """Whether a run has a noise of its own, which is less than that of the earlier runs."""
    both = (line.misfit, line.volume, line.freedom)
    past = tuple(runs[field] for field in PAST)
    own = tuple(whole - part for whole, part in zip(both, past, strict=True))
    ratio = _deviance(*both) - _deviance(*past) - _deviance(*own)
    less = own[0][:, 0] * past[2] < past[0][:, 0] * own[2]
    return less & (own[2] >= _LEAST_FREEDOM) & (ratio > alarms.chi_square(alarms.CALMER, 2))


def _deviance(misfit: Floats, volume: Floats, freedom: Floats) -> Floats:
    """Twice the negative log likelihood, with the size and correlation that suit it best."""
    freedom = np.maximum(freedom, 1)[:, None]
    return (freedom * np.log(np.maximum(misfit / freedom, LEAST_DEVIATION**2)) + volume).min(axis=1)


def summarize(runs: Runs, line: Line) -> Summary:
    count, freedom = runs["count"], np.maximum(line.freedom, 1)[:, None]
    belief = _LOG_PRIOR - (freedom * np.log(line.misfit) + line.volume + line.objection) / 2
    belief = np.exp(belief - belief.max(axis=1, keepdims=True))
    belief /= belief.sum(axis=1, keepdims=True)

    innovation = line.misfit / freedom
    logs = np.log(innovation / line.level_precision)
    typical = summed(belief * logs)
    doubt = summed(belief * (logs - typical[:, None]) ** 2) + 2 / freedom[:, 0]
    reach = (count - 1) / 2
    drift = reach[:, None] * (belief[:, None] @ line.slope)[:, 0]
    drift_variance = reach**2 * summed(belief * innovation / line.slope_precision)

    # Where the whole run is worth about one reading, the newest is as good, and does not lag.
    newest = summed(belief * (_STATIONARY / line.level_precision) ** 3)[:, None]
    mean = runs["first"] + (1 - newest) * runs["total"] / count[:, None] + newest * runs["last"]
    known, least = line.freedom > 0, _least_variance(runs)
    # Before there is any word on the noise, the readings might be nothing else.
    variance = np.where(known, np.exp(typical), squared(mean) + runs["step_squares"]) + least
    summary = Summary(
        mean,
        variance,
        (1 - newest) * known[:, None] * drift,
        np.where(known, drift_variance + least, variance),
        known * 2 / doubt,
    )
    return _averaged(runs, summary)


def _averaged(runs: Runs, summary: Summary) -> Summary:
    """Correct the fit behind a moving average of k readings, whose noise it would overstate.

    There, steps k apart have a correlation of −1/2 and others have none. The long-run variance
    is k² times half that of a step.
    """
    products, dimensions = runs["step_products"], summary.mean.shape[-1]
    freedom = np.maximum(runs["steps"], 1) * dimensions
    chance = alarms.normal(alarms.AVERAGED / LONGEST_AVERAGE) / np.sqrt(freedom)
    averaged = products[:, 2:].min(axis=1) < -np.maximum(chance, 1 / 4) * products[:, 0]
    averaged &= np.abs(products[:, 1]) < products[:, 0] / 4
    if not averaged.any():
        return summary
    length = 2 + products[:, 2:].argmin(axis=1)
    variance = length**2 * products[:, 0] / (2 * dimensions * np.maximum(runs["count"], length))
    return summary._replace(
        variance=np.where(averaged, variance, summary.variance),
        freedom=np.where(averaged, freedom / 2, summary.freedom),
    )


class Shapes:
    """Ways in which the latest readings may have left the level: by a step or along a ramp.

    `spans` says how many readings each one takes in.
    """

    def __init__(self, steps: Indices, ramps: Indices, recent: int) -> None:
        self.spans = np.concatenate([steps, ramps])
        ago = np.arange(recent)[:, None]
        shapes = np.hstack([ago < steps, np.maximum(ramps - ago, 0)]).astype(float)
        differences = np.diff(np.eye(recent), axis=0)
        # The three terms of a shape's product with the readings, with a constant and with itself.
        terms = np.array([shapes, differences.T @ differences @ shapes, (ago == 0) * shapes])
        self.with_readings = np.hstack(list(terms))
        self.with_constant = _PRODUCT.T @ terms.sum(axis=1)
        self.with_itself = _PRODUCT.T @ (terms * shapes).sum(axis=1)


def change_ratios(runs: Runs, line: Line, recent: Floats, shapes: Shapes) -> Floats:
    """Twice the log likelihood ratio of each shape to a constant, and last that of a slope.

    Each side has the correlation that suits it best. `recent` is newest first.
    """
    freedom = line.freedom[:, None]
    volume = recent.shape[-1] * np.log(line.level_precision / _STATIONARY)  # of the constant
    scale = np.exp((runs["past_volume"] + volume + line.objection) / np.maximum(freedom, 1))
    flat, sloped = line.flat_misfit * scale, line.misfit * scale
    # A change passes for correlation, so it is tried with the best fit's, with half, and with none.
    tried = sloped.argmin(axis=1)[:, None] * np.arange(3) // 2
    chosen = np.arange(len(tried))[:, None], tried

    terms = (recent - runs["first"][:, None]).swapaxes(1, 2) @ shapes.with_readings
    products = _PRODUCT.T[tried][:, None] @ terms.reshape(*terms.shape[:2], 3, -1)
    overlap = shapes.with_constant[tried]
    products -= overlap[:, None] * line.level[chosen].swapaxes(1, 2)[..., None]
    possible = shapes.spans < runs["count"][:, None, None]
    shared = possible * overlap**2 / line.level_precision[chosen][..., None]
    explained = possible * (products * products).sum(axis=1) / (shapes.with_itself[tried] - shared)
    shaped = (flat[chosen][..., None] - explained * scale[chosen][..., None]).min(axis=1)
    misfits = np.concatenate([shaped, sloped.min(axis=1, keepdims=True)], axis=1)
    return -freedom * np.log(np.maximum(misfits / flat.min(axis=1, keepdims=True), RESOLUTION**2))


def _least_variance(runs: Runs) -> Floats:
    return RESOLUTION**2 * (squared(runs["first"]) + squared(runs["last"])) + LEAST_DEVIATION**2
