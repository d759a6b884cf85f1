"""The root's choices: whether to believe a sum, how long the next polynomial is, when to rest.

A step of the polynomial costs one round and a sum costs twice the tree's depth, so the polynomial
is long and the sums are few. Every cycle starts from the last vectors.
"""

import math

import numpy as np

from coop_direction.spectrum.tree.iteration import MAX_DEGREE, Iteration
from coop_direction.spectrum.tree.messages import Load, Plan

# Residuals, as shares of λ₂, the largest eigenvalue and the learning rate, that allow a rest.
_TOLERANCES = (1e-4, 1e-3, 1e-3)
_FLOOR = 1e-9
_STEADY = 0.15

# A polynomial's degree, as a multiple of the square root of mean degree over λ₂.
_REACH, _MOVING_REACH = 5.0, 2.0


class Planner:
    """Lives for one term."""

    def __init__(self) -> None:
        self.size = 0
        self.steady = False
        self._plan: Plan | None = None
        self._degree = 0
        self._warm = False

    def patience(self, size: int) -> float:
        """Seconds to wait for late parcels, when the sum so far covers `size` nodes."""
        missing = self.size - size
        return 0.0 if missing <= 0 else 0.5 if missing <= _STEADY * size else 1.5

    def conclude(self, iteration: Iteration, total: Load) -> Plan | None:
        """Answer a cycle's sum and apply the answer. None if the sum was nonsense."""
        try:
            with np.errstate(all="ignore"):
                answers = iteration.decide(total.terms)
        except np.linalg.LinAlgError:
            return None
        if not (np.abs(answers).max() < 1e200 and iteration.finish(answers)):
            return None
        census, last = total.census, self._plan
        # A node cut off from the root counts its depth upwards, and no tree is deeper than this.
        census = census._replace(depth=min(census.depth, census.size))
        values, residuals = iteration.values, iteration.residuals
        if max(*values, *residuals) > 1e6:
            return None
        # A size that jumps means a merge, a split or a lost parcel: the next sum tells which.
        self.steady = abs(census.size - self.size) <= _STEADY * census.size
        self.size = census.size
        # After one polynomial from a cold start, λ₂ may still be far off.
        trusted, self._warm = self._warm and self.steady, last is not None
        trusted = trusted and (values[0] > _FLOOR or census.size == 1)
        settled = last is not None and all(
            max(residual, abs(value - old)) <= tolerance * value + _FLOOR
            for value, old, residual, tolerance in zip(
                values, last.values, residuals, _TOLERANCES, strict=True
            )
        )
        # The top vector sits on a few robots and is soon out of date, but this bound is not.
        values = (values[0], max(values[1], census.max_degree + (census.size > 1)), values[2])
        if last is None:
            # Nothing is known yet but the tree's depth and that bound.
            values, reach = (0.0, values[1], 0.0), 2.5 * census.depth
        else:
            # While links move a fresh answer is worth more than a polished one.
            moving = last.trusted and residuals[0] > values[0]
            reach = _MOVING_REACH if moving else _REACH
            reach *= math.sqrt(census.degrees / census.size / max(values[0], _FLOOR))
        reach = min(max(reach, census.depth), 4 * census.depth)
        self._degree = min(round(reach) + 4, MAX_DEGREE)
        degree = 0 if trusted and settled else self._degree
        self._plan = Plan(degree, trusted, census.size, census.depth, values, residuals[0], answers)
        return self._plan

    def wake(self) -> Plan:
        """The plan that ends a rest."""
        assert self._plan is not None
        return self._plan._replace(degree=self._degree, trusted=False)
