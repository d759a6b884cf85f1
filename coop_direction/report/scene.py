"""What stands still on a run's map: its bounds, walls, arena, obstacles and field."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from coop_direction.errors import InputError
from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.parameters import MotionParameters
from coop_direction.report import gas
from coop_direction.report.record import RUN, Record
from coop_direction.settings import rows
from coop_direction.world.faults import Death
from coop_direction.world.fields import Field, FieldSettings, make_field
from coop_direction.world.frames import Floats
from coop_direction.world.puffs import Puffs

Box = tuple[float, float, float, float]  # x min, y min, x max, y max

OPEN, UNMAPPED, SOLID = range(3)
_MOST_CELLS = 1200  # along each side of a picture of the walls
_ROOMIEST = 3  # A floor plan is shown whole unless it is this many times wider than the paths.


class Walls(NamedTuple):
    """Cells by row and column. `matrix` takes (column, row) to the world, as in SVG and canvas."""

    cells: NDArray[np.uint8]
    matrix: tuple[float, ...]


@dataclass(frozen=True)
class Scene:
    bounds: Box
    arena: tuple[float, ...]
    obstacles: Floats  # (k, 3): x, y, radius
    field: Field | None
    floor: FloorPlan | None

    def walls(self, box: Box) -> Walls | None:
        """The floor plan within a box. Where cells are merged, the most solid one counts."""
        if self.floor is None:
            return None
        spots = self.floor.to_grid(np.add.outer(box[::2], 1j * np.array(box[1::2])).ravel())
        first_row, first_column = (max(0, math.floor(a.min())) for a in (spots.imag, spots.real))
        end_row, end_column = (max(0, math.ceil(a.max())) for a in (spots.imag, spots.real))
        window = np.s_[first_row:end_row, first_column:end_column]
        unknown, free = self.floor.cells[window] < 0, self.floor.free[window]
        if not free.size:
            return None
        cells = np.where(
            free, np.uint8(OPEN), np.where(unknown, np.uint8(UNMAPPED), np.uint8(SOLID))
        )
        merged = math.ceil(max(cells.shape) / _MOST_CELLS)
        for axis in (0, 1):
            cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], merged), axis)
        corner, beside = self.floor.to_world(
            complex(first_column, first_row) + np.array([0, merged])
        )
        step = beside - corner
        matrix = step.real, step.imag, -step.imag, step.real, corner.real, corner.imag
        return Walls(cells, tuple(map(float, matrix)))

    def widened(self, aspect: float) -> Box:
        """The bounds, grown about their centre to this ratio of width to height."""
        left, bottom, right, top = self.bounds
        half = max(right - left, (top - bottom) * aspect) / 2
        x, y = (left + right) / 2, (bottom + top) / 2
        return x - half, y - half / aspect, x + half, y + half / aspect

    def field_values(self, box: Box, times: Floats, columns: int, lines: int) -> Floats | None:
        """The field on a grid, (times, lines, columns), lowest line first. None if it is flat."""
        if self.field is None:
            return None
        grid = _grid(box, columns, lines)
        return self._picture(np.array([self.field.value(grid, time) for time in times]))

    def mean_gas(self, box: Box, duration: float, columns: int, lines: int) -> Floats | None:
        """As `field_values` at one time, but of a turbulent field's mean over the run."""
        if self.puffs is None:
            return None
        return self._picture(
            gas.mean_values(self.puffs, _grid(box, columns, lines), duration)[None]
        )

    @property
    def puffs(self) -> Puffs | None:
        return self.field if isinstance(self.field, Puffs) else None

    def shades(self, values: Floats) -> Floats:
        """What to draw for the field's values."""
        return gas.shades(self.puffs, values) if self.puffs else values

    def _picture(self, values: Floats) -> Floats | None:
        if self.floor is not None:  # A field that is zero in walls must not fade beside them.
            values = np.where(values == 0, ndimage.maximum_filter(values, (1, 3, 3)), values)
        return values if np.isfinite(values).all() and np.ptp(values) > 0 else None


