"""Where recorded robots are at any time."""

import numpy as np
from numpy.typing import NDArray

from coop_direction.world.coordinates import Datum
from coop_direction.world.frames import Floats

# A tick's time and a sample's come from different sums, and must still meet.
_ROUNDING = 1e-6


class Tracks:
    """Robots move straight between samples. At a missing sample, NaN or left out, one is absent.

    `robots`, `times` and `positions` hold one sample a row, sorted by robot and then by time.
    A gap of up to `bridged` seconds is no absence, at the start and the end too.
    """

    def __init__(
        self,
        ids: tuple[str, ...],
        robots: NDArray[np.intp],
        times: Floats,
        positions: Floats,
        duration: float,
        bridged: float,
        notes: tuple[str, ...] = (),
        datum: Datum | None = None,
    ) -> None:
        self.ids = ids
        self.duration, self.datum = duration, datum
        self.notes = notes  # What was left out of the files, and why.
        robots, times, positions = _bridge(robots, times, positions, bridged)
        self._robots, self._times, self._positions = robots, times, positions
        # Whole-number keys let one search find every robot's newest sample.
        self._instants, ranks = np.unique(times, return_inverse=True)
        self._keys = robots.astype(np.int64) * len(self._instants) + ranks
        self._everyone = np.arange(len(ids), dtype=np.int64)

        gaps = np.append(np.where(np.diff(robots) == 0, np.diff(times), np.inf), np.inf)
        starts = np.searchsorted(robots, self._everyone[1:])
        usual = np.array([_usual_gap(own, duration) for own in np.split(gaps, starts)])[robots]
        unbroken = (gaps < 1.75 * usual) | (gaps <= bridged + _ROUNDING)
        self._ends = times + np.where(unbroken, gaps, usual)
        self._ends[np.isinf(gaps) & (duration - times < bridged - _ROUNDING)] = duration + bridged
        self._velocities = np.zeros_like(positions)
        moving = np.flatnonzero(unbroken)
        steps = np.nan_to_num(positions[moving + 1] - positions[moving])
        self._velocities[moving] = steps / gaps[moving, None]

    def at(self, time: float) -> Floats:
        """Positions, (n, 3), with NaN for the robots that are absent."""
        instant = time + _ROUNDING
        if self.duration - _ROUNDING <= time <= self.duration + _ROUNDING:
            instant = max(self.duration - 2 * _ROUNDING, self._instants[-1])
        rank = np.searchsorted(self._instants, instant, side="right") - 1
        rows = np.searchsorted(self._keys, self._everyone * len(self._instants) + rank, "right") - 1
        elapsed = time - self._times[rows]
        positions = self._positions[rows] + self._velocities[rows] * elapsed[:, None]
        present = (self._robots[rows] == self._everyone) & (rows >= 0)
        positions[~present | (instant >= self._ends[rows])] = np.nan
        return positions


def _bridge(
    robots: NDArray[np.intp], times: Floats, positions: Floats, longest: float
) -> tuple[NDArray[np.intp], Floats, Floats]:
    """The samples without short runs of NaN. A first one that is a little late also stands at 0."""
    known = np.flatnonzero(~np.isnan(positions[:, 0]))
    own = np.diff(robots[known], prepend=-1) == 0
    short = own & (np.diff(times[known], prepend=0) <= longest + _ROUNDING)
    late = ~own & (times[known] > 0) & (times[known] < longest - _ROUNDING)
    following = np.minimum(np.searchsorted(known, np.arange(len(times))), len(known) - 1)
    flicker = (short | late)[following] & (robots[known[following]] == robots)
    kept = np.flatnonzero(~flicker | (np.arange(len(times)) >= known[following]))
    places = np.searchsorted(kept, known[late])
    rows = np.insert(kept, places, known[late])
    return robots[rows], np.insert(times[kept], places, 0.0), positions[rows]


def _usual_gap(gaps: Floats, otherwise: float) -> float:
    """A long one among a robot's gaps, so that a logger's jitter does not count as absence."""
    finite = np.sort(gaps[np.isfinite(gaps)])
    return float(finite[int(0.75 * (len(finite) - 1))]) if len(finite) else otherwise
