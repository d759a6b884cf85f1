"""The size of each row, for matrices whose rows differ by many orders of magnitude.

A penalty of 1e20 on one row says nothing of how accurate an eigenvalue of the other rows can
be. So nothing in the solver is measured against ‖A‖. With the scales w of this module, Σ wᵢxᵢ²
bounds |x|ᵀ|A||x|: it is the size of the entries that a vector x touches.
"""

import numpy as np
from scipy.sparse import csr_matrix

from coop_direction.spectrum.lobpcg.operations import Array

# Squares of steps stay finite. LOBPCG vouches for no error as small as the rounding of this.
_SMALLEST = 1e-130


def row_scales(matrix: csr_matrix) -> Array:
    """wᵢ = Σⱼ |aᵢⱼ| dᵢ / dⱼ, which is the row's absolute sum where all rows are alike.

    dᵢ² is the diagonal entry or, if that is small, what eliminating another row would put there.
    An empty row is as small as the smallest other. No entry may exceed 1.
    """
    sizes = abs(matrix)
    if not sizes.nnz:
        return np.ones(matrix.shape[0])
    filled = sizes.copy()
    filled.data *= sizes.data / _row_maxima(sizes)[sizes.indices]
    roots = np.sqrt(np.maximum(np.maximum(sizes.diagonal(), _row_maxima(filled)), _SMALLEST))
    scales = roots * (sizes @ (1 / roots))
    return np.maximum(scales, max(scales[scales > 0].min(), _SMALLEST))


def _row_maxima(matrix: csr_matrix) -> Array:
    return matrix.max(axis=1).toarray().ravel()
