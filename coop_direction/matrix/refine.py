"""One agent's LOBPCG run, with the preconditioner learning from the iteration as it goes.

Nothing is known of the matrix beforehand. The shift follows the Ritz values from below, and
the coarse space is own rows of past iterates: what they still differ by is exactly what the
patches are slow to remove. Both are decided from numbers that all agents share.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import Part
from coop_direction.matrix.schwarz import Schwarz
from coop_direction.matrix.stiff_rows import apart_from, relax, search_stiff_rows
from coop_direction.spectrum.lobpcg.iteration import Estimate, Goal, Lobpcg
from coop_direction.spectrum.lobpcg.operations import Array, Program

ROUNDING = 1e-14
"""The share of a row's scale by which the row may be off in an answer that has converged."""

_TIE = 10  # roundings within which two values are one
_TIED_GAP = 1e7  # roundings that stand in for the spread when one eigenvalue fills the block
_FAR = 100  # A value this many times a vector's scale below it is of another order.
_MOST_DAMPING = 1e12
_STALL = 8
_REVIEW = 4
_REBUILD = 16
_COARSE_VECTORS = 36
_COARSE_TOTAL = 1536


@dataclass(frozen=True)
class Hints:
    """Optional head starts: own rows of first vectors and of coarse ones, and a first shift."""

    start: Array | None = None
    coarse: Array | None = None
    shift: float | None = None


def refine(
    part: Part, parameters: SolverParameters, hints: Hints, watch: Callable[[Estimate], None]
) -> Program[Estimate]:
    wanted = parameters.k
    block = wanted + max(2, wanted // 4)
    random = np.random.default_rng([parameters.seed, part.agent])
    start = random.standard_normal((len(part.rows), block))
    if hints.start is not None:
        given = hints.start[:, :wanted]
        start[:, : given.shape[1]] = given
    width = min(max(_COARSE_VECTORS, 3 * block), _COARSE_TOTAL // part.agents)
    schwarz = Schwarz(part)
    if hints.shift is None:
        yield from schwarz.begin()
    else:
        schwarz.move_shift(hints.shift, _least_margin(hints.shift, ROUNDING * part.norm))
    past = start[:, :0]
    if hints.coarse is not None and part.agents > 1:
        past = hints.coarse[:, :width]
        margin = _least_margin(schwarz.shift, ROUNDING * part.norm)
        yield from schwarz.set_coarse_space(past, margin)
    goal = Goal(wanted, parameters.tolerance, ROUNDING * part.scales[: len(part.rows)])

    def precondition(residual: Array) -> Program[Array]:
        search = yield from schwarz.apply(residual)
        return (yield from apart_from(solver.vectors, search)) if part.graded else search

    # Where vectors shed stiff rows, their images by recurrence would keep those rows' rounding.
    solver = Lobpcg(part.multiply, start, goal, precondition, refresh=1 if part.graded else 10)
    recent: deque[Estimate] = deque(maxlen=_STALL)
    passed, damping = 0, 1.0
    while True:
        estimate = yield from solver.iterate()
        watch(estimate)
        count = estimate.iterations
        if estimate.converged:
            return (yield from relax(solver, schwarz, estimate, parameters.max_iterations))
        if count >= parameters.max_iterations:
            return estimate
        recent.append(estimate)
        solver.goal = replace(goal, tie=damping * _TIE * estimate.roundings.min())
        if count % _REVIEW:
            continue
        damping = _damp(damping, recent, wanted)
        if solver.precondition is not precondition:
            solver.precondition = precondition
        elif part.graded and _stuck(recent, wanted):
            search_stiff_rows(solver, schwarz, estimate)
        # The work is for the first pair that is not yet good enough, at that pair's scale.
        rounding = estimate.roundings[np.argmax(estimate.excesses > 1)]
        far = -_FAR * rounding / ROUNDING
        below = min(int((solver.values < far).sum()), len(solver.values) - 1)
        if moved := below != passed:
            passed = below
            schwarz.pass_over(far if below else -np.inf)
        before, values = recent[-2].values[below:], solver.values[below:]
        margin = _follow(schwarz, part, before, values, rounding, damping, moved)
        if part.agents > 1:
            past = np.concatenate([solver.vectors, past], axis=1)[:, :width]
            if count == _REBUILD // 2 or count % _REBUILD == 0:
                yield from schwarz.set_coarse_space(past, margin)


def _stuck(recent: Sequence[Estimate], wanted: int) -> bool:
    excesses = [estimate.excesses[: wanted + 1].max() for estimate in recent]
    return len(recent) == _STALL and min(excesses[-_REVIEW:]) > 0.8 * min(excesses[:-_REVIEW])


def _follow(
    schwarz: Schwarz,
    part: Part,
    before: Array,
    values: Array,
    rounding: float,
    damping: float,
    must: bool,
) -> float:
    """Keep the shift below the first value by about the block's spread, which is returned."""
    first, spread = values[0], values[-1] - values[0]
    margin = min(spread, rounding / ROUNDING) if spread > _TIE * rounding else _TIED_GAP * rounding
    margin = max(margin, _least_margin(first, damping * rounding))
    fall = before[0] - first if len(before) else 0.0
    shift = max(first - max(margin, 4 * fall), part.lowest - margin / 10)
    # Factoring is dear, so the shift moves only when it is much too far, or so near that the
    # preconditioner would drown the residual in its own rounding.
    distance = first - schwarz.shift
    if must or distance < margin / 100 or distance + margin > 4 * (first - shift + margin):
        schwarz.move_shift(shift, margin)
    return margin


def _damp(damping: float, recent: Sequence[Estimate], wanted: int) -> float:
    """The factor on the handicap of new directions, raised while only the residuals are stuck.

    Among vectors whose values differ by little more than rounding, rounding picks the steps and
    keeps residuals near √ε. Shorter steps let less of it in. If even the shortest do not help,
    the cause was another, and it starts again from none.
    """
    first, last = recent[0], recent[-1]
    if len(first.values) != len(last.values):
        return 1.0
    if (np.abs(last.values - first.values) > _TIE * last.roundings)[:wanted].any():
        return 1.0
    if not _stuck(recent, wanted):
        return damping
    return 100 * damping if damping < _MOST_DAMPING else 1.0


def _least_margin(value: float, rounding: float) -> float:
    return 1e-6 * abs(value) + 100 * rounding
