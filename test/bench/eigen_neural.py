"""How many LOBPCG iterations the neural method saves as a start, a shift or a coarse space.

Usage: python test/bench/eigen_neural.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from coop_direction.matrix.lockstep import Traffic, run_lockstep
from coop_direction.matrix.matrix_file import read_matrix
from coop_direction.matrix.neural import predict_and_mix
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal
from coop_direction.matrix.refine import Hints, refine
from coop_direction.spectrum.lobpcg.operations import through_root

NAMES = ("LFAT5", "ani1", "lund_a", "karate", "zenios", "1138_bus", "bcsstk13", "ani4")
SEEDS = range(3)


def lowest_mode(mixing):
    mode = mixing.prediction.modes[:, :1]
    return -mode if mode.sum() < 0 else mode


def weighted_start(mixing):
    """Blocks that the networks expect to be soft get the most of the starting vector."""
    published = mixing.published[0]
    above = (mixing.prediction.values[0] - published) / abs(published)
    return Hints(start=lowest_mode(mixing) * np.exp(-np.clip(above, -5, 5)))


USES = {
    "none": lambda mixing: Hints(),
    "start": weighted_start,
    "unweighted": lambda mixing: Hints(start=lowest_mode(mixing)),
    "shift": lambda mixing: Hints(shift=mixing.published[0] - abs(mixing.published[0])),
    "coarse": lambda mixing: Hints(coarse=mixing.prediction.modes),
}


def together(parts, program):
    programs = {s.agent: through_root(program(s), s.agent, s.agents) for s in parts}
    return run_lockstep(programs, Traffic())


def iterations(parts, parameters, hints):
    estimate = together(parts, lambda s: refine(s, parameters, hints[s.agent], lambda _: None))[0]
    assert estimate.converged
    return estimate.iterations, estimate.values[0]


def measure(matrix, seed):
    parameters = SolverParameters(seed=seed)
    parts = deal(matrix, parameters)
    mixings = together(parts, lambda part: predict_and_mix(part, parameters))
    runs = [iterations(parts, parameters, [use(m) for m in mixings]) for use in USES.values()]
    predicted = np.array([(m.prediction.values[0], m.prediction.truth[0]) for m in mixings])
    miss = np.abs(np.diff(predicted)).sum() / np.abs(predicted[:, 1]).sum()
    return [100 * miss, mixings[0].published[0] / runs[0][1], *(count for count, _ in runs)]


def main(folder):
    print(f"Means of {len(SEEDS)} seeds. Iterations by what the neural method was used for.")
    print(f"{'matrix':10}{'miss, %':>11}{'÷ true':>11}", *(f"{use:>10}" for use in USES))
    total = 0
    for name in NAMES:
        matrix = read_matrix(Path(folder, "matrices", f"{name}.mtx"))
        row = np.mean([measure(matrix, seed) for seed in SEEDS], axis=0)
        total += row[2:]
        print(
            f"{name:10}{row[0]:11.2f}{row[1]:11.3g}", *(f"{n:10.1f}" for n in row[2:]), flush=True
        )
    print(f"{'total':32}", *(f"{n:10.1f}" for n in total))


if __name__ == "__main__":
    main(*sys.argv[1:])