def _grid(box: Box, columns: int, lines: int) -> Floats:
    x, y = np.meshgrid(np.linspace(*box[::2], columns), np.linspace(*box[1::2], lines))
    return np.stack([x, y, 0 * x], axis=-1)


def motion_setting(record: Record, name: str) -> Any:
    """As the record's scenario gave it to the robots."""
    try:
        robot = {**(record.scenario.get("robot") or {})}
        given = {str(key).strip().lower(): value for key, value in robot.items()}
        (row,) = (row for row in rows(MotionParameters) if row.name == name)
        return row.convert(given[name]) if name in given else row.default
    except (ValueError, TypeError) as error:
        raise InputError(f"{RUN}: scenario: {error}") from None


def make_scene(record: Record) -> Scene:
    arena, circles = (motion_setting(record, name) for name in ("arena", "obstacles"))
    if len(circles) % 3:
        raise InputError(f"{RUN}: scenario: obstacles must be triples of x, y and radius")
    obstacles = np.reshape(circles, (-1, 3))
    field = _field(record)
    points = [np.reshape(arena, (-1, 2))]
    for frame in record.frames:
        points += [frame.poses[:, :2], frame.source[None, :2]]
    bounds = _bounds(np.concatenate(points), record.radius or 1.0)
    if record.floor is not None:
        bounds = _with_floor(bounds, record.floor)
    return Scene(bounds, arena, obstacles, field, record.floor)


def _with_floor(bounds: Box, floor: FloorPlan) -> Box:
    rows, columns = (np.flatnonzero(floor.free.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return bounds
    margin = 3 + 0.02 * max(np.ptp(rows), np.ptp(columns))  # cells, for the outer walls
    ends = np.array([-margin, margin + 1])
    corners = np.add.outer(columns[[0, -1]] + ends, 1j * (rows[[0, -1]] + ends))
    places = floor.to_world(corners.ravel())
    paths = np.reshape(bounds, (2, 2))
    both = np.concatenate([paths, np.column_stack([places.real, places.imag])])
    if np.ptp(both, axis=0).max() > _ROOMIEST * max(np.ptp(paths, axis=0).max(), 10):
        return bounds
    (left, bottom), (right, top) = both.min(axis=0).tolist(), both.max(axis=0).tolist()
    return left, bottom, right, top


def planar(vectors: Floats) -> Floats:
    """The first two components; a vector of one lies along x."""
    both = np.zeros((*vectors.shape[:-1], 2))
    both[..., : vectors.shape[-1]] = vectors[..., :2]
    return both


def usual_length(estimates: Floats) -> float:
    """The length of estimate that gets a full arrow."""
    lengths = np.linalg.norm(planar(estimates), axis=-1)
    lengths = lengths[lengths > 0]
    return float(np.percentile(lengths, 80)) if lengths.size else 1.0


def _field(record: Record) -> Field | None:
    """A record may outlive the file that its field came from, and then just has no backdrop."""
    if not isinstance(given := record.scenario.get("field"), Mapping):
        return None
    try:
        settings = FieldSettings.load(given)
        lost = settings.file and not Path(settings.file).is_file()
        seed = abs(int(record.number("seed") or 0))
        shown = max(int(record.number("trials") or 1) - 1, 0)  # The frames are the last trial's.
        if lost:
            return None
        return make_field(settings, False, record.floor, record.datum, seed, shown)
    except InputError:
        return None


def _bounds(points: Floats, radius: float) -> Box:
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return -1.0, -1.0, 1.0, 1.0
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.08 * float((high - low).max()) or radius
    (left, bottom), (right, top) = (low - margin).tolist(), (high + margin).tolist()
    return left, bottom, right, top


def death_times(record: Record) -> Floats:
    """When each robot dies, if it does. A dead robot keeps its place in the frames."""
    try:
        deaths = [Death.load({**death}) for death in record.scenario.get("deaths") or ()]
    except (ValueError, TypeError) as error:
        raise InputError(f"{RUN}: scenario: deaths: {error}") from None
    times = {death.robot: death.at for death in deaths}
    return np.array([times.get(robot, math.inf) for robot in record.ids])
