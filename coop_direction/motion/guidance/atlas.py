"""All the ground that a robot may use, where a chart shows only the ground round the robot.

That is its arena and its map, or with neither a few radii round where a search began.
"""

import math

import numpy as np

from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.guidance.chart import Chart
from coop_direction.motion.parameters import MotionParameters
from coop_direction.sensing.sweep import NOWHERE, Places
from coop_direction.survey.ground import Ground
from coop_direction.survey.samples import Floats

LOOK_ROUND = 3.0
"""Radii that a swarm with no bounds looks round."""

MAX_SIDE = 500
"""Nodes. Larger ground gets up to twice the pitch, and past that a window is cut from it."""

_OPEN_PITCH = 1 / 8  # radii, where there are no walls and so no doors to miss


class Atlas:
    def __init__(self, parameters: MotionParameters, floor: FloorPlan | None) -> None:
        self._limits, self._floor = parameters, floor
        self._known: tuple[tuple, Chart, Ground] | None = None
        self._toward: tuple[complex, Ground, Floats] | None = None

    @property
    def bounded(self) -> bool:
        return bool(self._limits.arena or self._floor)

    def grounds(self, origin: complex, seen: Places = NOWHERE) -> tuple[Ground, Ground]:
        """As it was given, and less what a lidar has `seen` on it."""
        window = corner, side, pitch = self._window(origin, len(seen) > 0)
        if (known := self._known) is None or known[0] != window:
            chart = Chart(self._limits, self._floor, pitch)
            free = ~chart.blocked(corner, side)
            free[[0, -1]] = free[:, [0, -1]] = False
            ground = Ground(corner, pitch, free)
            if not self.bounded:
                near = np.abs(ground.places - origin) < LOOK_ROUND * self._limits.radius
                free &= near.reshape(free.shape)
            self._known = known = window, chart, ground
        _, chart, given = known
        if not len(seen):
            return given, given
        return given, Ground(corner, pitch, given.free & ~chart.near(seen, corner, side))

    def on_the_way(self, own: complex, goal: complex, length: float) -> complex:
        """The place that far along the map's way to a goal, or else the goal."""
        if self._floor is None:
            return goal
        ground, _ = self.grounds(own)
        if self._toward is None or self._toward[:2] != (goal, ground):
            self._toward = goal, ground, ground.distances(np.array([goal]))
        place = ground.way(own, self._toward[2], length)
        return goal if place is None else place

    def joins(self, own: complex, goal: complex) -> bool:
        """False if the map shows that no way leads there."""
        if self._floor is None:
            return True
        ground, _ = self.grounds(own)
        ends = np.array([own, goal])
        beyond = (np.abs(ground.places[ground.nodes(ends)] - ends) > ground.pitch).any()
        if beyond or not ground.free.any():
            return True
        return bool(ground.joined_to(ends[:1])[ground.footing(ends[1:])[0]])

    def _window(self, origin: complex, has_lidar: bool) -> tuple[complex, int, float]:
        limits, floor = self._limits, self._floor
        center = np.array([origin.real, origin.imag])
        reach = math.inf if self.bounded else LOOK_ROUND * limits.radius
        low, high = center - reach, center + reach
        if limits.arena:
            low, high = np.array(limits.arena[:2]), np.array(limits.arena[2:])
        if floor is not None:
            rows, columns = floor.free.shape
            corners = floor.to_world(np.array([0, columns, 1j * rows, columns + 1j * rows]))
            box = np.array([corners.real, corners.imag])
            low, high = np.maximum(low, box.min(axis=1)), np.minimum(high, box.max(axis=1))
        pitch = Chart.pitch_of(limits) if floor or has_lidar else _OPEN_PITCH * limits.radius
        extent = max(float((high - low).max()), pitch)
        pitch = min(max(pitch, extent / (MAX_SIDE - 1)), 2 * pitch)
        side = min(math.ceil(extent / pitch) + 1, MAX_SIDE)
        width = (side - 1) * pitch
        # A window moves in steps, so that it seldom has to be made again.
        low = np.maximum(
            low, np.minimum(np.round(center * 4 / width - 2) * width / 4, high - width)
        )
        return complex(*low), side, pitch
