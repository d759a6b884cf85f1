"""A gas sensor's levels, as rises."""

import numpy as np
import pytest
from scipy.signal import lfilter

from coop_direction.survey.gas.rises import Rises

WISP = range(60, 63)


def rises(levels):
    finder = Rises()
    return np.array([finder.add(level) for level in levels], float)


def levels(gas, noise=0.02, rise=3.0, recovery=20.0):
    shown = [0.0]
    for value in gas[1:]:
        lag = rise if value > shown[-1] else recovery
        shown.append(value + (shown[-1] - value) * np.exp(-1 / lag))
    return shown + noise * np.random.default_rng(0).standard_normal(len(gas))


def wisp():
    return levels(10.0 * np.isin(np.arange(150), WISP))


def test_only_the_seconds_in_a_wisp_rise_and_they_add_up_to_the_step_response():
    found = np.nan_to_num(rises(wisp()))
    assert np.flatnonzero(found).tolist() == list(WISP)
    assert found.sum() == pytest.approx(10 * (1 - np.exp(-1)), abs=0.1)


@pytest.mark.parametrize(("gain", "offset"), [(1.0, -400.0), (1e-9, 0.0), (3e4, 7e5)])
def test_units_and_offsets_do_not_matter(gain, offset):
    expected = gain * rises(wisp())
    assert rises(gain * wisp() + offset) == pytest.approx(expected, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("kind", ["white", "filtered", "ramp", "walk", "steps", "constant"])
def test_noise_and_drift_are_no_gas(kind):
    white, seconds = np.random.default_rng(1).standard_normal(3000), np.arange(3000)
    shown = {
        "white": white,
        "filtered": lfilter([1], [1, -0.6], white),
        "ramp": white + 0.3 * seconds,
        "walk": white.cumsum(),
        "steps": np.round(seconds / 200),
        "constant": 0 * white,
    }[kind]
    assert np.count_nonzero(rises(shown) > 0) <= 3


def test_a_sensor_that_shows_a_steady_zero_in_clean_air_still_rises_at_its_first_wisp():
    found = rises(np.round(levels(10.0 * np.isin(np.arange(150), WISP), noise=0), 1))
    assert 0 < np.nansum(found[WISP.start : WISP.stop + 1]) == np.nansum(found)


def test_a_climb_during_a_gap_belongs_to_no_place():
    finder = Rises()
    for level in levels(np.zeros(30)):
        finder.add(level)
    finder.restart()
    assert [finder.add(50.0), finder.add(50.0)] == [None, 0.0]
