import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrix_examples import grid_laplacian, grid_spectrum, path_laplacian, with_spectrum
from scipy import sparse

from coop_direction.errors import InputError
from coop_direction.matrix.factor import factor
from coop_direction.matrix.local import solve
from coop_direction.matrix.matrix_file import read_matrix
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal

AWKWARD = {
    "zero": np.zeros((12, 12)),
    "identity": np.eye(25),
    "one row": np.array([[-3.0]]),
    "fewer rows than the block": np.array([[0.0, 1.0], [1.0, 0.0]]),
    "fewer rows than agents": with_spectrum([-1, 2, 2, 5, 9.0])[0],
    "singular Laplacian": path_laplacian(200).toarray(),
    "more components than the block": sparse.block_diag([path_laplacian(7)] * 9).toarray(),
    "repeated": with_spectrum(np.r_[[1.0] * 9, np.logspace(1, 5, 41)])[0],
    "clustered": with_spectrum(np.r_[1 + 1e-6 * np.arange(8), np.linspace(2, 9, 42)])[0],
    "negative definite": -grid_laplacian(9).toarray(),
    "scaled up": 1e12 * grid_laplacian(8).toarray(),
    "scaled down": 1e-12 * grid_laplacian(8).toarray(),
    "squares would overflow": 1e200 * grid_laplacian(5).toarray(),
    "Hilbert": 1 / (1 + np.add.outer(np.arange(40), np.arange(40))),
}

# The smallest eigenvalue, and a third of the iterations that block Jacobi takes.
REAL = {
    "LFAT5": (1.49918935e-1, None),
    "ani1": (9.74584734e-2, None),
    "lund_a": (8.00351093e1, None),
    "karate": (-4.48722919, None),
    "zenios": (-1.40559859, None),
    "1138_bus": (3.51686001e-3, 1195 // 3),
    "bcsstk13": (2.84332813e2, 988 // 3),
    "ani4": (1.43748788e-3, 634 // 3),
}


def assert_matches_lapack(matrix, k=1, largest=False, **parameters):
    solution = solve(matrix, k=k, largest=largest, **parameters)
    spectrum = np.linalg.eigvalsh(matrix)
    norm = np.abs(spectrum).max() or 1.0
    expected = (spectrum[::-1] if largest else spectrum)[:k]
    vectors = solution.eigenvectors
    assert solution.converged
    np.testing.assert_allclose(solution.eigenvalues, expected, rtol=1e-7, atol=1e-14 * norm)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(k), atol=1e-9)
    residuals = np.linalg.norm((matrix @ vectors - vectors * solution.eigenvalues) / norm, axis=0)
    np.testing.assert_allclose(solution.residuals / norm, residuals, rtol=1e-3, atol=1e-14)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_matrices_match_lapack(name):
    assert_matches_lapack(AWKWARD[name], k=min(3, len(AWKWARD[name])))


@settings(max_examples=25)
@given(st.integers(1, 60), st.integers(1, 5), st.integers(1, 8), st.booleans(), st.integers(0, 999))
def test_random_sparse_indefinite_matrices_match_lapack(size, k, agents, largest, seed):
    random = np.random.default_rng(seed)
    half = random.normal(size=(size, size)) * (random.random((size, size)) < 0.1)
    assert_matches_lapack(half + half.T, min(k, size), largest, agents=agents, seed=seed)


@pytest.mark.parametrize("name", REAL)
def test_real_matrices_are_right_by_default_in_few_iterations(shared_data, name):
    value, most = REAL[name]
    solution = solve(read_matrix(shared_data / "matrices" / f"{name}.mtx"))
    assert solution.converged
    assert solution.eigenvalues[0] == pytest.approx(value, rel=1e-8)
    assert most is None or solution.iterations <= most


def test_both_ends_of_a_grid_match_the_closed_form():
    matrix, spectrum = grid_laplacian(40), grid_spectrum(40)
    np.testing.assert_allclose(solve(matrix, k=4).eigenvalues, spectrum[:4], rtol=1e-9)
    np.testing.assert_allclose(solve(matrix, largest=True).eigenvalues, spectrum[-1], rtol=1e-9)


def test_the_laplacian_of_an_adjacency_ignores_loops():
    adjacency = np.ones((6, 6))
    solution = solve(adjacency, laplacian=True, k=2)
    np.testing.assert_allclose(solution.eigenvalues, [0, 6], atol=1e-12)


@pytest.mark.parametrize(
    "values", [np.arange(1.0, 61), np.r_[0.99, 1, np.linspace(99, 101, 58)], -np.arange(60.0)[::-1]]
)
def test_a_start_on_an_inner_eigenvector_still_ends_on_the_smallest(values):
    matrix, vectors = with_spectrum(values)
    solution = solve(matrix, start=vectors[:, 1])
    assert solution.converged
    assert solution.eigenvalues[0] == pytest.approx(values[0], rel=1e-9)


def test_a_start_in_another_component_where_rounding_cannot_help_finds_the_smallest():
    matrix = sparse.block_diag([grid_laplacian(6), 0.98 * grid_laplacian(6)])
    start = np.r_[np.linalg.eigh(grid_laplacian(6).toarray())[1][:, 0], np.zeros(36)]
    assert solve(matrix, start=start).eigenvalues[0] == pytest.approx(0.98 * grid_spectrum(6)[0])


def test_an_answer_cut_short_says_so_and_its_residual_bounds_its_error():
    solution = solve(grid_laplacian(30), max_iterations=4)
    assert (solution.converged, solution.iterations) == (False, 4)
    assert 1e-9 < np.abs(grid_spectrum(30) - solution.eigenvalues[0]).min() <= solution.residuals[0]


def test_more_eigenvalues_than_rows_are_refused():
    with pytest.raises(InputError, match="only 3 eigenvalues"):
        solve(np.eye(3), k=4)


def test_each_row_has_one_owner_and_no_agent_holds_more_than_twice_its_rows():
    parts = deal(grid_laplacian(30), SolverParameters())
    assert sorted(np.concatenate([part.rows for part in parts])) == list(range(900))
    assert {part.strip.shape[0] for part in parts} == {90}
    assert max(part.patch.shape[0] for part in parts) <= 180


def test_the_partition_does_not_depend_on_rows_being_in_order():
    order = np.random.default_rng(0).permutation(400)
    parts = deal(path_laplacian(400)[order][:, order], SolverParameters())
    assert max(part.strip.shape[1] - len(part.rows) for part in parts) == 2


@pytest.mark.parametrize("side", [5, 20])
def test_factoring_tells_whether_the_shift_is_below_the_spectrum(side):
    matrix, lowest = grid_laplacian(side), grid_spectrum(side)[0]
    scales = np.full(side * side, 8.0)
    assert factor(matrix, 1.01 * lowest, scales) is None
    right = np.ones((side * side, 1))
    solved = factor(matrix, 0.5 * lowest, scales)(right)
    np.testing.assert_allclose(matrix @ solved - 0.5 * lowest * solved, right, rtol=1e-6)


def test_a_random_graph_too_wide_to_factor_is_still_solved():
    size = 6000
    random = np.random.default_rng(0)
    ends = np.repeat(np.arange(size), 8), random.integers(size, size=8 * size)
    half = sparse.coo_matrix((np.ones(8 * size), ends), shape=(size, size))
    solution = solve(half + half.T, laplacian=True, agents=1)
    assert solution.converged
    np.testing.assert_allclose(np.abs(solution.eigenvectors), size**-0.5, rtol=1e-6)
