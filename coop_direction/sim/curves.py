"""How the error falls over each of a run's trials."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.world.frames import Floats, Frame
from coop_direction.world.roster import Roster
from coop_direction.world.world import frame_interval

POINTS = 60


class Curves(NamedTuple):
    """`errors` is the RMS over the robots. `central` is NaN unless the truth is constant."""

    times: Floats  # (points,), s
    errors: Floats  # (trials, points)
    central: Floats  # (trials, points)


class Tracer:
    """Collects up to `POINTS` errors of each trial, at ticks that also have a frame."""

    def __init__(self, roster: Roster) -> None:
        frames = frame_interval(roster)
        interval = frames * math.ceil(roster.ticks / (frames * POINTS))
        self._rate = roster.scenario.rate
        self.points: dict[int, list[Floats]] = {
            tick: [] for tick in (*range(interval, roster.ticks, interval), roster.ticks)
        }

    def note(self, tick: int, estimates: Floats, truth: Floats, central: Floats) -> None:
        """`estimates` is (trials, robots, dimensions). NaN counts as 0, as in the summary."""
        squares = ((np.nan_to_num(estimates) - truth) ** 2).sum(axis=(1, 2))
        errors = np.sqrt(squares / (estimates.shape[1] or np.nan))
        self.points[tick].append(np.stack([errors, np.linalg.norm(central - truth, axis=-1)]))

    def note_frame(self, frame: Frame, present: NDArray[np.bool_]) -> None:
        if (tick := round(frame.time * self._rate)) in self.points:
            self.note(tick, frame.estimates[None, present], frame.truth, frame.central[None])

    def extend(self, later: "Tracer") -> None:
        for tick, noted in later.points.items():
            self.points[tick] += noted

    def curves(self) -> Curves:
        errors, central = np.stack([np.hstack(noted) for noted in self.points.values()], axis=-1)
        return Curves(np.array(list(self.points)) / self._rate, errors, central)
