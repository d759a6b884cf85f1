"""LOBPCG steps in rows that are far stiffer than the vector being sought, such as penalties.

A vector's entries there are tiny, and so are the steps that they need: too short for a Gram
matrix to show them beside anything else.
"""

from dataclasses import replace

import numpy as np

from coop_direction.matrix.schwarz import Schwarz
from coop_direction.spectrum.lobpcg.iteration import Estimate, Lobpcg
from coop_direction.spectrum.lobpcg.operations import Array, Program, Reduce

_CONSPICUOUS = 100  # times the error that its value may have, for a residual
_PATIENCE = 5


def apart_from(vectors: Array, search: Array) -> Program[Array]:
    """Own rows of the search directions, less what they hold of the orthonormal `vectors`."""
    shares = yield Reduce((vectors.T @ search).ravel())
    return search - vectors @ shares.reshape(vectors.shape[1], -1)


def relax(solver: Lobpcg, schwarz: Schwarz, best: Estimate, limit: int) -> Program[Estimate]:
    """Shrink residuals that are large only in stiff rows.

    Beside a penalty of 1e20, a right value can have a residual that is larger than itself.
    """
    wanted, errors = solver.goal.wanted, _errors(solver, best)

    def overshoot(estimate: Estimate) -> float:
        return float((estimate.residuals[:wanted] / errors[:wanted]).max())

    search_stiff_rows(solver, schwarz, best)
    estimate = best
    if overshoot(best) > _CONSPICUOUS:
        while overshoot(best) > 1 and estimate.iterations < min(best.iterations + _PATIENCE, limit):
            estimate = yield from solver.iterate()
            if estimate.converged and overshoot(estimate) < overshoot(best) / 2:
                best = estimate
    return replace(best, iterations=estimate.iterations)


def _errors(solver: Lobpcg, estimate: Estimate) -> Array:
    return solver.goal.tolerance * np.abs(estimate.values) + estimate.roundings


def search_stiff_rows(solver: Lobpcg, schwarz: Schwarz, estimate: Estimate) -> None:
    """From now on, step only in rows whose rounding exceeds the error that a value may have."""
    stiff = np.zeros_like(solver.vectors)
    errors = _errors(solver, estimate)
    stiff[:, : len(errors)] = np.asarray(solver.goal.rounding)[:, None] > errors

    def precondition(residual: Array) -> Program[Array]:
        return stiff * (yield from schwarz.apply(stiff * residual))

    solver.forget_steps()
    solver.precondition = precondition
