import itertools

import pytest

from coop_direction.network.clock import JITTER, JUMP_BACK, ForwardClock


def times(readings):
    clock = ForwardClock(iter(readings).__next__)
    return [clock() for _ in readings[1:]]


@pytest.mark.parametrize("lags", list(itertools.permutations([0.0, 0.01, 0.02])))
def test_several_sources_a_little_apart_give_the_time_of_the_foremost(lags):
    local = times([50 + step / 250 - lag for step in range(500) for lag in lags])
    assert local == sorted(local)
    assert local[-1] == pytest.approx(50 + 499 / 250)


def test_a_reset_amid_small_falls_leaps_from_the_latest_time():
    assert times([5.0, 6.0, 5.9, 1.0, 0.9, 2.0]) == [6, 6, *[6 + JUMP_BACK] * 2, 7 + JUMP_BACK]


def test_small_falls_that_add_up_are_a_reset():
    step = 0.6 * JITTER
    assert times([9.0, 9 - step, 9 - 2 * step]) == pytest.approx([9, 9 + JUMP_BACK])
