"""Badly scaled matrices against an exact count of their eigenvalues.

Usage: python test/bench/eigen_scaling.py FIRST_SEED LAST_SEED
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import statistics
import sys
from pathlib import Path

from coop_direction.matrix.local import solve

sys.path.insert(0, str(Path(__file__).parents[1]))
from matrix_examples import SCALINGS, badly_scaled, misplaced_values


def main(first, last):
    for kind in SCALINGS:
        iterations, unsolved, wrong = [], [], []
        for seed in range(int(first), int(last) + 1):
            matrix, options = badly_scaled(kind, seed)
            solution = solve(matrix, **options)
            iterations.append(solution.iterations)
            if not solution.converged:
                unsolved.append(seed)
            elif misplaced_values(matrix, solution, options["largest"]):
                wrong.append(seed)
        median = statistics.median(iterations)
        print(f"{kind}: {median:g} iterations; not converged {unsolved}; wrong {wrong}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
