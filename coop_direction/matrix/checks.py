"""Checks that a matrix is real, square, finite, symmetric and within the limits."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse

from coop_direction.errors import InputError

MAX_ROWS = 5_000_000
MAX_ENTRIES = 50_000_000
MAX_ENTRY = 1e290


def check_shape(shape: tuple[int, ...], entries: int) -> None:
    """Needs only a file's header. A dense matrix counts every entry, zeros too."""
    if len(shape) != 2:
        raise InputError(f"not a matrix: it has {len(shape)} dimensions")
    if shape[0] != shape[1]:
        raise InputError(f"not square: {shape[0]:,} rows and {shape[1]:,} columns")
    if shape[0] < 1:
        raise InputError("the matrix is empty")
    if shape[0] > MAX_ROWS:
        raise InputError(f"too large: {shape[0]:,} rows, and the limit is {MAX_ROWS:,}")
    if entries > MAX_ENTRIES:
        raise InputError(f"too large: {entries:,} entries, and the limit is {MAX_ENTRIES:,}")


def symmetric_matrix(matrix: Any) -> csr_matrix:
    """A sparse float64 copy. Asymmetry that is only rounding is averaged away."""
    if not issparse(matrix):
        matrix = np.asarray(matrix)
    check_shape(matrix.shape, matrix.size)
    if matrix.dtype.kind not in "biufc":
        raise InputError(f"not numbers: its entries are of type {matrix.dtype}")
    precision = np.finfo(matrix.dtype).eps if matrix.dtype.kind in "fc" else 0.0
    if matrix.dtype.kind == "c":
        if abs(matrix.imag).max() != 0:
            raise InputError("not real: it has complex entries")
        matrix = matrix.real
    matrix = csr_matrix(matrix.astype(np.float64))
    matrix.sum_duplicates()
    if len(bad := np.flatnonzero(~(np.abs(matrix.data) <= MAX_ENTRY))):
        row, column = _place(matrix, bad[0])
        value = matrix.data[bad[0]]
        cause = f"too large (the limit is {MAX_ENTRY:g})" if np.isfinite(value) else "not finite"
        raise InputError(f"{cause}: row {row + 1}, column {column + 1} holds {value}")
    skew = csr_matrix(matrix - matrix.T)
    if not skew.nnz:
        return matrix
    # Each entry is judged against its own row and column, which may be far below the largest.
    scale = np.sqrt(abs(matrix).max(axis=1).toarray().ravel())
    allowed = np.repeat(scale, np.diff(skew.indptr)) * scale[skew.indices]
    if len(bad := np.flatnonzero(np.abs(skew.data) > max(1e-10, 8 * precision) * allowed)):
        row, column = _place(skew, bad[0])
        raise InputError(
            f"not symmetric: row {row + 1}, column {column + 1} holds {matrix[row, column]:.12g} "
            f"but row {column + 1}, column {row + 1} holds {matrix[column, row]:.12g}"
        )
    return csr_matrix((matrix + matrix.T) / 2)


def _place(matrix: csr_matrix, entry: int) -> tuple[int, int]:
    return int(np.searchsorted(matrix.indptr, entry, side="right")) - 1, int(matrix.indices[entry])
