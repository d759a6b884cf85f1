"""Solves with one agent's shifted block, and tells when that block is not positive definite."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_matrix, diags
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from coop_direction.spectrum.lobpcg.operations import Array

Solve = Callable[[Array], Array]

# A sparse factor ends in a dense block about as wide as the graph's band.
_WIDEST_BAND = 2000


def factor(block: csr_matrix, shift: float, scales: Array) -> Solve | None:
    """Applies about (block - shift·I)⁻¹, or None if that is not positive definite.

    Its diagonal is raised by a hair of its rows' `scales`, so a singular one passes.
    """
    size = block.shape[0]
    diagonal = block.diagonal() - shift
    raised = 1e-14 * (scales + abs(shift))
    if (diagonal + raised).min() <= 0:
        return None
    if size <= 64 or block.nnz > 0.2 * size**2:
        return dense_factor(block.toarray() + np.diag(raised - shift))
    if _fills_in(block):
        return lambda residual: residual / (diagonal + raised)[:, None]
    try:
        lu = splu(
            csr_matrix(block + diags(raised - shift)).T,
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=4,
            panel_size=4,
            options={"SymmetricMode": True},
        )
    except RuntimeError:  # A pivot is exactly zero.
        return None
    # Without row swaps the pivots have the signs of the eigenvalues (Sylvester).
    definite = np.array_equal(lu.perm_r, lu.perm_c) and lu.U.diagonal().min() > 0
    return lu.solve if definite else None


def dense_factor(matrix: Array) -> Solve | None:
    """Applies the inverse, given the lower triangle, or None if not positive definite."""
    triangle, failed = lapack.dpotrf(matrix, lower=True)
    return None if failed else lambda residual: lapack.dpotrs(triangle, residual, lower=True)[0]


def _fills_in(block: csr_matrix) -> bool:
    """Whether the graph is both wide and far from a tree, as random graphs are."""
    size = block.shape[0]
    if size <= _WIDEST_BAND or (block.nnz - size) / 2 - size < 2 * _WIDEST_BAND:
        return False
    place = np.argsort(reverse_cuthill_mckee(block, symmetric_mode=True))
    band = np.abs(np.repeat(place, np.diff(block.indptr)) - place[block.indices]).max()
    return bool(band > _WIDEST_BAND)
