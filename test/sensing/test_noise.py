"""The sums of `noise` against dense generalised least squares, and the false-alarm rates."""

import numpy as np
import pytest
from scipy import linalg, stats

from coop_direction.sensing import alarms, memory, noise, records


def run_of(readings):
    run = np.zeros(1, memory.layout(2))
    for reading in readings:
        noise.extend(run, reading[None], np.ones(1, dtype=bool))
    return run


def dense_fit(readings, rho, *columns):
    """The coefficients and misfit of a constant and these columns, after whitening."""
    count = len(readings)
    root = linalg.cholesky(linalg.toeplitz(rho ** np.arange(count)) / (1 - rho**2), lower=True)
    design = np.column_stack([np.ones(count), *columns])
    found, misfit, *_ = linalg.lstsq(linalg.solve(root, design), linalg.solve(root, readings))
    return found, misfit.sum()


READINGS = np.random.default_rng(0).normal((100, -3), size=(30, 2))


@pytest.mark.parametrize("which", [0, 4, -1])
def test_the_line_is_that_of_generalised_least_squares(which):
    line, rho = noise.fit(run_of(READINGS)), noise.CORRELATIONS[which]
    found, misfit = dense_fit(READINGS, rho, np.arange(30) - 14.5)
    assert line.level[0, which] + READINGS[0] == pytest.approx(found[0])
    assert line.slope[0, which] == pytest.approx(found[1])
    assert line.misfit[0, which] == pytest.approx(misfit)
    assert line.flat_misfit[0, which] == pytest.approx(dense_fit(READINGS, rho)[1])


def test_a_shortened_run_is_the_run_of_its_last_readings_and_remembers_the_noise():
    run = run_of(READINGS)
    noise.shorten(run, READINGS[19:], 1000)
    early, late = noise.fit(run_of(READINGS[:20])), noise.fit(run_of(READINGS[20:]))
    assert noise.fit(run).slope == pytest.approx(late.slope)
    assert noise.fit(run).misfit == pytest.approx(early.misfit + late.misfit)


def test_the_ratio_for_a_step_is_that_of_the_best_fits_with_and_without_it():
    step = np.arange(30) >= 25
    readings = READINGS + 4 * step[:, None]
    run = run_of(readings)
    shapes = noise.Shapes(np.array([5]), np.array([8]), 30)
    ratio = noise.change_ratios(run, noise.fit(run), readings[None, ::-1], shapes)[0, 0]

    def deviance(rho, *columns):
        """Minus twice the restricted log likelihood, with the noise's size fitted."""
        precision = linalg.inv(linalg.toeplitz(rho ** np.arange(30))).sum()
        return 56 * np.log(dense_fit(readings, rho, *columns)[1]) + 2 * np.log(precision)

    best = min(map(deviance, noise.CORRELATIONS))
    assert ratio == pytest.approx(best - deviance(0.0, step))


@pytest.mark.parametrize("rho", [0, 0.9])
def test_noise_alone_hints_at_a_change_no_more_often_than_stated(rho):
    random, sensors = np.random.default_rng(1), np.zeros(150, memory.layout(2))
    errors, hints = random.normal(size=(150, 2)), []
    for tick in range(80):
        errors = rho * errors + np.sqrt(1 - rho**2) * random.normal(size=errors.shape)
        rows, _ = memory.absorb(sensors, errors, np.zeros((150, 3)), tick, 3.0)
        hints.append(rows[:, records.SUSPECTS])
    shapes = 20
    assert np.mean(hints) < shapes * alarms.LIKELY_CHANGE
    assert not rows[:, records.CHANGED].any()


def test_the_quantiles_are_those_of_their_distributions():
    assert alarms.fisher(1e-9, 2, 40) == pytest.approx(stats.f.isf(1e-9, 2, 40), rel=1e-4)
    assert alarms.chi_square(1e-8, 3) == pytest.approx(stats.chi2.isf(1e-8, 3))
    assert alarms.normal(1e-3) == pytest.approx(stats.norm.isf(1e-3))


@pytest.mark.parametrize(("earlier", "calmer"), [(10.0, True), (1.0, False), (0.1, False)])
def test_a_run_tells_whether_it_is_calmer_than_those_before(earlier, calmer):
    random = np.random.default_rng(1)
    readings = np.vstack([random.normal(0, earlier, (60, 2)), random.normal(5, 1, (30, 2))])
    run = run_of(readings)
    noise.shorten(run, readings[-31:], 500)
    assert noise.calmer(run, noise.fit(run)) == [calmer]
