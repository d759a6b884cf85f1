from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from coop_direction.sensing.slope.screen import Screen

NOISE = np.random.default_rng(0).normal(0, 1, 300)


def screened(values, stride=0.0):
    """The screen afterwards, the indices that passed, and the counts of those that did not."""
    dropped = Counter()
    screen = Screen(dropped, 0.1)
    passed = [
        tag
        for index, value in enumerate(np.asarray(values, dtype=float).tolist())
        for _, tag in screen.admit(value, complex(stride * index), index)
    ]
    return screen, passed, dropped


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e6])
@pytest.mark.parametrize("stand_in", [0, -127, 65535])
def test_a_driver_s_stand_ins_are_set_aside_and_nothing_else(stand_in, unit):
    values, bad = 420 + NOISE, [2, 40, 42, 43, *range(100, 160)]
    values[bad] = stand_in
    screen, passed, dropped = screened(values * unit)
    assert passed == [index for index in range(300) if index not in bad]
    assert (dropped, screen.series, screen.fault) == ({"scalar_outlier": len(bad)}, 0, None)


def test_a_lasting_stand_in_is_named():
    assert "leapt from 420 to 0" in screened([419, 421, 420, 0, 0, 0, 0, 0])[0].fault


def test_no_way_is_long_enough_to_explain_a_stand_in():
    screen, passed, _ = screened([*(420 + NOISE[:20]), *[0] * 500], 0.1)
    assert passed == list(range(20))
    assert "to 0, and stays" in screen.fault


def test_zeros_while_a_driver_starts_begin_another_series():
    screen, passed, _ = screened([0, 0, 0, *(420 + NOISE)])
    assert screen.series == 1
    assert passed[3:] == list(range(3, 303))


def test_a_sudden_climb_passes_whole():
    screen, passed, _ = screened(420 + NOISE + 100 * np.maximum(np.arange(300) - 150, 0))
    assert (len(passed), screen.series) == (300, 0)


@pytest.mark.parametrize(("stride", "within"), [(0.1, 8), (0.0, 35)], ids=["moving", "at rest"])
def test_a_clipped_sensor_is_named_until_it_varies_again(stride, within):
    values = np.minimum(5.0 * np.arange(300) + 9 * NOISE, 1023)
    screen, passed, _ = screened(values, stride)
    assert "1023; the sensor seems clipped" in screen.fault
    assert (values[passed] == 1023).sum() <= within
    assert screened([*values, 1020], stride)[0].fault is None


def test_a_sensor_that_never_changes_on_a_long_way_is_named():
    assert screened([1023] * 30, 0.1)[0].fault
    assert not screened([1023] * 300)[0].fault


def test_a_sensor_that_sticks_is_named():
    assert "stuck" in screened([*NOISE, *[0.5] * 10], 0.1)[0].fault


@pytest.mark.parametrize(
    ("values", "stride"),
    [
        (np.round(20 - (np.arange(300) / 50 - 3) ** 2 * 2), 0.05),
        (np.repeat(NOISE[:15], 20), 0.03),
        (np.minimum(np.arange(300), 100), 0.0),
    ],
    ids=["coarse over a peak", "republished", "noiseless and come to rest"],
)
def test_sound_sensors_may_repeat(values, stride):
    assert not screened(values, stride)[2]["scalar_flat"]


def past_a_peak(seed):
    """Places 0.15 m apart on average, to and fro over 0 with rests, and an inverse square there."""
    legs = [np.linspace(a, b, 30 * abs(b - a)) for a, b in pairwise([-6, 0, 1, -1, 0, 6])]
    places = np.concatenate([np.append(leg, [leg[-1]] * 100) for leg in legs])
    random = np.random.default_rng(seed)
    places = places[random.random(len(places)) < 0.22]
    return places, 1 / (1 + (places / 0.3) ** 2), random


@pytest.mark.parametrize(
    "instrument",
    [
        lambda shape, random: random.poisson(0.3 + 0 * shape),
        lambda shape, random: random.poisson(0.3 + 300 * shape),
        lambda shape, random: np.round(10 * np.log10(shape) + random.normal(-40, 1, len(shape))),
        lambda shape, random: 1000 * shape + random.normal(50, 0.02, len(shape)),
    ],
    ids=["counts of 0 and 1", "counts into the hundreds", "whole dBm", "a lamp"],
)
def test_counters_receivers_and_light_sensors_pass_whole(instrument):
    for seed in range(20):
        places, shape, random = past_a_peak(seed)
        dropped = Counter()
        screen = Screen(dropped, 0.1)
        for value, place in zip(instrument(shape, random).tolist(), places.tolist(), strict=True):
            screen.admit(value, place, None)
        assert not dropped
        assert screen.series <= 1  # It may have begun with one value, as if it were warming up.


def test_a_counter_in_other_units_passes_and_may_then_stay_at_zero():
    values = 0.057 * np.array([0, 0, 0, 1, 0, 0, 2, 1, *[0] * 200])
    assert screened(values, 0.1)[1] == list(range(len(values)))


@pytest.mark.parametrize("preheating", [0, 410, 500, 5000])
def test_the_first_real_values_after_preheating_begin_another_series(preheating):
    screen, passed, _ = screened([*[preheating] * 60, *(420 + NOISE)])
    assert (screen.series, passed) == (1, list(range(360)))


def test_real_gas_heat_and_humidity_sensors_are_left_alone(shared_data):
    for values in np.loadtxt(shared_data / "gas/Exp04.csv", delimiter=",")[:4000, 1:36].T:
        screen, passed, dropped = screened(values)
        assert len(passed) > 0.98 * len(values)
        assert not dropped["scalar_flat"]
        assert screen.series <= 1
