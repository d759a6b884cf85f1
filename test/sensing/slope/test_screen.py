from collections import Counter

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


def test_real_gas_heat_and_humidity_sensors_are_left_alone(shared_data):
    for values in np.loadtxt(shared_data / "gas/Exp04.csv", delimiter=",")[:4000, 1:36].T:
        screen, passed, dropped = screened(values)
        assert len(passed) > 0.98 * len(values)
        assert not dropped["scalar_flat"]
        assert screen.series <= 1
