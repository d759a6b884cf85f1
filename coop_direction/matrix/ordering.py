"""Which rows belong together. Rows that are strongly coupled should share an agent."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

Indices = NDArray[np.intp]

_OVERLAP_STEPS = 8


def coupling(matrix: csr_matrix) -> csr_matrix:
    """Each entry's strength, a_ij² / |a_ii·a_jj|, at most 1."""
    size = matrix.shape[0]
    rows = np.repeat(np.arange(size), np.diff(matrix.indptr))
    diagonal = np.sqrt(np.abs(matrix.diagonal()))
    entries = np.abs(matrix.data)
    strength = (entries / np.maximum(diagonal[rows] * diagonal[matrix.indices], entries)) ** 2
    return csr_matrix((strength, matrix.indices, matrix.indptr), shape=matrix.shape)


def split(strength: csr_matrix, parts: int) -> list[Indices]:
    """Row sets of equal size, by halving along the graph's longest axis again and again.

    A strong coupling counts as a short edge, so cuts fall on weak ones.
    """
    lengths = strength.copy()
    lengths.data = 1 / (lengths.data + 1e-3)
    return _halve(lengths, np.arange(strength.shape[0]), parts)


def _halve(lengths: csr_matrix, rows: Indices, parts: int) -> list[Indices]:
    if parts == 1:
        return [rows]
    first = parts // 2
    cut = len(rows) * first // parts
    order = _along_axis(lengths, cut)
    found = []
    for side, count in ((np.sort(order[:cut]), first), (np.sort(order[cut:]), parts - first)):
        found += _halve(lengths[side][:, side], rows[side], count) if count > 1 else [rows[side]]
    return found


def _along_axis(lengths: csr_matrix, cut: int) -> Indices:
    """Component by component; the one that the cut falls in runs from one end to the other."""
    labels = connected_components(lengths, connection="strong")[1]
    order = np.argsort(labels, kind="stable")
    places = np.flatnonzero(labels[order] == labels[order[cut]])
    members = order[places]
    from_end = dijkstra(lengths, indices=members[0])[members]
    from_start = dijkstra(lengths, indices=members[np.argmax(from_end)])[members]
    if (end := np.argmax(from_start)) != 0:
        from_end = dijkstra(lengths, indices=members[end])[members]
    order[places] = members[np.argsort(from_start - from_end, kind="stable")]
    return order


def overlap(strength: csr_matrix, own: Indices) -> Indices:
    """Other agents' rows that pull hardest on `own`: no more than it has, or half the rest."""
    size = strength.shape[0]
    room = min(len(own), (size - len(own)) // 2)
    quota = -(-room // _OVERLAP_STEPS)
    inside = np.zeros(size, dtype=bool)
    pull = np.zeros(size)
    added, fringe, taken = own, own[:0], own[:0]
    for _ in range(_OVERLAP_STEPS):
        inside[added] = True
        links = strength[added]
        outward = ~inside[links.indices]
        np.add.at(pull, links.indices[outward], links.data[outward])
        fringe = np.union1d(fringe[~inside[fringe]], links.indices[outward])
        added = fringe[np.argsort(-pull[fringe], kind="stable")[: min(quota, room - len(taken))]]
        if not len(added):
            break
        taken = np.concatenate([taken, added])
    return taken
