"""Gas in moving air, as puffs that drift, scatter and grow (a filament model).

Each source lets go one puff a step. A puff moves with the wind and an eddy of its own, and is
lost when it meets a wall or reaches `LIFETIME`. The wind itself does not bend round walls.

Every step has its own random numbers, so the puffs at a time depend only on the `LIFETIME` before
it. Times may be asked for in any order, and rising order is the cheapest.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from coop_direction.errors import InputError
from coop_direction.motion.floor import FloorPlan
from coop_direction.sensing.sweep import Places
from coop_direction.world.frames import Floats
from coop_direction.world.sight import in_sight
from coop_direction.world.sources import Sources
from coop_direction.world.wind import STEP, Wind

LIFETIME = 120.0  # s

_SLOTS = round(LIFETIME / STEP)
_EDDY, _EDDY_TIME = 0.12, 3.0  # deviation on each axis in m/s, and memory in s
_EDDY_SIZE, _EDDY_WAVES = 1.0, 24  # m, and how many waves make up the eddies at a fixed place
_GROWTH = 0.004  # of a puff's variance, m²/s
_RATED_VARIANCE = 0.05  # m², at which a puff's peak is its source's strength
_REACH = 4.5  # standard deviations, beyond which a puff adds nothing
_FEW_PLACES = 100  # For more, a tree finds the near puffs faster.
_BATCH = 100  # puffs looked up in the tree at a time

Indices = NDArray[np.intp]


class Cloud(NamedTuple):
    """The puffs that are in the air at one time. Each is a round Gaussian."""

    places: Places
    variances: Floats
    peaks: Floats
    numbers: Indices  # Each keeps its own, below `Puffs.capacity`, for as long as it lasts.


class Puffs:
    """A `Field`. It has no slope that a robot could learn, so its gradient is NaN."""

    constant = False

    def __init__(
        self,
        sources: Sources,
        wind: Wind,
        seed: Sequence[int],
        floor: FloorPlan | None = None,
        sign: float = 1.0,
        background: float = 0.0,
    ) -> None:
        for x, y in sources.places(0.0).tolist() if floor else ():
            if floor and not floor.is_free(x, y):
                raise InputError(
                    f"field: the source at {x:g}, {y:g} is not in the map's free space"
                )
        self._sources, self._wind, self._seed, self._floor = sources, wind, seed, floor
        self._sign, self.background = sign, background
        shape = (_SLOTS, len(sources.widths))  # A step's puffs take the row of the oldest.
        self._places, self._eddies = np.zeros(shape, complex), np.zeros(shape, complex)
        self._strengths, self._born = np.zeros(shape), np.zeros((_SLOTS, 1))
        self._velocities = np.zeros(shape, complex)
        self._doomed = np.zeros(shape, bool)  # They meet a wall within the step.
        self.capacity = self._strengths.size
        self._step: int | None = None
        random = np.random.default_rng([*seed, 0])
        self._waves = random.standard_normal((3, _EDDY_WAVES))
        self._waves /= [[_EDDY_SIZE], [_EDDY_SIZE], [_EDDY_TIME]]
        self._phases = random.uniform(0, 2 * math.pi, _EDDY_WAVES)

    def value(self, positions: Floats, time: float) -> Floats:
        cloud = self.cloud(time)
        places = np.ravel(positions[..., 0] + 1j * positions[..., 1])
        values = np.full(len(places), self.background)
        for place, puff in _near_pairs(places, cloud):
            squares = np.abs(places[place] - cloud.places[puff]) ** 2 / cloud.variances[puff]
            parts = cloud.peaks[puff] * np.exp(-squares / 2)
            if self._floor:
                parts *= in_sight(self._floor, cloud.places[puff], places[place])
            values += np.bincount(place, parts, len(places))
        return values.reshape(positions.shape[:-1])

    def gradient(self, positions: Floats, time: float) -> Floats:
        return np.full((*positions.shape[:-1], 2), np.nan)

    def source(self, time: float) -> Floats | None:
        """The strongest that is on."""
        outputs = self._sign * self._sources.strengths * self._sources.outputs(time)
        best = int(outputs.argmax())
        return np.append(self._sources.places(time)[best], 0.0) if outputs[best] > 0 else None

    def wind(self, positions: Floats, time: float) -> Places:
        """The air's velocity at positions (..., 3), with eddies as strong as the puffs' own."""
        angles = positions[..., :2] @ self._waves[:2] + time * self._waves[2] + self._phases
        eddies = _EDDY * math.sqrt(2 / _EDDY_WAVES) * np.exp(1j * angles).sum(axis=-1)
        return self._wind.during(math.floor(time / STEP)) + eddies

    def cloud(self, time: float) -> Cloud:
        step = math.floor(time / STEP)
        self._seek(step)
        live = self._strengths != 0
        places = np.asarray(self._places + (time - step * STEP) * self._velocities, complex)
        if self._floor and (doomed := self._doomed).any():
            live[doomed] = in_sight(self._floor, self._places[doomed], places[doomed])
        variances = (self._sources.widths**2 + _GROWTH * (time - self._born))[live]
        # A puff also spreads upwards, so its peak falls as the cube of its size.
        shares = _RATED_VARIANCE / variances
        peaks = self._strengths[live] * shares * np.sqrt(shares)
        slots, sources = np.nonzero(live)
        return Cloud(places[live], variances, peaks, slots + _SLOTS * sources)

    def _seek(self, step: int) -> None:
        if self._step is None or not 0 <= step - self._step <= _SLOTS:
            self._strengths[:] = 0
            self._step = step - _SLOTS
        for each in range(self._step + 1, step + 1):
            self._begin(each)
        self._step = step

    def _begin(self, step: int) -> None:
        random = np.random.default_rng([*self._seed, 1, step % 2**32])
        kicks = _EDDY * random.standard_normal((*self._places.shape, 2)).view(complex)[..., 0]
        kept = math.exp(-STEP / _EDDY_TIME)
        self._strengths[self._doomed] = 0
        self._places += STEP * self._velocities
        self._eddies = kept * self._eddies + math.sqrt(1 - kept**2) * kicks
        slot, time = step % _SLOTS, step * STEP
        # Before the run, each source stood where it starts and gave what it gives then.
        since = max(time, 0.0)
        self._places[slot] = self._sources.places(since) @ (1, 1j)
        self._strengths[slot] = self._sources.strengths * self._sources.outputs(since)
        self._eddies[slot], self._born[slot] = kicks[slot], time
        self._velocities = self._wind.during(step) + self._eddies
        if self._floor:
            live = self._strengths != 0
            starts = self._places[live]
            ends = starts + STEP * self._velocities[live]
            self._doomed[:] = False
            self._doomed[live] = ~in_sight(self._floor, starts, ends)


def _near_pairs(places: Places, cloud: Cloud) -> Iterator[tuple[Indices, Indices]]:
    """Batches of indices: of places, and of the puffs that reach them."""
    reaches = _REACH * np.sqrt(cloud.variances)
    if len(places) <= _FEW_PLACES:
        place, puff = np.nonzero(np.abs(places[:, None] - cloud.places) <= reaches)
        yield place, puff
        return
    tree = cKDTree(np.column_stack([places.real, places.imag]), balanced_tree=False)
    centers = np.column_stack([cloud.places.real, cloud.places.imag])
    for start in range(0, len(centers), _BATCH):
        batch = slice(start, start + _BATCH)
        found = tree.query_ball_point(centers[batch], reaches[batch], return_sorted=False)
        puff = np.repeat(start + np.arange(len(found)), [len(each) for each in found])
        yield np.fromiter(chain.from_iterable(found), np.intp), puff
