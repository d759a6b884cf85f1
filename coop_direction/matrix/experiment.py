"""The neural paper's experiment: 10 agents on a dense graph mix for 100 iterations.

The paper gives no matrix. Its smallest eigenvalue, 0.00177, is typical of B·Bᵀ for a
100 × 100 standard normal B, so that is ours.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from coop_direction.matrix.agent import Consensus, assemble, run_agent
from coop_direction.matrix.lockstep import Traffic, run_lockstep
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal
from coop_direction.spectrum.lobpcg.operations import Array

SIZE = 100
FAULTS = {"loss": 0.3, "delay": 0.3}


@dataclass(frozen=True)
class Experiment:
    """`truth` is dense LAPACK's. `refinement` is LOBPCG's value at each of its iterations."""

    links: list[tuple[int, int]]
    truth: float
    perfect: Consensus
    faulty: Consensus
    refinement: Array

    def summary(self) -> dict[str, Any]:
        estimates = self.perfect.history[-1, :, 0]
        return {
            "agents": len(estimates),
            "iterations": len(self.perfect.history) - 1,
            "true_eigenvalue": self.truth,
            "published_estimate": float(self.perfect.published[0]),
            "consensus_error": float(np.ptp(estimates)),
            "consensus_error_with_faults": float(np.ptp(self.faulty.history[-1])),
            "true_error": float(np.abs(estimates - self.truth).max()),
            "refined_eigenvalue": float(self.refinement[-1]),
            "refinement_iterations": len(self.refinement),
        }


def run_experiment(seed: int) -> Experiment:
    factor = np.random.default_rng(seed).standard_normal((SIZE, SIZE))
    matrix = factor @ factor.T
    parameters = SolverParameters(method="neural", graph="random", seed=seed)
    perfect, refinement = _run(matrix, parameters)
    faulty, _ = _run(matrix, SolverParameters.load({**vars(parameters), **FAULTS}))
    truth = float(np.linalg.eigvalsh(matrix)[0])
    return Experiment(parameters.links(parameters.agents), truth, perfect, faulty, refinement)


def _run(matrix: Array, parameters: SolverParameters) -> tuple[Consensus, Array]:
    values: dict[int, float] = {}

    def note(iteration: int, value: float, _residual: float) -> None:
        values[iteration] = value

    parts = deal(csr_matrix(matrix), parameters)
    traffic = Traffic()
    outcomes = run_lockstep({s.agent: run_agent(s, parameters, note) for s in parts}, traffic)
    consensus = assemble(outcomes, traffic).consensus
    assert consensus is not None
    return consensus, np.array(list(values.values()))
