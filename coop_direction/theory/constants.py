"""The numbers that decide how fast a graph learns.

`weighted` is always L_w, the Laplacian of the weights 1/max(d_i, d_j). What is zero or infinite
because the graph is split is decided from its links, never from a rounded eigenvalue.
"""

import math

import numpy as np

from coop_direction.theory.graph import Array
from coop_direction.world.spectrum import parts

_BISECTIONS = 64


def hitting_time(weighted: Array) -> float:
    """The longest expected time for the very lazy Metropolis walk to reach one node from another.

    The walk is I − L_w/4, and visits all nodes equally often. So the time from i to j is
    4n(G_jj − G_ij), where G is the pseudoinverse of L_w, to which any constant may be added.
    """
    if len(parts(weighted)) > 1:
        return math.inf
    size = len(weighted)
    green = np.linalg.inv(weighted + 1 / size)
    return float(4 * size * (green.diagonal() - green.min(axis=0)).max())


def sieve_constant(weighted: Array) -> float:
    """The learning rate with one sensor that always reads, at the worst node."""
    if len(parts(weighted)) > 1:
        return 0.0
    return float(smallest_after_grounding(weighted, 1.0).min())


def smallest_after_grounding(matrix: Array, amount: float) -> Array:
    """For each node m, the smallest eigenvalue of matrix + amount·e_m·e_mᵀ.

    It lies between the matrix's two smallest eigenvalues, where the secular function
    1/amount + Σ u_km²/(λ_k − x) rises through zero. One decomposition thus serves every m.
    """
    values, vectors = np.linalg.eigh(matrix)
    if len(values) == 1:
        return values + amount
    shares = vectors**2
    low, high = np.full_like(values, values[0]), np.full_like(values, values[1])
    with np.errstate(divide="ignore", invalid="ignore"):  # A closed bracket sits on a pole.
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            below = (shares / (values - middle[:, None])).sum(axis=1) < -1 / amount
            low, high = np.where(below, middle, low), np.where(below, high, middle)
    return (low + high) / 2
