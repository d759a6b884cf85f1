"""Block LOBPCG (Knyazev, 2001) as seen by one agent, which holds some rows of each vector.

An iteration is one call of the preconditioner, one of the operator and one `Reduce`. For a
block of b vectors the sum has 9b² + 4b terms (3b + 1 more with a null vector) and its answer
at most 6b² + 2b + 2; both have 2b more if the goal has a `rounding`. The sum that ends an
iteration also carries the residuals of the vectors that began it, so `estimate` is one
iteration behind `vectors`.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coop_direction.spectrum.lobpcg.operations import Array, Program, Reduce
from coop_direction.spectrum.lobpcg.ritz import rayleigh_ritz

Operator = Callable[[Array], Program[Array]]
"""Maps this agent's rows of a block of vectors to its rows of their images."""

# A guard has done its job when its residual is this share of its distance from the wanted values.
_GUARD_SHARE = 0.03
_GUARD_ITERATIONS = 3
_NOTHING = np.zeros(0)
_UNDERFLOW = 1e-140  # No smaller error can be vouched for: its square may vanish.


@dataclass(frozen=True)
class Goal:
    """The `wanted` smallest pairs, each exact for a matrix within ±M of the true one.

    M is diagonal: tolerance·|λ|, plus the row's `rounding`, plus its mean over the vector,
    Σ rounding·x². That holds when Σ rᵢ²/Mᵢ ≤ Σ Mᵢxᵢ² for the residual r. It bounds the error of λ
    by the tolerance and the rounding of the rows that x touches, whatever the other rows hold.
    `rounding` is for own rows, or one for all. Without it, no estimate is called converged.

    Eigenvalues within `tie` of each other count as one repeated value.
    """

    wanted: int = 1
    tolerance: float = 1e-7
    rounding: Array | float | None = None
    tie: float = 0.0


@dataclass(frozen=True)
class Estimate:
    """Ascending Ritz values, guards included, with residual norms and own rows of the vectors.

    It has fewer pairs than the block if the matrix has. All but `vectors` is the same on
    every agent. `excesses` are at most 1 for pairs that meet the goal, and `roundings` are the
    means of the goal's `rounding` over each vector.
    """

    values: Array
    residuals: Array
    vectors: Array
    iterations: int
    converged: bool
    excesses: Array
    roundings: Array


