import math

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern

from coop_direction.survey.kernels import Kernel

PLACES = np.random.default_rng(0).uniform(0, 4, (6, 2))
OTHERS = np.random.default_rng(1).uniform(0, 4, (5, 2))


@pytest.mark.parametrize(
    ("smoothness", "stretch"), [(0.5, 1), (1.5, math.sqrt(3)), (2.5, math.sqrt(5 / 3)), (np.inf, 1)]
)
def test_the_field_has_materns_covariance(smoothness, stretch):
    expected = Matern(2.0 * stretch, nu=smoothness)(PLACES, OTHERS)
    assert Kernel(smoothness, 2.0).field_field(PLACES, OTHERS) == pytest.approx(expected)


@pytest.mark.parametrize("smoothness", [1.5, 2.5, math.inf])
def test_the_gradients_covariances_are_the_fields_derivatives(smoothness):
    kernel, steps = Kernel(smoothness, 2.0), 1e-6 * np.eye(2)

    def per_length(function, places):
        return [(function(places + step) - function(places - step)) / 1e-6 for step in steps]

    first = np.vstack(per_length(lambda a: kernel.field_field(a, OTHERS), PLACES))
    second = np.hstack(per_length(lambda b: kernel.slope_field(PLACES, b), PLACES))
    assert kernel.slope_field(PLACES, OTHERS) == pytest.approx(first, abs=1e-6)
    assert kernel.slope_slope(PLACES) == pytest.approx(second, abs=1e-5)
