"""Whether straight lines stay within a floor plan's free cells."""

import math

import numpy as np
from numpy.typing import NDArray

from coop_direction.motion.floor import FloorPlan
from coop_direction.sensing.sweep import Places

_POINTS = 500_000  # looked up at a time


def in_sight(floor: FloorPlan, starts: Places, ends: Places) -> NDArray[np.bool_]:
    """For each pair of places. A line that passes a wall's corner within a cell counts as cut."""
    clear = np.ones(len(starts), dtype=bool)
    if not len(starts):
        return clear
    rows, columns = floor.free.shape
    first, last = floor.to_grid(starts), floor.to_grid(ends)
    for spots in (first, last):
        clear &= (spots.imag >= 0) & (spots.imag < rows)
        clear &= (spots.real >= 0) & (spots.real < columns)
    inside = np.flatnonzero(clear)
    runs = last - first
    shares = np.linspace(0, 1, math.ceil(np.abs(runs[inside]).max(initial=0)) + 2)
    lines = max(_POINTS // len(shares), 1)
    for start in range(0, len(inside), lines):
        some = inside[start : start + lines]
        spots = first[some, None] + runs[some, None] * shares
        row = np.minimum(spots.imag.astype(np.intp), rows - 1)
        column = np.minimum(spots.real.astype(np.intp), columns - 1)
        # Both cells beside a diagonal move count, or a slanting wall one cell thick would leak.
        free = floor.free[row[:, 1:], column[:, :-1]] & floor.free[row[:, :-1], column[:, 1:]]
        clear[some] = (free & floor.free[row[:, 1:], column[:, 1:]]).all(axis=1)
    return clear
