"""The diffusion field, against closed forms."""

import numpy as np
import pytest
from floor_plans import floor_with
from scipy.special import k0

from coop_direction.errors import InputError
from coop_direction.world.fields import FieldSettings, make_field
from coop_direction.world.scenario_file import load_scenario


def diffusion(floor, at, width, strength=20.0, descend=False):
    source = {"at": at, "width": width, "strength": strength}
    return make_field(
        FieldSettings.load({"kind": "diffusion", "sources": [source]}), descend, floor
    )


def test_along_a_corridor_it_decays_over_one_width():
    field = diffusion(floor_with(40, 0.5), (0.1, 0.25), 3.0)
    places = np.array([[x, 0.3, 0.0] for x in (4.01, 7.01, 10.01)])
    values = field.value(places, 0)
    np.testing.assert_allclose(values[1:] / values[:-1], np.exp(-1), rtol=1e-3)
    np.testing.assert_allclose(field.gradient(places, 0)[:, 0], -values / 3, rtol=0.02)


def test_in_the_open_it_is_a_bessel_function_that_peaks_at_strength():
    field = diffusion(floor_with(14, 14), (7.0, 7.0), 1.5)
    radii = np.array([1.0, 2.0, 3.0])
    values = field.value(7 + radii[:, None] * (0.6, 0.8, 0), 0)
    np.testing.assert_allclose(values / values[0], k0(radii / 1.5) / k0(1 / 1.5), rtol=0.02)
    assert field.value(field.source(0), 0) == pytest.approx(20, rel=0.05)


def test_it_passes_a_narrow_door_but_no_thin_wall_even_on_a_coarse_mesh():
    walls = [(7.05, 0.05, 7.1, 14), (11.05, 0, 11.1, 14)]
    field = diffusion(floor_with(14, 14, walls), (6.8, 9.0), 5.0)
    behind, sealed, outside = (7.4, 9.0, 0), (12.0, 9.0, 0), (-1.0, 3.0, 0)
    assert field.value(np.array([sealed, outside]), 0).tolist() == [0, 0]
    assert field.value(np.array(behind), 0) > 0
    x, y = field.gradient(np.array(behind), 0)
    assert y < -5 * abs(x)  # towards the door, and not the source just beyond the wall


def test_a_sink_is_sought_only_when_descending():
    floor = floor_with(3, 3)
    assert diffusion(floor, (1, 2), 2.0, -5.0).source(0) is None
    assert diffusion(floor, (1, 2), 2.0, -5.0, descend=True).source(0).tolist() == [1, 2, 0]


def test_it_needs_a_map_and_a_source_in_free_space():
    with pytest.raises(InputError, match="needs map"):
        load_scenario(None, {"field": {"kind": "diffusion"}})
    with pytest.raises(InputError, match="source at 5, 1 is not in the map's free space"):
        diffusion(floor_with(3, 3), (5, 1), 2.0)
