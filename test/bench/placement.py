"""The swapping search of `analyze --place` against every possible set, on random layouts."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from coop_direction.theory.graph import Graph, laplacian
from coop_direction.theory.placement import Search
from coop_direction.world.spectrum import parts


def main():
    random = np.random.default_rng(0)
    ratios = []
    while len(ratios) < 100:
        size, count = int(random.integers(12, 23)), int(random.integers(2, 6))
        pairs = KDTree(random.random((size, 2))).query_pairs(0.35, output_type="ndarray")
        matrix = laplacian(Graph.of(size, pairs).adjacency(weighted=True))
        if len(parts(matrix)) > count:
            continue
        rate = float(random.choice([0.2, 1.0]))
        chosen = np.array(list(itertools.combinations(range(size), count)))
        stack = np.tile(matrix, (len(chosen), 1, 1))
        stack[np.arange(len(chosen))[:, None], chosen, chosen] += rate
        search = Search(matrix, rate)
        ratios.append(search.rate_of(search.local(count)) / np.linalg.eigvalsh(stack)[:, 0].max())
    best = sum(ratio > 1 - 1e-6 for ratio in ratios)
    print(f"the best set in {best} of {len(ratios)} layouts; worst rate {min(ratios):.4f} of best")


if __name__ == "__main__":
    main()
