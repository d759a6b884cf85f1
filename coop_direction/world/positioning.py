"""What robots are told of their own poses: late, noisy, drifting, or false."""

import cmath
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from coop_direction.world.faults import PositionFault
from coop_direction.world.frames import Floats

if TYPE_CHECKING:
    from coop_direction.world.roster import Roster

_Distortion = Callable[[Floats], Floats]


class Wheels:
    """Odometry. Each robot misjudges its distances, its turns, and how straight it goes.

    The three errors are drawn once, with the standard deviation `error`: two shares, and radians
    a metre. `heading_errors` are what they have added up to.
    """

    def __init__(self, poses: Floats, error: float, random: np.random.Generator) -> None:
        self._distance, self._turn, self._veer = error * random.standard_normal((3, len(poses)))
        self._true = poses.copy()
        self._places = poses[:, 0] + 1j * poses[:, 1]
        self.heading_errors = np.zeros(len(poses))

    def follow(self, poses: Floats) -> Floats:
        """The odometry's poses, once the robots have truly moved to these."""
        x, y, _, turn = (poses - self._true).T
        self._true, step = poses.copy(), x + 1j * y
        slip = self._turn * np.angle(np.exp(1j * turn)) + self._veer * np.abs(step)
        self._places += (1 + self._distance) * step * np.exp(1j * (self.heading_errors + slip / 2))
        self.heading_errors += slip
        yaws = np.angle(np.exp(1j * (poses[:, 3] + self.heading_errors)))
        return np.column_stack([self._places.real, self._places.imag, poses[:, 2], yaws])


class Positioning:
    """Call `update` with the true (n, 4) poses at the end of each tick.

    `poses` are then the newest that were reported, which was at `reported_tick`.
    """

    def __init__(self, roster: "Roster", poses: Floats, random: np.random.Generator) -> None:
        self._scenario = scenario = roster.scenario
        self._random = random
        self._drift = np.zeros((len(poses), 2))
        self._pending = sorted(roster.position_faults, key=lambda entry: entry[1].start)
        self._active: list[tuple[int, PositionFault, _Distortion]] = []
        self._interval = max(1, round(scenario.rate / (scenario.position_rate or scenario.rate)))
        self.poses, self.reported_tick = poses, 0
        self.wheels = Wheels(poses, scenario.wheel_error, random) if scenario.wheel_error else None

    def update(self, poses: Floats, tick: int) -> None:
        scenario, time = self._scenario, tick / self._scenario.rate
        poses = self.wheels.follow(poses) if self.wheels else poses.copy()
        if scenario.odometry_drift:
            step = scenario.odometry_drift / math.sqrt(scenario.rate)
            self._drift += step * self._random.standard_normal(self._drift.shape)
            poses[:, :2] += self._drift
        if scenario.position_noise:
            poses[:, :2] += scenario.position_noise * self._random.standard_normal((len(poses), 2))
        for index, fault, distort in self._active:
            if fault.end is None or time < fault.end:
                poses[index] = distort(poses[index])
        while self._pending and self._pending[0][1].start <= time:
            index, fault = self._pending.pop(0)
            distort = _distortion(fault, poses[index].copy())
            self._active.append((index, fault, distort))
            poses[index] = distort(poses[index])
        if tick % self._interval == 0:
            self.poses, self.reported_tick = poses, tick


def _distortion(fault: PositionFault, first: Floats) -> _Distortion:
    """From a pose to its false report, given the pose at which the fault begins."""
    place, heading = complex(first[0], first[1]), cmath.rect(1, first[3])

    def distort(pose: Floats) -> Floats:
        if fault.kind == "frozen":
            return first
        if fault.kind == "jump":
            return pose + np.array([*fault.by, 0.0, 0.0])
        since, yaw = (complex(pose[0], pose[1]) - place) / heading, pose[3] - first[3]
        if fault.kind == "mirrored":
            since, yaw = place + since.conjugate() * heading, first[3] - yaw
        return np.array([since.real, since.imag, pose[2], math.remainder(yaw, math.tau)])

    return distort
