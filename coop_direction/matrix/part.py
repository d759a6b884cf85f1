"""Deals a matrix out: what one agent holds, and which rows it swaps with whom."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, diags

from coop_direction.errors import InputError
from coop_direction.matrix.ordering import Indices, coupling, overlap, split
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.scales import row_scales
from coop_direction.spectrum.lobpcg.operations import Array, Exchange, Program

MAX_VECTOR_ENTRIES = 50_000_000
"""Rows times k. The solver keeps about 25 numbers for each."""

_GRADED = 1e8


@dataclass(frozen=True)
class Border:
    """Rows of other agents that this one reads, stacked after its own, and the reverse."""

    lent: Mapping[int, Indices]
    borrowed: Mapping[int, slice]

    def parcels(self, vectors: Array) -> dict[int, Array]:
        return {peer: vectors.take(rows, axis=0) for peer, rows in self.lent.items()}


@dataclass(frozen=True)
class Part:
    """One agent's part of unit·A, whose smallest eigenvalues are the ones wanted.

    `rows` are its rows' numbers in the user's matrix. `strip` is those rows, with the columns
    of own rows first and then the halo's. `patch` is the square block on own rows and overlap.
    `scales` are the `row_scales` of the patch's rows, and `graded` tells if any two in the whole
    matrix are far apart.
    `norm` and `lowest` are Gershgorin's bounds on the size of eigenvalues and on the smallest.
    `fingerprint` is equal on all parts of one deal, and `entries` is their mean size.
    """

    agent: int
    agents: int
    size: int
    unit: float
    norm: float
    lowest: float
    graded: bool
    fingerprint: int
    entries: int
    rows: Indices
    strip: csr_matrix
    halo: Border
    patch: csr_matrix
    overlap: Border
    scales: Array

    def multiply(self, vectors: Array) -> Program[Array]:
        """Own rows of the product with a block of vectors."""
        got = yield Exchange(self.halo.parcels(vectors))
        return self.strip @ np.concatenate([vectors, *(got[peer] for peer in self.halo.borrowed)])


def deal(matrix: csr_matrix, parameters: SolverParameters) -> list[Part]:
    """One part for each agent, from a matrix that `symmetric_matrix` has passed."""
    size = matrix.shape[0]
    if parameters.k > size:
        raise InputError(f"k is {parameters.k}, but the matrix has only {size} eigenvalues")
    if parameters.k * size > MAX_VECTOR_ENTRIES:
        raise InputError(f"k may be at most {MAX_VECTOR_ENTRIES // size} for {size:,} rows")
    matrix, unit = _normalized(matrix, parameters)
    sums = np.asarray(abs(matrix).sum(axis=1)).ravel()
    diagonal = matrix.diagonal()
    bounds = (float(sums.max()) or 1.0, float((diagonal + np.abs(diagonal) - sums).min()))
    scales = row_scales(matrix)
    graded = bool(scales.max() > _GRADED * scales.min())
    agents = min(parameters.agents, size)
    strength = coupling(matrix)
    groups = split(strength, agents)
    owner, place = np.empty(size, dtype=np.intp), np.empty(size, dtype=np.intp)
    for agent, rows in enumerate(groups):
        owner[rows], place[rows] = agent, np.arange(len(rows))
    strips = [matrix[rows] for rows in groups]
    outside = [np.unique(s.indices[owner[s.indices] != agent]) for agent, s in enumerate(strips)]
    halos = _borders(groups, outside, owner, place)
    overlaps = _borders(groups, [overlap(strength, rows) for rows in groups], owner, place)
    fingerprint = zlib.crc32(matrix.data.astype("<f4").tobytes())
    for covered, _ in overlaps:
        fingerprint = zlib.crc32(covered.astype("<i4").tobytes(), fingerprint)
    return [
        Part(
            agent, agents, size, unit, *bounds, graded, fingerprint, matrix.nnz // agents, rows,
            strip[:, read], halo, matrix[covered][:, covered], border, scales[covered],
        )
        for agent, (rows, strip, (read, halo), (covered, border)) in enumerate(
            zip(groups, strips, halos, overlaps, strict=True)
        )
    ]  # fmt: skip


def _normalized(matrix: csr_matrix, parameters: SolverParameters) -> tuple[csr_matrix, float]:
    """Entries near 1, so that squares neither overflow nor vanish. A power of two is exact."""
    if parameters.laplacian:
        matrix = matrix - diags(matrix.diagonal())
        matrix = csr_matrix(diags(np.asarray(matrix.sum(axis=1)).ravel()) - matrix)
    exponent = math.frexp(np.abs(matrix.data).max(initial=0.0))[1]
    unit = math.ldexp(-1.0 if parameters.largest else 1.0, min(-exponent, 1000))
    matrix = matrix * unit
    matrix.eliminate_zeros()
    return matrix, unit


def _borders(
    groups: Sequence[Indices], wanted: Sequence[Indices], owner: Indices, place: Indices
) -> list[tuple[Indices, Border]]:
    """For each agent, its own rows followed by those it wants, and the swaps that fetch them."""
    lent: list[dict[int, Indices]] = [{} for _ in groups]
    found = []
    for agent, (own, rows) in enumerate(zip(groups, wanted, strict=True)):
        rows = rows[np.lexsort((rows, owner[rows]))]
        peers, starts, counts = np.unique(owner[rows], return_index=True, return_counts=True)
        borrowed = {}
        for peer, start, count in zip(peers.tolist(), starts, counts, strict=True):
            lent[peer][agent] = place[rows[start : start + count]]
            borrowed[peer] = slice(len(own) + start, len(own) + start + count)
        found.append((np.concatenate([own, rows]), Border(lent[agent], borrowed)))
    return found
