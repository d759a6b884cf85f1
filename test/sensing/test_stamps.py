import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coop_direction.sensing.stamps import ScanClock

NOW = 1.8e9
HOURS = 7200.0


def clock_with(base_ahead):
    """After odometry that took 10 to 90 ms to come."""
    clock = ScanClock()
    for step in range(20):
        at = NOW - 1 + step / 20
        clock.note_position(at, at + base_ahead - 0.01 - step % 5 * 0.02)
    return clock


@pytest.mark.parametrize("late", [0.02, 0.3, 0.7, 2.0, 100.0])
@pytest.mark.parametrize("base_ahead", [0, 120, -3, HOURS, -HOURS])
def test_a_scan_on_the_clock_of_the_base_has_its_true_age(base_ahead, late):
    stamp = NOW + base_ahead - late - 0.2
    assert clock_with(base_ahead).age(NOW, stamp, 0.2) == pytest.approx(late + 0.1, abs=0.011)


@pytest.mark.parametrize(
    ("base_ahead", "late"), [(3, 0.02), (-0.3, 0.12), (-3, 0.9), (HOURS, 0.9), (-HOURS, 30)]
)
def test_a_scan_on_the_clock_of_the_node_has_its_true_age(base_ahead, late):
    age = clock_with(base_ahead).age(NOW, NOW - late - 0.2, 0.2)
    assert age == pytest.approx(late + 0.1, abs=1e-5)


def test_a_late_scan_is_late_when_the_position_has_no_stamps():
    clock = ScanClock()
    clock.note_position(NOW, 0.0)
    assert clock.age(NOW, NOW - 0.9, 0.0) == pytest.approx(0.9, abs=1e-5)


@pytest.mark.parametrize("stamp", [0.0, 12.5, NOW - HOURS, NOW + HOURS, NOW + 20])
@pytest.mark.parametrize("base_ahead", [0, -3])
def test_a_scan_on_a_clock_of_its_own_has_just_finished(base_ahead, stamp):
    assert clock_with(base_ahead).age(NOW, stamp, 0.2) == 0.1


def test_a_driver_that_stamps_the_end_of_a_sweep_is_known_by_its_prompt_scans():
    clock = clock_with(0)
    assert clock.age(NOW, NOW - 0.01, 0.2) == pytest.approx(0.11, abs=1e-5)
    assert clock.age(NOW + 1, NOW + 0.3, 0.2) == pytest.approx(0.8, abs=1e-5)


def test_a_stall_that_holds_up_odometry_too_is_not_taken_for_another_clock():
    clock = clock_with(HOURS)
    clock.note_position(NOW + 1, NOW + HOURS)
    assert clock.age(NOW + 1, NOW + HOURS, 0.0) == pytest.approx(1, abs=0.011)


def test_a_clock_that_was_set_back_is_learned_again():
    clock = clock_with(0)
    for at in range(1, 8):
        clock.note_position(NOW + at, NOW + at - 30)
    assert clock.age(NOW + 7, NOW + 7 - 30.1, 0.0) == pytest.approx(0.1, abs=1e-5)


@given(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3), st.floats())
def test_an_age_is_a_number_and_never_negative(base_ahead, lidar_ahead, sweep):
    assert 0 <= clock_with(base_ahead).age(NOW, NOW + lidar_ahead, sweep) < math.inf
