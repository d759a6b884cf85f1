"""Small floor plans for tests, drawn as boxes."""

import numpy as np

from coop_direction.motion.floor import FREE, OCCUPIED, FloorPlan
from coop_direction.world.maps import write_map

RESOLUTION = 0.05


def floor_with(width, height, walls=()):
    """A room with its corner at the origin. Each wall is x min, y min, x max, y max."""
    cells = np.full((round(height / RESOLUTION), round(width / RESOLUTION)), FREE, np.int8)
    for wall in walls:
        left, bottom, right, top = (round(side / RESOLUTION) for side in wall)
        cells[bottom:top, left:right] = OCCUPIED
    return FloorPlan(cells, RESOLUTION)


def saved(floor, folder):
    write_map(floor, folder / "floor.yaml")
    return str(folder / "floor.yaml")


def speckled(seed):
    """Random cells, on a grid that is shifted and turned."""
    cells = OCCUPIED * (np.random.default_rng(seed).random((30, 40)) < 0.06)
    return FloorPlan(cells.astype(np.int8), 0.2, (-3.0, 1.0, 0.4 * seed))


def free_places(floor, count, seed):
    rows, columns = floor.free.shape
    spots = np.random.default_rng(seed).random((10 * count, 2)) @ (columns, rows * 1j)
    return [p for p in floor.to_world(spots).tolist() if floor.is_free(p.real, p.imag)][:count]
