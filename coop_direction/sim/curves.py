"""How the error, the distance to the source and the connectivity go in each of a run's trials."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from coop_direction.world.frames import Floats, Frame
from coop_direction.world.roster import Roster
from coop_direction.world.spectrum import weighted_connectivity
from coop_direction.world.world import World, frame_interval

POINTS = 60


def _weighted(world: World) -> float | None:
    scenario = world.roster.scenario
    if scenario.graph or scenario.edges:  # Such links have no length.
        return None
    return weighted_connectivity(world.poses[:, :3], world.links, world.present, scenario.radius)


MEASURES: Mapping[str, Callable[[World], float | None]] = {
    "distance": lambda world: world.arrival.source_distance,
    "connectivity": lambda world: world.connectivity,
    "weighted": _weighted,
}
"""Truths about the whole swarm, which a `Tracer` can follow beside the error."""


class Curves(NamedTuple):
    """`errors` is the RMS over the robots. `central` is NaN unless the truth is constant."""

    times: Floats  # (points,), s
    errors: Floats  # (trials, points)
    central: Floats  # (trials, points)


class Tracer:
    """Collects up to `POINTS` errors of each trial, at ticks that also have a frame.

    It follows only the named `MEASURES`, since some cost an eigenvalue problem a point.
    """

    def __init__(self, roster: Roster, measures: Collection[str] = ()) -> None:
        frames = frame_interval(roster)
        interval = frames * math.ceil(roster.ticks / (frames * POINTS))
        self._rate = roster.scenario.rate
        self.points: dict[int, list[Floats]] = {
            tick: [] for tick in (*range(interval, roster.ticks, interval), roster.ticks)
        }
        self.measures = tuple(measures)
        self._measured: dict[int, list[list[float | None]]] = {tick: [] for tick in self.points}

    def note(self, tick: int, estimates: Floats, truth: Floats, central: Floats) -> None:
        """`estimates` is (trials, robots, dimensions). NaN counts as 0, as in the summary."""
        squares = ((np.nan_to_num(estimates) - truth) ** 2).sum(axis=(1, 2))
        errors = np.sqrt(squares / (estimates.shape[1] or np.nan))
        self.points[tick].append(np.stack([errors, np.linalg.norm(central - truth, axis=-1)]))

    def note_world(self, world: World, trials: int = 1) -> None:
        """The `measures` of a world, which so many `trials` share."""
        self._measured[world.tick] += [[MEASURES[name](world) for name in self.measures]] * trials

    def note_frame(self, frame: Frame, world: World) -> None:
        if world.tick in self.points:
            estimates = frame.estimates[None, world.present]
            self.note(world.tick, estimates, frame.truth, frame.central[None])
            self.note_world(world)

    def extend(self, later: "Tracer") -> None:
        for tick, noted in later.points.items():
            self.points[tick] += noted
            self._measured[tick] += later._measured[tick]

    def curves(self) -> Curves:
        errors, central = np.stack([np.hstack(noted) for noted in self.points.values()], axis=-1)
        return Curves(np.array(list(self.points)) / self._rate, errors, central)

    def measured(self) -> dict[str, Floats]:
        """Each of the `measures` as (trials, points). NaN is a value that does not exist."""
        if not self.measures:
            return {}
        shape = (len(self.points), -1, len(self.measures))
        values = np.array(list(self._measured.values()), dtype=float).reshape(shape)
        return dict(zip(self.measures, values.T, strict=True))
