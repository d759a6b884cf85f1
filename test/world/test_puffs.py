import math

import numpy as np
import pytest
from floor_plans import floor_with

from coop_direction.errors import InputError
from coop_direction.motion.floor import OCCUPIED, FloorPlan
from coop_direction.world.fields import FieldSettings, make_field
from coop_direction.world.puffs import LIFETIME, Puffs
from coop_direction.world.sources import Sources
from coop_direction.world.wind import STEP, Meander


def turbulent(floor=None, seed=0, trial=0, wind=(0.5, 0), at=(0, 0), **source):
    settings = FieldSettings(kind="turbulent", wind=wind, sources=[{"at": at, **source}])
    return make_field(settings, floor=floor, seed=seed, trial=trial)


def grid(xs, ys):
    x, y = np.meshgrid(xs, ys)
    return np.stack([x, y, 0 * x], axis=-1)


def at_age(field, age, times):
    """Where the puff of that age is at each time. A puff's size tells its age."""
    clouds = map(field.cloud, times)
    return np.array([c.places[np.abs(c.variances - 0.01 - 0.004 * age).argmin()] for c in clouds])


def test_the_wind_swings_and_gusts_as_stated():
    wind = Meander(2j, [1])
    winds = np.array([wind.during(step) for step in range(-100_000, 100_000)])
    swings, lag = np.angle(winds / 1j), round(20 / STEP)
    assert np.abs(winds).mean() == pytest.approx(2, rel=0.02)
    assert np.log(np.abs(winds)).std() == pytest.approx(0.25, rel=0.05)
    assert np.degrees([swings.mean(), swings.std()]) == pytest.approx([0, 23], abs=1.5)
    assert np.corrcoef(swings[lag:], swings[:-lag])[0, 1] == pytest.approx(1 / math.e, abs=0.06)
    assert np.abs(np.diff(swings)).max() < 6 * np.diff(swings).std()  # No seam between blocks.


def test_puffs_drift_at_the_mean_wind():
    places = at_age(turbulent(wind=(0.3, -0.4)), 10, np.arange(0, 4000, 10))
    # The mean of exp(i swing) is exp(-variance / 2).
    assert places.mean() == pytest.approx(
        (3 - 4j) * math.exp(-(math.radians(23) ** 2) / 2), abs=0.3
    )


def test_in_still_air_puffs_scatter_by_taylors_law():
    places = at_age(turbulent(wind=(0, 0)), 10, np.arange(0, 1000, 0.5))
    variance = 2 * 0.12**2 * 3 * (10 - 3 * (1 - math.exp(-10 / 3)))
    assert [places.real.var(), places.imag.var()] == pytest.approx([variance] * 2, rel=0.1)


def test_the_gas_over_the_floor_is_what_the_puffs_of_a_lifetime_hold():
    field, sides = turbulent(wind=(0, 0), strength=7), np.arange(-14, 14, 0.08)
    variances = 0.01 + 0.004 * np.arange(0, LIFETIME, 0.25)
    held = 7 * (0.05 / variances) ** 1.5 * 2 * math.pi * variances
    assert field.value(grid(sides, sides), 0).sum() * 0.08**2 == pytest.approx(held.sum(), rel=1e-3)


def test_far_downwind_gas_comes_in_wisps_and_upwind_not_at_all():
    field, places = turbulent(), np.array([[15.0, 0, 0], [-3, 0, 0]])
    downwind, upwind = np.array([field.value(places, time) for time in range(2000)]).T
    assert 0.2 < (downwind > 0.5).mean() < 0.7
    assert downwind.max() > 8 * downwind.mean()
    assert not upwind.any()


def test_a_seed_and_trial_give_one_plume_in_whatever_order_it_is_asked_for():
    places, times = grid(np.arange(0, 10, 0.3), np.arange(-3, 3, 0.3)), [0, 3.3, 50, 400.1]
    field = turbulent()
    rising = [field.value(places, time) for time in times]
    for time, values in reversed(list(zip(times, rising, strict=True))):
        assert np.array_equal(turbulent().value(places, time), values)
        assert np.array_equal(field.value(places, time), values)
        assert field.value(places[10], time) == pytest.approx(values[10])  # few places, no tree
    for other in (turbulent(seed=1), turbulent(trial=1)):
        assert not np.allclose(other.value(places, 50), rising[2])


def test_gas_lingers_after_its_source_is_off_and_then_is_gone():
    field, places = turbulent(until=10), grid(np.arange(0, 30, 0.5), np.arange(-15, 15, 0.5))
    assert (field.source(9).tolist(), field.source(10)) == ([0, 0, 0], None)
    assert field.value(np.zeros(3), 9) > 1 > field.value(np.zeros(3), 20)
    assert field.value(places, 20).max() > 1
    assert not field.value(places, 10 + LIFETIME).any()


@pytest.mark.parametrize("wind", [0.5, 8])
def test_no_gas_passes_a_wall_one_cell_thick(wind):
    floor = floor_with(10, 6, [(5, 0, 5.05, 6)])
    field = turbulent(floor, wind=(wind, 0), at=(2, 3))
    before, behind = (grid(xs, np.arange(0.1, 6, 0.2)) for xs in ([4.7, 4.95], [5.08, 5.3, 6, 8]))
    times = np.arange(0, 60, 0.37)
    assert sum(field.value(before, time).sum() for time in times) > 10
    assert not any(field.value(behind, time).any() for time in times)


def test_no_gas_passes_a_slanting_wall_whose_cells_touch_only_at_corners():
    floor = FloorPlan(OCCUPIED * np.eye(100, dtype=np.int8), 0.1)
    field = turbulent(floor, wind=(0.4, -0.4), at=(4, 6))
    line = np.arange(1, 9, 0.1)[:, None] * (1, 1, 0)
    assert any(field.value(line + np.array([-0.2, 0.2, 0]), time).any() for time in range(60))
    assert not any(field.value(line + np.array([0.2, -0.2, 0]), time).any() for time in range(60))


def test_gas_passes_a_door():
    field = turbulent(floor_with(10, 6, [(5, 0, 5.1, 2.5), (5, 3.5, 5.1, 6)]), at=(2, 3))
    assert np.mean([field.value(np.array([6.5, 3, 0]), time) for time in range(200)]) > 1


def test_the_wind_at_a_place_is_the_mean_and_eddies():
    class Steady:
        def during(self, step):
            return 1 - 2j

    sources = Sources(FieldSettings(kind="turbulent").sources_or_default)
    sides = np.arange(0, 300, 3.1)
    winds = Puffs(sources, Steady(), [0]).wind(grid(sides, sides), 5)
    assert winds.mean() == pytest.approx(1 - 2j, abs=0.01)
    assert [winds.real.std(), winds.imag.std()] == pytest.approx([0.12, 0.12], rel=0.05)


def test_a_source_in_a_wall_and_a_storm_are_refused():
    with pytest.raises(InputError, match="not in the map's free space"):
        turbulent(floor_with(4, 4, [(1, 1, 3, 3)]), at=(2, 2))
    with pytest.raises(InputError, match="at most 100 m/s"):
        turbulent(wind=(90, 90))
