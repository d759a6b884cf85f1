"""Joins a robot to the survey: turns its readings into samples, and a plan into its own errand."""

import bisect
import functools
import math
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from coop_direction.learning.rule import Vector
from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.steering import Errand
from coop_direction.network.pose import Pose
from coop_direction.robot.parameters import RobotParameters
from coop_direction.sensing.slope.messages import PERIOD, Sample
from coop_direction.survey.plan import Plan, Terms
from coop_direction.survey.samples import Floats
from coop_direction.survey.surveyor import Surveyor

_LEAST_TICKS = 10  # that a sample covers
_TRACK = 1024  # places, a quarter of a moment apart
_PACE = 0.3  # of max_speed, which a swarm makes good although it turns and waits for its members


class Fieldwork:
    """A robot with a scalar surveys that, and not the gradients that are made from it."""

    def __init__(
        self,
        parameters: RobotParameters,
        name: str,
        boot: int,
        floor: FloorPlan | None,
        executor: Executor | None = None,
    ) -> None:
        self._moment = max(PERIOD, _LEAST_TICKS / parameters.rate)
        self._sign = -1.0 if parameters.descend else 1.0
        is_open = functools.partial(_is_open, parameters, floor)
        terms = Terms(parameters.radius, self._moment, _PACE * parameters.max_speed, is_open)
        self.surveyor = Surveyor(terms, name, boot, executor)
        self._has_scalar = False
        self._pending: list[tuple[complex, complex | float]] = []
        self._began = -math.inf
        self._track: deque[tuple[float, complex]] = deque(maxlen=_TRACK)
        self._errand: Errand | None = None

    def sense_scalar(self, sample: Sample) -> None:
        if not self._has_scalar:
            self._has_scalar, self._pending = True, []
        self._pending.append((sample.place, sample.value))

    def note(self, now: float, pose: Pose | None, readings: Sequence[Vector]) -> None:
        """Call it each tick, with no pose while the position cannot be trusted."""
        if pose is None:
            self._pending.clear()
            return
        here = complex(pose.x, pose.y)
        if not self._track or now - self._track[-1][0] >= self._moment / 4:
            self._track.append((now, here))
        if not self._has_scalar:
            self._pending += [(here, complex(*reading[:2].tolist())) for reading in readings]
        if self._pending and now - self._began > 0.95 * self._moment:
            count = len(self._pending)
            place, value = (sum(column) / count for column in zip(*self._pending, strict=True))
            self.surveyor.sample(now, count, place, here, self._sign * value)
            self._began, self._pending = now, []

    def errand(self) -> Errand | None:
        """All robots move as the sensors' middle should, each from where it was itself."""
        plan = self.surveyor.plan
        if plan is None or not self._track:
            return None
        if self._errand is None or self._errand.plan is not plan:
            self._errand = Errand(plan, self._place_at(plan) - plan.middle)
        return self._errand

    def _place_at(self, plan: Plan) -> complex:
        track = self._track
        index = min(bisect.bisect(track, plan.time, key=lambda entry: entry[0]), len(track) - 1)
        (before, start), (after, end) = track[max(index - 1, 0)], track[index]
        share = (plan.time - before) / (after - before) if after > before else 0.0
        return start + (end - start) * min(share, 1.0)


def _is_open(
    parameters: RobotParameters, floor: FloorPlan | None, start: Floats, places: Floats
) -> NDArray[np.bool_]:
    inside = np.ones(len(places), bool)
    if arena := parameters.arena:
        inside &= ((places > arena[:2]) & (places < arena[2:])).all(axis=1)
    if floor is not None:
        for index in np.flatnonzero(inside):
            steps = 2 + min(int(math.dist(start, places[index]) / floor.resolution), 200)
            line = np.linspace(start, places[index], steps).tolist()
            inside[index] = all(floor.is_free(x, y) for x, y in line)
    return inside
