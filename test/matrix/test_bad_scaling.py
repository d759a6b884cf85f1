"""Matrices whose rows differ by many orders of magnitude, where LAPACK itself is no oracle."""

import numpy as np
import pytest
from matrix_examples import SCALINGS, badly_scaled, eigenvalues_below, misplaced_values
from scipy import sparse

from coop_direction.matrix.local import solve
from coop_direction.matrix.scales import row_scales


def rod(first, last, size=60):
    """A rod whose ends are held by penalties, and the spectrum of the rows between them."""
    diagonal = np.r_[first, np.full(size, 2.0), last]
    sides = -np.ones(size + 1)
    spectrum = 4 * np.sin(np.arange(1, size + 1) * np.pi / (2 * size + 2)) ** 2
    return sparse.diags([sides, diagonal, sides], [-1, 0, 1]), spectrum


def test_the_oracle_sees_what_double_precision_cannot():
    matrix = np.array([[1e-30, 1e-16], [1e-16, 1.0]])  # The determinant is 0.99e-30.
    counts = [eigenvalues_below(matrix, bound) for bound in (0.989e-30, 0.991e-30, 2.0)]
    assert counts == [0, 1, 2]


@pytest.mark.parametrize("kind", SCALINGS)
@pytest.mark.parametrize("seed", range(100, 105))
def test_each_value_is_right_to_the_tolerance_or_to_the_entries_that_it_touches(kind, seed):
    matrix, options = badly_scaled(kind, seed)
    solution = solve(matrix, **options)
    assert solution.converged
    assert not misplaced_values(matrix, solution, options["largest"])


@pytest.mark.parametrize("kind", SCALINGS)
def test_an_answer_cut_short_anywhere_is_right_or_not_converged(kind):
    matrix, options = badly_scaled(kind, 105)
    for limit in (3, 5, 8):
        solution = solve(matrix, **options, max_iterations=limit)
        assert not (solution.converged and misplaced_values(matrix, solution, options["largest"]))


@pytest.mark.parametrize(
    ("penalty", "options"),
    [
        (1e12, {}),
        (1e16, {"loss": 0.1}),
        (1e30, {"agents": 1}),
        pytest.param(1e20, {"method": "neural"}, marks=pytest.mark.slow),
    ],
)
def test_a_rod_with_penalties_has_its_lowest_mode_and_a_small_residual(penalty, options):
    if "method" in options:
        pytest.importorskip("sklearn")
    matrix, spectrum = rod(penalty, penalty)
    solution = solve(matrix, **{"agents": 3, **options})
    assert solution.converged
    assert solution.eigenvalues[0] == pytest.approx(spectrum[0], rel=1e-9)
    assert solution.residuals[0] < 1e-5 * spectrum[0]


def test_the_largest_values_go_on_past_the_penalties():
    matrix, spectrum = rod(1e20, 1e14)
    solution = solve(matrix, k=3, largest=True, agents=3)
    assert solution.converged
    np.testing.assert_allclose(solution.eigenvalues, [1e20, 1e14, spectrum[-1]], rtol=1e-9)


def test_a_value_too_far_below_the_largest_entry_to_check_is_not_called_converged():
    assert not solve(rod(1e280, 1e280, 10)[0], agents=1, max_iterations=30).converged


@pytest.mark.parametrize("kind", SCALINGS)
def test_row_scales_bound_what_any_vector_touches(kind):
    matrix = abs(badly_scaled(kind, 0)[0])
    matrix /= matrix.max()
    scales = row_scales(sparse.csr_matrix(matrix))
    vectors = np.random.default_rng(0).random((len(matrix), 20)) / np.sqrt(scales)[:, None]
    assert ((vectors * (matrix @ vectors)).sum(axis=0) <= 1.000001 * scales @ vectors**2).all()
