"""One MPI rank against two on the 250,000-row grid, both with the same 10 agents.

Usage: python test/bench/eigen_mpi.py [REPEATS]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scipy.sparse import save_npz

from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import deal

sys.path.insert(0, str(Path(__file__).parents[1]))
from matrix_examples import grid_laplacian, grid_spectrum


def run(path, ranks):
    command = [sys.executable, "-m", "coop_direction", "eigen", path, "--json"]
    began = time.perf_counter()
    done = subprocess.run(
        [*command, "--transport", "mpi", "--ranks", str(ranks)], capture_output=True, check=True
    )
    whole, result = time.perf_counter() - began, json.loads(done.stdout)
    assert abs(result["eigenvalues"][0] / grid_spectrum(500)[0] - 1) < 1e-7
    print(f"{ranks} ranks: {whole:.2f} s in all, {result['seconds']:.2f} s without start-up")
    return whole


def main(repeats=3):
    matrix = grid_laplacian(500)
    parts = deal(matrix, SolverParameters())
    held = max(sum(s.patch.shape[0] for s in half) for half in (parts[:5], parts[5:]))
    print(f"One of two ranks holds {held / matrix.shape[0]:.0%} of the rows, overlap included.")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "grid.npz"))
        save_npz(path, matrix, compressed=False)
        one, two = zip(*((run(path, 1), run(path, 2)) for _ in range(int(repeats))), strict=True)
    print(f"Two ranks are {min(one) / min(two):.2f} times as fast, start-up and reading included.")


if __name__ == "__main__":
    main(*sys.argv[1:])
