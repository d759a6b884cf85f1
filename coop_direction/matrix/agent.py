"""One agent's whole job, the same on every transport, and the answer that all jobs add up to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from coop_direction.matrix.lockstep import Traffic
from coop_direction.matrix.neural import predict_and_mix
from coop_direction.matrix.ordering import Indices
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import Part
from coop_direction.matrix.refine import Hints, refine
from coop_direction.spectrum.lobpcg.iteration import Estimate
from coop_direction.spectrum.lobpcg.operations import Array, Exchanges, Program, through_root

Progress = Callable[[int, float, float], None]
"""Is told each iteration's number, first eigenvalue and largest residual."""


@dataclass(frozen=True)
class Outcome:
    """What one agent knows at the end, in the units of the user's matrix."""

    eigenvalues: Array
    residuals: Array
    converged: bool
    iterations: int
    rows: Indices
    vectors: Array
    published: Array | None
    history: Array | None
    block_eigenvalues: Array | None


def run_agent(
    part: Part,
    parameters: SolverParameters,
    progress: Progress | None = None,
    start: Array | None = None,
) -> Exchanges[Outcome]:
    """`start` holds own rows of up to k first guesses."""
    return through_root(_job(part, parameters, progress, start), part.agent, part.agents)


def _job(
    part: Part, parameters: SolverParameters, progress: Progress | None, start: Array | None
) -> Program[Outcome]:
    k, unit = parameters.k, part.unit

    def watch(estimate: Estimate) -> None:
        if progress is not None:
            residual = estimate.residuals[:k].max() / abs(unit)
            progress(estimate.iterations, estimate.values[0] / unit, residual)

    hints, mixing = Hints(start), None
    if parameters.method == "neural":
        mixing = yield from predict_and_mix(part, parameters)
        # The predictions save no iterations as a start or a shift; the modes behind them do.
        hints = Hints(start, coarse=mixing.prediction.modes)
    estimate = yield from refine(part, parameters, hints, watch)
    return Outcome(
        estimate.values[:k] / unit + 0.0,  # Adding zero turns -0.0 into 0.0.
        estimate.residuals[:k] / abs(unit),
        estimate.converged,
        estimate.iterations,
        part.rows,
        estimate.vectors[:, :k].copy(),
        mixing.published / unit if mixing else None,
        mixing.history / unit if mixing else None,
        mixing.prediction.truth / unit if mixing else None,
    )


@dataclass(frozen=True)
class Consensus:
    """The neural method's result. `history` is by round, agent and eigenvalue; round 0 holds
    the networks' predictions of `block_eigenvalues`."""

    published: Array
    history: Array
    block_eigenvalues: Array


@dataclass(frozen=True)
class Solution:
    """Eigenvalues from the wanted end inwards, ‖Ax - λx‖ for each, and unit vectors as columns."""

    eigenvalues: Array
    residuals: Array
    eigenvectors: Array
    converged: bool
    iterations: int
    agents: int
    traffic: Traffic
    consensus: Consensus | None


def assemble(outcomes: Sequence[Outcome], traffic: Traffic) -> Solution:
    first = outcomes[0]
    vectors = np.empty((sum(len(outcome.rows) for outcome in outcomes), len(first.eigenvalues)))
    for outcome in outcomes:
        vectors[outcome.rows] = outcome.vectors
    consensus = None
    if first.published is not None:
        consensus = Consensus(
            first.published,
            np.array([outcome.history for outcome in outcomes]).swapaxes(0, 1),
            np.array([outcome.block_eigenvalues for outcome in outcomes]),
        )
    return Solution(
        first.eigenvalues, first.residuals, vectors, first.converged, first.iterations,
        len(outcomes), traffic, consensus,
    )  # fmt: skip
