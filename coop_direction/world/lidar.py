"""The simulated lidar, after a TurtleBot 3's. It sees walls, obstacles and the other robots."""

import math

import numpy as np
from numpy.typing import NDArray

from coop_direction.motion.floor import FloorPlan, Places, spread
from coop_direction.motion.parameters import MotionParameters
from coop_direction.sensing.lidar import Scan
from coop_direction.world.frames import Floats

BEAMS = 360
RATE = 5.0
"""Scans a second."""

RANGE_MIN, RANGE_MAX = 0.12, 3.5
NOISE = 0.01
"""Standard deviation of a range, m."""

DROPOUT = 0.01
"""Share of beams that bring nothing back, and read zero."""

_BODY = 0.35  # the radius at which a robot is seen, as a share of safety_distance
_STEP = math.tau / BEAMS
_BACKWARDS = np.exp(-1j * _STEP * np.arange(BEAMS))


class Lidars:
    """One on each robot. They take turns, as lidars that were switched on by hand do."""

    def __init__(self, floor: FloorPlan, parameters: MotionParameters, seed: list[int]) -> None:
        self._floor, self._random = floor, np.random.default_rng(seed)
        self._interval = max(1, round(parameters.rate / RATE))
        self._turn = 0
        self._body = _BODY * parameters.safety_distance
        discs = np.array(parameters.discs).reshape(-1, 3)
        self._posts, self._post_radii = discs[:, 0] + 1j * discs[:, 1], discs[:, 2]

    def scans(self, poses: Floats, present: NDArray[np.bool_]) -> list[tuple[int, Scan]]:
        self._turn = (self._turn + 1) % self._interval
        centers = np.concatenate([poses[:, 0] + 1j * poses[:, 1], self._posts])
        radii = np.concatenate([np.full(len(poses), self._body), self._post_radii])
        found = []
        for index in range(self._turn, len(poses), self._interval):
            if present[index]:
                ranges = cast(self._floor, centers.item(index), poses[index, 3], centers, radii)
                found.append((index, _measured(ranges, self._random)))
        return found


def cast(floor: FloorPlan, place: complex, yaw: float, centers: Places, radii: Floats) -> Floats:
    """The exact range along each beam, to walls and to discs. Infinite beyond `RANGE_MAX`.

    Each edge or disc is met only with the few beams that cross it.
    """
    turn = complex(math.cos(yaw), -math.sin(yaw))
    ranges = np.full(BEAMS, math.inf)
    edges = (floor.edges_near(place, RANGE_MAX) - place) * turn
    sweeps = edges[:, 0].conj() * edges[:, 1]
    facing = sweeps.imag > 0
    starts, ends, sweeps = edges[facing, 0], edges[facing, 1], sweeps[facing]
    edge, beam = _crossings(np.angle(starts), np.angle(sweeps))
    slants = ((ends - starts)[edge] * _BACKWARDS[beam]).imag
    np.minimum.at(ranges, beam, sweeps.imag[edge] / np.maximum(slants, 1e-12))

    offsets = (centers - place) * turn
    distances = np.abs(offsets)
    near = (distances > radii) & (distances < RANGE_MAX + radii)
    offsets, radii = offsets[near], radii[near]
    half = np.arcsin(radii / distances[near])
    disc, beam = _crossings(np.angle(offsets) - half, 2 * half)
    along = offsets[disc] * _BACKWARDS[beam]
    np.minimum.at(ranges, beam, along.real - np.sqrt(np.abs(radii[disc] ** 2 - along.imag**2)))
    ranges[ranges > RANGE_MAX] = math.inf
    return ranges


def _measured(ranges: Floats, random: np.random.Generator) -> Scan:
    """What a lidar reports of the exact ranges."""
    ranges = ranges + NOISE * random.standard_normal(BEAMS)
    ranges[ranges < RANGE_MIN] = -math.inf
    ranges[random.random(BEAMS) < DROPOUT] = 0.0
    return Scan(ranges, 0.0, _STEP, RANGE_MIN, RANGE_MAX)


def _crossings(first: Floats, width: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of a span of angles and a beam within it. The spans overlap a hair, so none leaks."""
    low = np.ceil(first / _STEP - 1e-9).astype(np.intp)
    span, rank = spread(np.floor((first + width) / _STEP + 1e-9).astype(np.intp) + 1 - low)
    return span, (low[span] + rank) % BEAMS
