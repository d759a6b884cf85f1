"""The true eigenvalues of a swarm's graph, solved centrally from a dense or sparse Laplacian.

What is zero because the graph is split is decided from its links, never from a rounded value.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import eigsh

from coop_direction.world.frames import Floats
from coop_direction.world.graphs import Links, adjacency

_DENSE_UP_TO = 300
_SHIFT = -1e-6  # Just below zero, so that a singular Laplacian can be factored.


def laplacian_of(links: Links, present: NDArray[np.bool_]) -> sparse.csr_matrix:
    """The unweighted Laplacian of the robots that are present."""
    return csgraph.laplacian(adjacency(len(present), links)[present][:, present]).tocsr()


def parts(matrix: Any) -> list[NDArray[np.intp]]:
    """The members of each connected part of an adjacency or Laplacian matrix."""
    _, labels = csgraph.connected_components(matrix != 0, directed=False)
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def algebraic_connectivity(laplacian: Any) -> float:
    """λ₂: 0 for a split swarm or a lone robot."""
    return _lowest(laplacian, 2) if laplacian.shape[0] > 1 and len(parts(laplacian)) == 1 else 0.0


def weighted_connectivity(
    positions: Floats, links: Links, present: NDArray[np.bool_], radius: float
) -> float:
    """λ₂ of the robots that are present, where a link of length d weighs 1 − (d/radius)²."""
    lengths = np.linalg.norm(positions[links[:, 0]] - positions[links[:, 1]], axis=1)
    weights = np.maximum(1 - (lengths / radius) ** 2, 0.0)
    half = sparse.csr_matrix((weights, links.T), shape=(len(present), len(present)))
    return algebraic_connectivity(csgraph.laplacian((half + half.T)[present][:, present]).tocsr())


def part_connectivities(laplacian: Any) -> Floats:
    """For each robot, λ₂ of its connected part."""
    values = np.zeros(laplacian.shape[0])
    for part in parts(laplacian):
        if len(part) > 1:
            values[part] = _lowest(laplacian[part][:, part], 2)
    return values


def max_eigenvalue(laplacian: Floats) -> float:
    return float(np.linalg.eigvalsh(laplacian)[-1])


def learning_rates(weighted: Any, reading_rates: Floats) -> Floats:
    """For each robot, the least eigenvalue of L_w + diag(p) on its part: 0 if none there senses."""
    grounded = sparse.csr_matrix(weighted) + sparse.diags(reading_rates)
    rates = reading_rates.astype(float)
    for part in parts(weighted):
        if len(part) > 1 and reading_rates[part].any():
            rates[part] = _lowest(grounded[part][:, part], 1)
    return rates


def learning_rate(weighted: Any, reading_rates: Floats) -> float:
    """That of the slowest part."""
    return float(learning_rates(weighted, reading_rates).min())


def _lowest(matrix: Any, rank: int) -> float:
    """The smallest eigenvalue for rank 1, the next for rank 2."""
    matrix, size = sparse.csc_matrix(matrix), matrix.shape[0]
    if size <= _DENSE_UP_TO:
        return max(float(np.linalg.eigvalsh(matrix.toarray())[rank - 1]), 0.0)
    start = np.random.default_rng(0).standard_normal(size)
    return max(float(eigsh(matrix, rank, sigma=_SHIFT, v0=start)[0].max()), 0.0)
