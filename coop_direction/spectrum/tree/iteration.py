"""One node's part in a LOBPCG iteration on three problems at once.

The problems are λ₂ of L, the largest eigenvalue of L, and the smallest of L_w + diag(p). They
share every exchange and the one sum, and the first two carry a random guard vector.
The preconditioner is a Chebyshev polynomial in D⁻¹(A − θ), with D the diagonal of A: its spectrum
ends at 2 whatever the graph.
"""

import contextlib
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from coop_direction.spectrum.lobpcg.iteration import Goal, Lobpcg
from coop_direction.spectrum.lobpcg.operations import Array, Exchange, Program, Reduce

COLUMNS = 5
"""The Fiedler vector, its guard, the top vector, its guard, and the learning rate's vector."""

MAX_DEGREE = 250
MAX_ENTRY = 1e100

_BLOCKS = (slice(0, 2), slice(2, 4), slice(4, 5))
_BASES = (slice(0, 6), slice(6, 12), slice(12, 15))
_TERMS = (slice(0, 51), slice(51, 95), slice(95, 108))
_ANSWERS = (slice(0, 33), slice(33, 62), slice(62, 71))
TERMS, ANSWERS = _TERMS[-1].stop, _ANSWERS[-1].stop

# A polynomial shrinks the unwanted part of the spectrum by about e to this power.
_DAMPING = 12.0