class Lobpcg:
    """Finds the smallest eigenpairs; for the largest, negate the operator.

    `start` is this agent's rows of the first block. Its columns past `goal.wanted` are guards
    and must be freshly random: a small residual shows that a pair is an eigenpair, and only a
    guard that fails to get below it shows that it is the smallest.

    `null` is this agent's rows of a vector that the operator maps to zero, to be left out.
    Images of old vectors come from a recurrence, except on every `refresh`th iteration and
    near the goal, when the operator is given 3b columns in place of b.

    `energy` maps the basis S that was just multiplied to this agent's share of SᵀAS. It is for
    an operator that agents may see differently, where the default would not be symmetric.
    """

    def __init__(
        self,
        multiply: Operator,
        start: Array,
        goal: Goal,
        precondition: Operator | None = None,
        null: Array | None = None,
        refresh: int = 10,
        energy: Callable[[Array], Array] | None = None,
    ) -> None:
        self.estimate: Estimate | None = None
        self.values: Array = np.zeros(0)
        self._multiply = multiply
        self.precondition = precondition
        self.goal = goal
        self._null = null
        self._refresh = refresh
        self._energy = energy
        self._block = start.shape[1]
        self._basis = np.asarray(start, dtype=float)  # [X P]
        self._images: Array | None = None
        self._iterations = 0
        self._near = False
        self._drifted = False

    @property
    def vectors(self) -> Array:
        """Own rows of the newest Ritz vectors, for a warm start. Spare columns are zero."""
        return self._basis[:, : self._block]

    def join(self, values: Array) -> None:
        """Enter a solve in progress, whose Ritz values are `values`. It needs a `refresh` of 1."""
        self.values = values
        self._basis = np.concatenate([self.vectors, np.zeros_like(self.vectors)], axis=1)
        self._images = np.zeros_like(self._basis)

    def forget_steps(self) -> None:
        """Go on from the Ritz vectors alone."""
        assert self._images is not None
        kept = np.arange(2 * self._block) < self._block
        self._basis, self._images = self._basis * kept, self._images * kept

    def solve(self, limit: int) -> Program[Estimate]:
        """Iterate until the goal is met, or `limit` times."""
        while True:
            estimate = yield from self.iterate()
            if estimate.converged or estimate.iterations >= limit:
                return estimate

    def iterate(self) -> Program[Estimate]:
        """One iteration. The first also takes a product and a sum to orthonormalise the start."""
        block = self._block
        if self._images is None:
            images = yield from self._multiply(self._basis)
            yield from self._project(self._basis, images, np.zeros(block))
        assert self._images is not None
        self._iterations += 1
        vectors, values = self.vectors, self.values
        scaled = vectors * _padded(values, block)
        search = residual = self._images[:, :block] - scaled
        if self.precondition is not None:
            search = yield from self.precondition(residual)
        basis = np.concatenate([self._basis, search], axis=1)
        fresh = self._near or self._drifted or self._iterations % self._refresh == 0
        if fresh:
            images = yield from self._multiply(basis)
            residual = images[:, :block] - scaled
        else:
            images = np.concatenate([self._images, (yield from self._multiply(search))], axis=1)
        squares = np.einsum("ij,ij->j", residual, residual)
        slack = self._slack()
        # The mean rounding is a sum too, so the last one stands in for it and is then checked.
        assumed = _padded(self.estimate.roundings if self.estimate else _NOTHING, block)
        measures = self._measure(vectors, residual, slack + assumed)
        residuals, totals = yield from self._project(basis, images, squares, measures)
        found = len(values)
        excesses, roundings = np.full(found, np.inf), np.zeros(found)
        if len(totals):
            misfits, roundings = totals.reshape(2, block)[:, :found]
            allowed = slack[:found] + roundings
            misfits = misfits * np.maximum(1.0, (slack + assumed)[:found] / allowed)
            excesses = np.where(allowed > _UNDERFLOW, np.sqrt(misfits / allowed), np.inf)
        excess = excesses[: self.goal.wanted + 1].max(initial=0.0)
        self._near = excess <= 10
        converged = bool(fresh and excess <= 1 and self._iterations >= _GUARD_ITERATIONS)
        self.estimate = Estimate(
            values, residuals[:found], vectors[:, :found], self._iterations, converged,
            excesses, roundings,
        )  # fmt: skip
        return self.estimate

    def _slack(self) -> Array:
        """The error that each value may have beside rounding."""
        values, wanted = self.values, self.goal.wanted
        slack = self.goal.tolerance * np.abs(_padded(values, self._block))
        if len(values) > wanted:
            gap = values[wanted] - values[wanted - 1]
            slack[wanted] = max(slack[wanted], _GUARD_SHARE * gap)
        return slack

    def _measure(self, vectors: Array, residual: Array, slack: Array) -> Array:
        """Own rows' terms of Σ r²/M and of Σ rounding·x², for each vector."""
        if self.goal.rounding is None:
            return _NOTHING
        rounding = np.broadcast_to(self.goal.rounding, len(vectors))
        misfits = np.einsum("ij,ij->j", residual, residual / (rounding[:, None] + slack))
        return np.concatenate([misfits, rounding @ vectors**2])

    def _project(
        self, basis: Array, images: Array, squares: Array, measures: Array = _NOTHING
    ) -> Program[tuple[Array, Array]]:
        """Move to the best vectors in the basis. Returns the old ones' residuals and measures."""
        block, width = self._block, basis.shape[1]
        upper = _upper(width)
        # Taken this way round, a search direction meets the very residual that it was made from.
        energy = images.T @ basis if self._energy is None else self._energy(basis)
        terms = [squares, (basis.T @ basis).take(upper), energy.take(upper)]
        if self._null is not None:
            terms += [self._null @ basis, np.atleast_1d(self._null @ self._null)]
        decide = functools.partial(self._decide, width, len(measures))
        answer = yield Reduce(np.concatenate([measures, *terms]), decide)
        totals, answer = answer[: len(measures)], answer[len(measures) :]
        found = int(answer[0])
        self.values = answer[1 : 1 + block][:found]
        coefficients = answer[1 + 2 * block :].reshape(-1, 2 * block)
        # Large weights on unit vectors mean cancellation, which the recurrence would compound.
        self._drifted = width > block and bool(np.abs(coefficients[: 2 * block]).max() > 100)
        self._basis = basis @ coefficients[:width]
        self._images = images @ coefficients[:width]
        if self._null is not None:
            self._basis -= np.outer(self._null, coefficients[width])
        return answer[1 + block : 1 + 2 * block], totals

    def _decide(self, width: int, measured: int, total: Array) -> Array:
        measures, total = total[:measured], total[measured:]
        block, count = self._block, len(_upper(width))
        residuals = np.sqrt(np.abs(total[:block]))
        gram = _symmetric(total[block : block + count], width)
        energy = _symmetric(total[block + count : block + 2 * count], width)
        if self._null is None:
            values, coefficients = rayleigh_ritz(gram, energy, block, self.goal.tie)
        else:
            overlaps, length = total[block + 2 * count : -1], total[-1] or 1.0
            left = gram - np.outer(overlaps, overlaps) / length
            # Of a column that lay along the null vector, only rounding is left.
            real = np.diag(left) > 1e-10 * np.diag(gram)
            left *= np.outer(real, real)
            values, coefficients = rayleigh_ritz(left, energy, block, self.goal.tie)
            coefficients = np.vstack([coefficients, overlaps @ coefficients / length])
        head = [measures, [len(values)], _padded(values, block), residuals]
        return np.concatenate([*head, coefficients.ravel()])


def _padded(values: Array, length: int) -> Array:
    if len(values) == length:
        return values
    return np.concatenate([values, np.zeros(length - len(values))])


@functools.cache
def _upper(width: int) -> np.ndarray:
    return np.flatnonzero(np.triu(np.ones((width, width))))


def _symmetric(upper: Array, width: int) -> Array:
    matrix = np.zeros((width, width))
    matrix.put(_upper(width), upper)
    matrix.T.put(_upper(width), upper)
    return matrix
