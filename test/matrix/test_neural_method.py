import csv

import numpy as np
import pytest
from matrix_examples import grid_laplacian, grid_spectrum

from coop_direction.matrix.experiment import run_experiment
from coop_direction.matrix.local import solve
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal
from coop_direction.matrix.predictor import train_and_predict
from coop_direction.report import neural_figure

pytest.importorskip("sklearn")


@pytest.mark.parametrize(("side", "largest"), [(8, False), (8, True), (33, False)])
def test_a_network_predicts_its_held_out_block_closely_but_not_exactly(side, largest):
    matrix = grid_laplacian(side)
    part = deal(matrix, SolverParameters(agents=2, largest=largest))[1]
    truth = np.linalg.eigvalsh(part.unit * matrix[part.rows][:, part.rows].toarray())[:2]
    prediction = train_and_predict(part, 2, seed=0)
    np.testing.assert_allclose(prediction.truth, truth, rtol=1e-3)
    np.testing.assert_allclose(prediction.values, truth, rtol=0.2)
    assert np.abs(prediction.values / prediction.truth - 1).min() > 1e-9


def test_agents_agree_on_the_mean_prediction_and_refine_to_the_true_value():
    solution = solve(grid_laplacian(8), agents=4, method="neural")
    history = solution.consensus.history[..., 0]
    np.testing.assert_allclose(history[1], history[0] / 2 + np.add(*around(history[0])) / 4)
    np.testing.assert_allclose(history[-1], history[0].mean())
    assert solution.consensus.published[0] == pytest.approx(history[0].mean())
    assert solution.consensus.published[0] > 2 * grid_spectrum(8)[0]
    assert solution.eigenvalues[0] == pytest.approx(grid_spectrum(8)[0], rel=1e-9)


def around(ring):
    return np.roll(ring, 1), np.roll(ring, -1)


def test_failing_links_and_delay_slow_the_agreement_but_not_the_answer():
    perfect = solve(grid_laplacian(6), agents=4, method="neural")
    faulty = solve(grid_laplacian(6), agents=4, method="neural", loss=0.3, delay=0.2)
    spread = [np.ptp(run.consensus.history[..., 0], axis=1) for run in (perfect, faulty)]
    assert spread[1][10] > spread[0][10]
    assert spread[1][-1] < 1e-4 * spread[1][0]
    assert faulty.eigenvalues[0] == perfect.eigenvalues[0]


@pytest.mark.parametrize("matrix", [np.zeros((3, 3)), np.array([[2.0]]), np.diag([-1.0, 0, 4])])
def test_blocks_of_one_row_are_learned_too(matrix):
    solution = solve(matrix, method="neural", k=len(matrix))
    np.testing.assert_allclose(solution.eigenvalues, np.diag(matrix), atol=1e-12)
    assert solution.consensus.published[0] == pytest.approx(np.diag(matrix).mean(), abs=0.1)


def test_the_papers_experiment_shows_consensus_without_accuracy(tmp_path):
    experiment = run_experiment(seed=0)
    neural_figure.draw(experiment, tmp_path / "figure.png")
    neural_figure.write_table(experiment, tmp_path / "errors.csv")
    rows = list(csv.DictReader((tmp_path / "errors.csv").read_text().splitlines()))
    summary = experiment.summary()
    assert (summary["agents"], summary["iterations"], len(rows)) == (10, 100, 101)
    assert float(rows[-1]["consensus_error"]) < 1e-4 < 1 < float(rows[-1]["true_error"])
    assert summary["refined_eigenvalue"] == pytest.approx(summary["true_eigenvalue"], rel=1e-7)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
