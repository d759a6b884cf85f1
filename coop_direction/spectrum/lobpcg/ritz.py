"""The Rayleigh-Ritz step of LOBPCG, from Gram matrices alone."""

import numpy as np

from coop_direction.spectrum.lobpcg.operations import Array

# Directions this close to the span of the others would amplify rounding in the Gram matrices.
_DEPENDENT = 1e-10
_RESOLVED = 1e-4


def rayleigh_ritz(gram: Array, energy: Array, block: int, tie: float = 0.0) -> tuple[Array, Array]:
    """The lowest Ritz values of a basis S, given SᵀS and SᵀAS, and coefficients for [X P].

    The first `block` columns of S are the old X. The new X holds the Ritz vectors; P is
    orthonormal, orthogonal to X, and spans with it the old X too. Where S spans too little
    there are fewer than `block` values, and the spare columns are zero.

    A new direction must be lower than X by `tie` to displace it. Otherwise, at a repeated
    eigenvalue, rounding would swap converged vectors for ones with residuals of √ε.
    """
    old, new = _orthonormal_frame(gram, block)
    lift = gram @ new
    values, vectors = _diagonalize(np.hstack([old, new]), energy + tie * lift @ lift.T)
    found = min(block, len(values))
    values[:found] -= tie * ((lift.T @ vectors[:, :found]) ** 2).sum(axis=0)
    order = np.argsort(values[:found], kind="stable")
    coefficients = np.zeros((len(gram), 2 * block))
    coefficients[:, :found] = vectors[:, order]
    # Keep each vector's sign from one iteration to the next, for those who watch its entries.
    coefficients[:, :block] *= np.where(np.diag(gram[:block] @ coefficients) < 0, -1.0, 1.0)
    if len(values) > block:
        others = vectors[:, block:]
        steps = np.linalg.qr(others.T @ gram[:, :block])[0]
        coefficients[:, block : block + steps.shape[1]] = others @ steps
    return values[order], coefficients


def _diagonalize(frame: Array, energy: Array) -> tuple[Array, Array]:
    """Ascending Ritz pairs in an orthonormal frame, each as exact as its own columns allow.

    LAPACK's errors are a share of the largest value. So the far smaller ones are freed of what
    they hold of the large ones' vectors, and then solved again by themselves.
    """
    values, axes = np.linalg.eigh(frame.T @ energy @ frame)
    vectors = frame @ axes
    small = np.abs(values) < _RESOLVED * np.abs(values).max(initial=0.0)
    if not small.any():
        return values, vectors
    large, rest = vectors[:, ~small], vectors[:, small]
    for _ in range(2):
        rest = rest - large @ (large.T @ (energy @ rest) / values[~small, None])
    values[small], vectors[:, small] = _diagonalize(rest, energy)
    order = np.argsort(values, kind="stable")
    return values[order], vectors[:, order]


def _orthonormal_frame(gram: Array, block: int) -> tuple[Array, Array]:
    """Orthonormal bases of X and of the rest, in that order so that none of X is dropped."""
    lengths = np.sqrt(np.maximum(np.diag(gram), 0.0))
    unit = np.diag(np.divide(1.0, lengths, out=np.zeros_like(lengths), where=lengths > 0))
    first = _whiten(gram, unit[:, :block])
    rest = unit[:, block:] - first @ (first.T @ gram @ unit[:, block:])
    return first, _whiten(gram, rest)


def _whiten(gram: Array, columns: Array) -> Array:
    if not columns.size:
        return columns
    weights, axes = np.linalg.eigh(columns.T @ gram @ columns)
    keep = weights > _DEPENDENT
    return columns @ (axes[:, keep] / np.sqrt(weights[keep]))
