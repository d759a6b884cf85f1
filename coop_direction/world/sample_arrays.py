"""Samples from a program's own arrays."""

from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.world.coordinates import MAX_COORDINATE
from coop_direction.world.frames import Floats
from coop_direction.world.sample_log import SCALAR, SampleLog, gradient_columns
from coop_direction.world.sample_table import MAX_VALUE


def log_of_arrays(places: Any, values: Any, ids: Any = None, times: Any = None) -> SampleLog:
    """NaN is unknown. As in a table, ids among which none comes twice name no sensor."""
    places = _numbers("places", places, MAX_COORDINATE)
    if places.ndim != 2 or places.shape[1] not in (2, 3):
        raise InputError(f"places must have the shape (n, 2), not {places.shape}")
    count = len(places)
    values = _numbers("values", values, MAX_VALUE)
    if values.shape not in ((count,), (count, 1), (count, 2)):
        raise InputError(
            f"values must have the shape ({count},) or ({count}, 2), not {values.shape}"
        )
    times = np.full(count, np.nan) if times is None else _numbers("times", times, MAX_VALUE)
    labels = np.full(count, "") if ids is None else np.asarray(ids).astype(str)
    for name, column in (("ids", labels), ("times", times)):
        if column.shape != (count,):
            raise InputError(f"{name} must have the shape ({count},), not {column.shape}")
    names, sensors = np.unique(labels, return_inverse=True)
    if len(names) == count:
        names, sensors = np.array([""]), 0 * sensors
    rows = np.column_stack([sensors, times, places[:, :2], np.zeros(count), values])
    columns = gradient_columns(2) if values.shape[1:] == (2,) else SCALAR
    return SampleLog(tuple(names.tolist()), columns, rows)


def _numbers(name: str, given: Any, limit: float) -> Floats:
    try:
        numbers = np.asarray(given, float)
    except (ValueError, TypeError):
        raise InputError(f"{name} must be an array of numbers") from None
    if (np.abs(numbers) > limit).any():
        raise InputError(f"{name} must be within ±{limit:g}")
    return numbers
