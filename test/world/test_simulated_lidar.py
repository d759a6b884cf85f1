"""The simulated lidar, against beams that are walked step by step."""

import numpy as np
import pytest
from floor_plans import free_places, speckled

from coop_direction.world.lidar import BEAMS, RANGE_MAX, cast


@pytest.mark.parametrize("seed", range(3))
def test_each_beam_ends_at_the_first_wall_or_disc(seed):
    floor, yaw = speckled(seed), 1.0 + seed
    place, *centers = free_places(floor, 8, seed)
    centers, radii = np.array(centers), np.full(7, 0.15)
    steps = np.arange(0, RANGE_MAX, 0.002)
    walked = place + np.exp(1j * (yaw + np.arange(BEAMS) * 2 * np.pi / BEAMS))[:, None] * steps
    spots, free = floor.to_grid(walked), np.pad(floor.free, 40)
    hit = ~free[np.floor(spots.imag).astype(int) + 40, np.floor(spots.real).astype(int) + 40]
    for center in centers:
        hit |= np.abs(walked - center) < 0.15
    expected = np.where(hit.any(axis=1), steps[hit.argmax(axis=1)], np.inf)
    agree = np.isclose(cast(floor, place, yaw, centers, radii), expected, atol=0.0021)
    assert agree.mean() > 0.98  # A step can pass over the very corner of a cell.