class Iteration:
    """`begin`, then `advance` until there are `terms`, then `finish` with the root's answers.

    At each step the neighbours need `entries`. An iteration may be dropped at any point: the
    next one starts from the last vectors.
    """

    def __init__(self, seed: int) -> None:
        self.step = 0
        self.entries: tuple[float, ...] = ()
        self.terms: Array | None = None
        self._random = random.Random(seed)
        self._programs: list[Program[Any]] = []
        self._sums: list[Reduce] = []
        self._energies: list[Array] = []
        self._readings = 0.0
        self._degree = 0
        self._values: Sequence[float] = ()
        self._start = self._old = self._new = np.zeros(COLUMNS)
        self._ratio = self._omega = self._middle = 1.0
        self._solvers = self._seed()

    @property
    def fiedler(self) -> float:
        return float(self._solvers[0].vectors[0, 0])

    @property
    def values(self) -> tuple[float, ...]:
        """The newest Ritz values, which are 0 where a lone robot has none."""
        low, high, rate = (float(s.values[0]) if len(s.values) else 0.0 for s in self._solvers)
        return max(low, 0.0), max(-high, 0.0), max(rate, 0.0)

    @property
    def residuals(self) -> tuple[float, ...]:
        """Those of the vectors that the last iteration began with."""
        estimates = (solver.estimate for solver in self._solvers)
        return tuple(float(e.residuals[:1].sum()) if e else 0.0 for e in estimates)

    def begin(self, degree: int, values: Sequence[float], readings: float, stir: float) -> None:
        """Start a polynomial of `degree` about `values`.

        `stir` is added to the learning rate's vector. That vector has one sign, so in place of
        a random guard it needs only not to vanish where the graph has changed.
        """
        if self._programs:
            self._join(values)
        self._programs = [solver.iterate() for solver in self._solvers]
        for program in self._programs:
            next(program)
        self._degree, self._values, self._readings = degree, values, readings
        self._start = np.concatenate([solver.vectors[0] for solver in self._solvers])
        noise = self._random.uniform
        rate = abs(self._start[4]) + stir - self._start[4] if stir else 0.0
        self._old = self._new = self._start + np.array([0, noise(-1, 1), 0, noise(-1, 1), rate])
        edge = min(0.5, 0.5 * (_DAMPING / max(degree, 1)) ** 2)
        self._middle, self._ratio = 1 + edge / 2, ((2 - edge) / (2 + edge)) ** 2
        self.step, self.terms = 0, None
        self._offer()

    def advance(self, entries: Sequence[Sequence[float]], weights: Sequence[float]) -> None:
        """Take one step with the neighbours' entries and the Metropolis weights of their links."""
        own = np.array(self.entries)
        differences = own - np.array(entries).reshape(-1, len(own))
        if self.step < self._degree:
            self._smooth(differences, weights)
        else:
            self._multiply(own, differences, np.array(weights))

    def decide(self, total: Array) -> Array:
        """The root's answers to the sum of all `terms`."""
        pairs = zip(self._sums, _TERMS, strict=True)
        return np.concatenate([reduce.decide(total[part]) for reduce, part in pairs])

    def finish(self, answers: Array) -> bool:
        """Move to the new vectors. False, and fresh ones, if the answers cannot be right."""
        with np.errstate(all="ignore"):
            for program, part in zip(self._programs, _ANSWERS, strict=True):
                with contextlib.suppress(StopIteration):
                    program.send(answers[part])
        self._programs, self.terms = [], None
        if all(np.abs(solver.vectors).max() <= 2 for solver in self._solvers):
            return True
        self._solvers = self._seed()
        return False

    def _seed(self) -> list[Lobpcg]:
        noise = [self._random.uniform(-1, 1) for _ in range(4)]
        start = np.array([[*noise, 1.0]])
        solvers = [
            Lobpcg(
                _ask,
                start[:, block],
                Goal(),
                precondition=_ask,
                null=None if problem else np.ones(1),
                refresh=1,
                energy=lambda _, problem=problem: self._energies[problem],  # type: ignore[misc]
            )
            for problem, block in enumerate(_BLOCKS)
        ]
        for solver in solvers:
            solver.join(np.zeros(1))
        return solvers

    def _join(self, values: Sequence[float]) -> None:
        for solver, value in zip(self._solvers, (values[0], -values[1], values[2]), strict=True):
            solver.join(np.array([value]))

    def _smooth(self, differences: Array, weights: Sequence[float]) -> None:
        low, high, rate = self._values
        degree, diagonal = max(len(weights), 1), sum(weights) + self._readings or 1.0
        # No eigenvalue that is sought lies past these bounds, and they keep the growth finite.
        low, high, rate = min(low, 2 * degree), max(high, degree + 1), min(rate, diagonal)
        own = self._new
        images = differences.sum(axis=0)
        images[4] = np.dot(weights, differences[:, 4]) + self._readings * own[4]
        images -= own * (low, low, high, high, rate)
        images *= (1 / degree, 1 / degree, -2 / high, -2 / high, 1 / diagonal)
        new = own - images / self._middle
        if self.step:
            self._omega = 1 / (1 - self._ratio * (self._omega if self.step > 1 else 2) / 4)
            new = self._old + self._omega * (new - self._old)
        self._old, self._new = own, np.minimum(np.maximum(new, -MAX_ENTRY / 2), MAX_ENTRY / 2)
        self.step += 1
        self._offer()

    def _offer(self) -> None:
        if self.step < self._degree:
            self.entries = tuple(self._new.tolist())
            return
        # p(A)x − x is the preconditioned residual, taken on today's links and not on old ones.
        search = (self._new - self._start)[None]
        pairs = zip(self._programs, _BLOCKS, strict=True)
        asked: list[Any] = [program.send(search[:, block]) for program, block in pairs]
        basis = np.concatenate([exchange.parcels[None][0] for exchange in asked])
        self.entries = tuple(np.nan_to_num(basis).clip(-MAX_ENTRY, MAX_ENTRY).tolist())

    def _multiply(self, own: Array, differences: Array, weights: Array) -> None:
        """Energies are summed by link, so they stay positive if only one end sees a link."""
        ones = np.ones_like(weights)
        rows = ((ones, 0.0), (-ones, 0.0), (weights, self._readings))
        self._energies, self._sums = [], []
        for program, part, (links, extra) in zip(self._programs, _BASES, rows, strict=True):
            basis, steps = own[part], differences[:, part]
            self._energies.append((steps.T * links) @ steps / 2 + extra * np.outer(basis, basis))
            with np.errstate(all="ignore"):
                reduce = program.send((links @ steps + extra * basis)[None])
            assert isinstance(reduce, Reduce)
            self._sums.append(reduce)
        terms = np.concatenate([reduce.terms for reduce in self._sums])
        self.terms = np.nan_to_num(terms).clip(-(MAX_ENTRY**2.4), MAX_ENTRY**2.4)


def _ask(block: Array) -> Program[Array]:
    """Hand a block to `Iteration`, which answers for all three problems together."""
    return (yield Exchange({None: block}))
