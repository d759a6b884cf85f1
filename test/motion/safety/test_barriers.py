import math

import numpy as np
import pytest
from scipy.optimize import minimize

from coop_direction.motion.safety.barriers import PAD, Barrier, Kind, free_run, nearest_allowed


def barrier(kind, angle, gap, distance=1.0, doubt=0.0):
    return Barrier(kind, "", (math.cos(angle), math.sin(angle), 0.0), gap, distance, doubt, -1.0)


def test_a_wish_that_closes_no_gap_too_fast_is_returned_untouched():
    wish = (0.3, 0.1, 0.0)
    near = [barrier(Kind.ROBOT, 0, 0.2), barrier(Kind.LINK, math.pi, 0.0)]
    assert nearest_allowed(wish, near, horizon=0.5) is wish


@pytest.mark.parametrize("seed", range(25))
def test_the_plan_is_the_optimum_that_a_general_solver_finds(seed):
    random = np.random.default_rng(seed)
    wish = random.normal(size=2)
    cases = random.uniform((-math.pi, -0.1, 0), (math.pi, 0.4, 0.5), (random.integers(1, 9), 3))
    rows, bounds = [], []
    for angle, gap, doubt in cases:
        for side in (-1, 1):
            edge = angle + side * (math.asin(doubt) + PAD)
            rows.append((math.cos(edge), math.sin(edge)))
            bounds.append(max(gap, 0) / 0.5)
    oracle = minimize(
        lambda u: ((u - wish) ** 2).sum(),
        np.zeros(2),
        jac=lambda u: 2 * (u - wish),
        constraints={"type": "ineq", "fun": lambda u: bounds - np.array(rows) @ u},
        tol=1e-12,
    )
    near = [barrier(Kind.ROBOT, angle, gap, doubt=doubt) for angle, gap, doubt in cases]
    assert nearest_allowed((*wish, 0.0), near, 0.5) == pytest.approx((*oracle.x, 0), abs=1e-5)


@pytest.mark.parametrize(
    ("near", "run"),
    [
        (barrier(Kind.WALL, math.pi / 3, 1.0), 2.0),
        (barrier(Kind.WALL, math.pi, -1.0), math.inf),
        # A circle of radius 5 about (12, 3), and one of radius 5 about (0, -3).
        (barrier(Kind.ROBOT, math.atan2(3, 12), math.hypot(12, 3) - 5, math.hypot(12, 3)), 8.0),
        (barrier(Kind.LINK, math.pi / 2, 2.0, 3.0), 4.0),
        (barrier(Kind.ROBOT, math.pi / 2, 0.1), math.inf),
        # Inside the allowance, to pass alongside is no longer safe, but to leave is.
        (barrier(Kind.ROBOT, math.pi / 2 + 0.1, -0.1, doubt=0.3), 0.0),
        (barrier(Kind.ROBOT, math.pi / 2 + 0.4, -0.1, doubt=0.3), math.inf),
    ],
)
def test_the_free_run_along_x_matches_plane_geometry(near, run):
    assert free_run([near], (1.0, 0.0, 0.0)) == pytest.approx(run)
