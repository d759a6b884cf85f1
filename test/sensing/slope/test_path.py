import cmath

import numpy as np
import pytest

from coop_direction.sensing.slope.path import Path

FIXES = {0: 0j, 2: 1 + 0j, 2.5: 1 + 1j, 9: -2 + 3j, 12: -2 + 3j}


def by_quadrature(time, lag):
    """The path's mean and second moments under the lag's exponential weights."""
    ages = (np.arange(200_000) + 0.5) * 20 * lag / 200_000
    weights = np.exp(-ages / lag) / np.exp(-ages / lag).sum()
    places = np.interp(time - ages, list(FIXES), list(FIXES.values()))
    mean = weights @ places
    return mean, weights @ abs(places - mean) ** 2, weights @ (places - mean) ** 2


@pytest.mark.parametrize("time", [1.0, 2.5, 8.0, 11.0])
def test_a_footprint_is_the_path_under_the_sensor_s_response(time):
    path = Path(3.0, 0.0, 0j)
    path.hold(time, 7.0)
    ((value, found),) = [placed for fix in list(FIXES.items())[1:] for placed in path.fix(*fix)]
    assert value == 7
    assert found[1:4] == pytest.approx(by_quadrature(time, 3.0), abs=1e-4)
    slower = by_quadrature(time, 3.003)[0]
    assert cmath.isclose(found.trail, (found.place - slower) / 0.001, abs_tol=2e-3)


def test_a_value_waits_for_the_fix_after_it():
    path = Path(0.0, 0.0, 0j)
    path.hold(14.0, 1.0)
    assert path.fix(10.0, 10 + 0j) == []
    assert path.fix(20.0, 10 + 10j)[0][1].place == 10 + 4j
