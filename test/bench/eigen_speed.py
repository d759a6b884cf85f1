"""CPU seconds to the smallest eigenpair, beside scipy's solvers, all held to one residual.

Usage: python test/bench/eigen_speed.py DATA_FOLDER [SECONDS]
A solver is stopped after SECONDS (default 60; a sixth of that on the small matrices).
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh, lobpcg

from coop_direction.matrix.local import solve
from coop_direction.matrix.matrix_file import read_matrix

sys.path.insert(0, str(Path(__file__).parents[1]))
from matrix_examples import grid_laplacian

NAMES = ("LFAT5", "ani1", "lund_a", "karate", "zenios", "1138_bus", "bcsstk13", "ani4")


def limited(matrix, seconds):
    deadline = time.process_time() + seconds

    def multiply(vectors):
        if time.process_time() > deadline:
            raise TimeoutError
        return matrix @ vectors

    return LinearOperator(matrix.shape, multiply, matmat=multiply, dtype=float)


def contenders(matrix, value, allowed, seconds):
    """Each gives a unit vector. Shift-invert is told where the eigenvalue is; nobody else is."""
    start = np.random.default_rng(0).standard_normal((matrix.shape[0], 1))
    arpack = {"k": 1, "tol": allowed / abs(value), "v0": start[:, 0], "maxiter": 10**7}
    return {
        "10 agents": lambda: solve(matrix).eigenvectors,
        "1 agent": lambda: solve(matrix, agents=1).eigenvectors,
        "eigsh": lambda: eigsh(limited(matrix, seconds), which="SA", **arpack)[1],
        "lobpcg": lambda: lobpcg(
            limited(matrix, seconds), start.copy(), tol=allowed, maxiter=10**6, largest=False
        )[1],
        "shift-invert": lambda: eigsh(matrix.tocsc(), sigma=min(0, 1.1 * value), **arpack)[1],
    }


def timed(run, matrix, value, allowed, seconds):
    """The best of up to five runs."""
    times = []
    while len(times) < 5 and sum(times) < 2:
        began = time.process_time()
        try:
            vector = run()[:, 0]
        except TimeoutError:
            return f">{seconds:.0f}"
        times.append(time.process_time() - began)
    accurate = np.linalg.norm(matrix @ vector - value * vector) <= 2 * allowed
    return f"{min(times):.3g}" if accurate else "missed"


def main(folder, seconds=60):
    warnings.simplefilter("ignore")
    matrices = {name: read_matrix(Path(folder, "matrices", f"{name}.mtx")) for name in NAMES}
    for name, matrix in {**matrices, "grid": grid_laplacian(500)}.items():
        limit = float(seconds) / (1 if name == "grid" else 6)
        ours = solve(matrix)
        value = ours.eigenvalues[0]
        allowed = 1e-7 * abs(value) + 1e-14 * abs(matrix).sum(axis=1).max()
        cells = [
            f"{label} {timed(run, matrix, value, allowed, limit)}"
            for label, run in contenders(matrix, value, allowed, limit).items()
        ]
        about = f"{name}, n = {matrix.shape[0]}, {value:.9g} in {ours.iterations} iterations"
        print(about, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
