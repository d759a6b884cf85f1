"""The simulated lidar, after a TurtleBot 3's. It sees walls, obstacles and the other robots.

As with real drivers, what is too near reads like what is too far, a scan is half a sweep old when
it comes, and it is smeared by the turn that the robot made meanwhile.
"""

import cmath
import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coop_direction.motion.floor import FloorPlan, spread
from coop_direction.motion.parameters import MotionParameters
from coop_direction.sensing.lidar import Mount, Scan
from coop_direction.sensing.sweep import Places
from coop_direction.world.faults import LidarFault
from coop_direction.world.frames import Floats

BEAMS = 360
RATE = 5.0
"""Scans a second."""

RANGE_MIN, RANGE_MAX = 0.12, 3.5
NOISE = 0.01
"""Standard deviation of a range, m."""

DROPOUT = 0.01
"""Share of beams that bring nothing back."""

_BODY = 0.35  # the radius at which a robot without a turret is seen, as a share of safety_distance
_STEP = math.tau / BEAMS
_BACKWARDS = np.exp(-1j * _STEP * np.arange(BEAMS))
_PHASES = np.arange(BEAMS) / BEAMS - 0.5
_NO_RETURN = (math.inf, math.nan, 0.0)  # Drivers differ, so the robots do too.


class Lidars:
    """One on each robot. They take turns, as lidars that were switched on by hand do.

    With a `turret`, that radius round its lidar is all that can be seen of a robot. Each of
    `faults` is for the robot with that index, or for all.
    """

    def __init__(
        self,
        floor: FloorPlan | None,
        parameters: MotionParameters,
        seed: list[int],
        mount: Mount | None = None,
        turret: float | None = None,
        faults: Sequence[tuple[int | None, LidarFault]] = (),
    ) -> None:
        self._floor, self._random = floor, np.random.default_rng(seed)
        self._rate, self._mount, self._faults = parameters.rate, mount or Mount(), faults
        self._interval = max(1, round(parameters.rate / RATE))
        self._tick = 0
        self._turret, self._body = turret, turret or _BODY * parameters.safety_distance
        discs = np.array(parameters.discs).reshape(-1, 3)
        self._posts, self._post_radii = discs[:, 0] + 1j * discs[:, 1], discs[:, 2]
        self._sweep: deque[Floats] = deque(maxlen=self._interval + 1)
        self._on_the_way: list[tuple[float, int, Scan]] = []

    def scans(self, poses: Floats, present: NDArray[np.bool_]) -> list[tuple[int, Scan]]:
        """Call once a tick: the scans that arrive, each with its robot's index."""
        now, self._tick = self._tick / self._rate, self._tick + 1
        self._sweep.append(poses)
        back = min(self._interval // 2, len(self._sweep) - 1)
        poses, turns = self._sweep[-1 - back], poses[:, 3] - self._sweep[0][:, 3]
        bodies = poses[:, 0] + 1j * poses[:, 1]
        lidars = bodies + complex(*self._mount[:2]) * np.exp(1j * poses[:, 3])
        centers = np.concatenate([lidars if self._turret else bodies, self._posts])
        for index in range(self._tick % self._interval, len(poses), self._interval):
            faults = {f.kind: f for at, f in self._faults if at in (index, None) and f.holds(now)}
            if present[index] and "silent" not in faults:
                radii = np.concatenate([np.full(len(poses), self._body), self._post_radii])
                radii[index] = math.inf  # A lidar does not see what it is inside of.
                yaw, turn = (
                    poses[index, 3] + self._mount.yaw,
                    math.remainder(turns[index], math.tau),
                )
                exact = cast(self._floor, lidars.item(index), yaw, centers, radii)
                delay = faults["late"].delay if "late" in faults else 0.0
                scan = self._measured(exact, turn, faults, _NO_RETURN[index % 3])
                scan = scan._replace(age=back / self._rate + delay)
                self._on_the_way.append((now + delay, index, scan))
        due = [entry for entry in self._on_the_way if entry[0] <= now + 1e-9]
        self._on_the_way = [entry for entry in self._on_the_way if entry[0] > now + 1e-9]
        return [(i, scan._replace(age=scan.age + now - at)) for at, i, scan in due if present[i]]

    def _measured(
        self, exact: Floats, turn: float, faults: dict[str, LidarFault], nothing: float
    ) -> Scan:
        """What the driver reports, after a sweep during which the robot turned by `turn`."""
        random, sign = self._random, -1 if self._mount.upside_down else 1
        beams = sign * np.arange(BEAMS) + np.round(_PHASES * turn / _STEP).astype(np.intp)
        ranges = exact.take(beams, mode="wrap") + NOISE * random.standard_normal(BEAMS)
        least = faults["blind_ring"].range_min if "blind_ring" in faults else RANGE_MIN
        if "false_returns" in faults:
            hit = random.choice(BEAMS, faults["false_returns"].count, replace=False)
            ranges[hit] = random.uniform(least, np.clip(ranges[hit], least, RANGE_MAX))
        ranges[random.random(BEAMS) < DROPOUT] = 0.0
        ranges[(ranges < least) | (ranges > RANGE_MAX) | ("blank" in faults)] = nothing
        return Scan(ranges, 0.0, _STEP, least, RANGE_MAX, self._mount)


def cast(
    floor: FloorPlan | None, place: complex, yaw: float, centers: Places, radii: Floats
) -> Floats:
    """The exact range along each beam, to walls and to discs. Infinite beyond `RANGE_MAX`.

    Each edge or disc is met only with the few beams that cross it.
    """
    turn = cmath.rect(1.0, -yaw)
    ranges = np.full(BEAMS, math.inf)
    if floor:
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


def _crossings(first: Floats, width: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of a span of angles and a beam within it. The spans overlap a hair, so none leaks."""
    low = np.ceil(first / _STEP - 1e-9).astype(np.intp)
    span, rank = spread(np.floor((first + width) / _STEP + 1e-9).astype(np.intp) + 1 - low)
    return span, (low[span] + rank) % BEAMS
