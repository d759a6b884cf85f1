"""Counts the times that a robot's true body touched another, an obstacle or a wall.

A body is a disc whose diameter is `safety_distance`. A touch counts once, however long it lasts.
"""

from collections.abc import Hashable, Iterator

import numpy as np

from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.parameters import MotionParameters
from coop_direction.world.frames import Floats
from coop_direction.world.graphs import links_within


class Contacts:
    def __init__(self, parameters: MotionParameters, floor: FloorPlan | None = None) -> None:
        self.count = 0
        self._body = parameters.safety_distance / 2 * (1 - 1e-9)  # Just clear is no touch.
        self._discs = np.array(parameters.discs).reshape(-1, 3)
        self._arena = np.array(parameters.arena)
        self._floor = floor
        self._room: dict[int, tuple[complex, float]] = {}  # how far a robot can move untouched
        self._before: set[Hashable] = set()

    def note(self, positions: Floats, closest_pair: float) -> None:
        """`positions` is (n, 3), and `closest_pair` the least distance between two of them."""
        touching = self._touching(positions, closest_pair)
        self.count += len(touching - self._before)
        self._before = touching

    def _touching(self, positions: Floats, closest_pair: float) -> set[Hashable]:
        found: set[Hashable] = set()
        plane = positions[:, :2]
        if closest_pair < 2 * self._body:
            found.update(map(tuple, links_within(positions, 2 * self._body).tolist()))
        if len(self._discs):
            offsets = plane[:, None] - self._discs[:, :2]
            gaps = np.hypot(offsets[..., 0], offsets[..., 1]) - self._discs[:, 2]
            found.update(("disc", *pair) for pair in np.argwhere(gaps < self._body).tolist())
        if len(self._arena):
            room = np.minimum(plane - self._arena[:2], self._arena[2:] - plane).min(axis=1)
            found.update(("arena", robot) for robot in np.flatnonzero(room < self._body).tolist())
        if self._floor:
            places = (plane[:, 0] + 1j * plane[:, 1]).tolist()
            found.update(("wall", robot) for robot in self._at_walls(self._floor, places))
        return found

    def _at_walls(self, floor: FloorPlan, places: list[complex]) -> Iterator[int]:
        for robot, place in enumerate(places):
            start, room = self._room.get(robot, (place, 0.0))
            if abs(place - start) >= room:
                clearance = floor.clearance(place.real, place.imag, self._body + 1)
                self._room[robot] = (place, clearance - self._body)
                if clearance <= self._body:
                    yield robot
