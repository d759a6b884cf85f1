"""A floor plan: which cells of a grid are free, and where the walls round them run.

Places in the plane are complex numbers, x + iy in the world frame. Unknown cells and everything
beyond the grid count as wall. Outlines are worked out only near the places asked about, so a huge
plan costs no more to use than a small one.
"""

import cmath
import functools
import math

import numpy as np
from numpy.typing import NDArray

from coop_direction.sensing.sweep import Places

FREE, OCCUPIED, UNKNOWN = 0, 100, -1

_REMEMBERED = 512  # neighbourhoods, shared by all the robots of a process


class FloorPlan:
    """`cells` are as in a nav_msgs/OccupancyGrid, by row and column, with row 0 at the bottom.

    `origin` is x, y and yaw of the lower left corner. Values from 1 to 99 are passable, as they
    are in Nav2's costmap.
    """

    def __init__(
        self,
        cells: NDArray[np.int8],
        resolution: float,
        origin: tuple[float, float, float] = (0.0, 0.0, 0.0),
    ) -> None:
        self.cells, self.resolution, self.origin = cells, resolution, origin
        self.free = (cells >= FREE) & (cells < OCCUPIED)
        self._corner = complex(*origin[:2])
        self._step = cmath.rect(resolution, origin[2])
        self._edges_round = functools.lru_cache(_REMEMBERED)(self._find_edges)
        self._points_round = functools.lru_cache(_REMEMBERED)(self._find_points)

    def __reduce__(self) -> tuple:
        return FloorPlan, (self.cells, self.resolution, self.origin)

    def to_grid(self, places: Places) -> Places:
        """Column + i row, counted in cells from the corner."""
        return (places - self._corner) / self._step

    def to_world(self, spots: Places) -> Places:
        return self._corner + spots * self._step

    def is_free(self, x: float, y: float) -> bool:
        spot = (complex(x, y) - self._corner) / self._step
        rows, columns = self.free.shape
        inside = 0 <= spot.imag < rows and 0 <= spot.real < columns
        return inside and bool(self.free[int(spot.imag), int(spot.real)])

    def clearance(self, x: float, y: float, reach: float) -> float:
        """The distance to the nearest wall, or `reach` if that is less. Zero within a wall."""
        if not self.is_free(x, y):
            return 0.0
        edges = self.edges_near(complex(x, y), reach)
        if not len(edges):
            return reach
        return min(reach, float(distances_to_line(complex(x, y), edges[:, 0], edges[:, 1]).min()))

    def share_on_walls(self, places: Places, tolerance: float) -> float:
        """How many of the places have the face of a wall within `tolerance` along a grid axis."""
        reach = max(tolerance / self.resolution, 1.5)
        steps = np.linspace(-reach, reach, min(2 * math.ceil(reach) + 1, 17))
        spots = self.to_grid(places)[:, None] + np.concatenate([steps, 1j * steps])
        rows, columns = self.free.shape
        inside = (
            (spots.imag >= 0) & (spots.imag < rows) & (spots.real >= 0) & (spots.real < columns)
        )
        spots[~inside] = 0
        free = inside & self.free[spots.imag.astype(np.intp), spots.real.astype(np.intp)]
        return float((free.any(axis=1) & ~free.all(axis=1)).mean())

    def edges(self) -> Places:
        """(n, 2): the start and end of each straight piece of wall. Its free side is the left."""
        rows, columns = self.free.shape
        return self._edges_in(-1, rows + 1, -1, columns + 1)

    def edges_near(self, place: complex, reach: float) -> Places:
        """The edges within `reach`, and some more."""
        return self._edges_round(_snapped(place, reach), reach)

    def points_near(self, place: complex, reach: float, spacing: float) -> Places:
        """Points at most `spacing` apart along the edges within `reach`, and some more."""
        return self._points_round(_snapped(place, reach), reach, spacing)

    def _find_edges(self, center: complex, reach: float) -> Places:
        spot = (center - self._corner) / self._step
        half = (reach + _pitch(reach)) / self.resolution + 2
        rows, columns = self.free.shape
        bottom, top = (int(min(max(spot.imag + side, -1), rows + 1)) for side in (-half, half))
        left, right = (int(min(max(spot.real + side, -1), columns + 1)) for side in (-half, half))
        return self._edges_in(bottom, top, left, right)

    def _find_points(self, center: complex, reach: float, spacing: float) -> Places:
        starts, ends = self._edges_round(center, reach).T
        counts = np.ceil(np.abs(ends - starts) / spacing - 1e-6).astype(np.intp)
        edge, rank = spread(counts)
        return starts[edge] + ((ends - starts) / counts)[edge] * rank

    def _edges_in(self, bottom: int, top: int, left: int, right: int) -> Places:
        """Between the cells of a window, which may overhang the grid by one cell."""
        window = np.zeros((top - bottom, right - left), np.int8)
        known = self.free[max(bottom, 0) : max(top, 0), max(left, 0) : max(right, 0)]
        row, column = int(bottom < 0), int(left < 0)
        window[row : row + known.shape[0], column : column + known.shape[1]] = known
        upwards, rightwards = np.diff(window, axis=0), np.diff(window, axis=1).T
        pieces = [
            _runs(upwards > 0),
            _runs(upwards < 0)[:, ::-1],
            1j * _runs(rightwards > 0)[:, ::-1].conj(),
            1j * _runs(rightwards < 0).conj(),
        ]
        return self.to_world(np.concatenate(pieces) + complex(left, bottom))


def distances_to_line(
    points: Places | complex, starts: Places | complex, ends: Places | complex
) -> NDArray[np.float64]:
    """From points to straight pieces of non-zero length; the arguments broadcast."""
    run = ends - starts
    offsets = np.asarray(points - starts)
    return np.abs(offsets - run * np.minimum(np.maximum((offsets / run).real, 0.0), 1.0))


def spread(counts: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each index as often as its count, and beside it 0, 1, 2, ... for each index."""
    index = np.arange(len(counts)).repeat(counts)
    return index, np.arange(len(index)) - (counts.cumsum() - counts)[index]


def _runs(marked: NDArray[np.bool_]) -> Places:
    """(n, 2): the two ends of each run along a row, on the line above that row."""
    padded = np.zeros((marked.shape[0], marked.shape[1] + 2), np.bool_)
    padded[:, 1:-1] = marked
    rows, columns = np.nonzero(padded[:, 1:] != padded[:, :-1])
    return (columns + 1j * (rows + 1)).reshape(-1, 2)


def _pitch(reach: float) -> float:
    return max(reach / 4, 0.5)


def _snapped(place: complex, reach: float) -> complex:
    pitch = _pitch(reach)
    return complex(round(place.real / pitch), round(place.imag / pitch)) * pitch
