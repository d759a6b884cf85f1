"""The Python API: simulate a swarm, sweep its settings, and write an update rule.

Keyword options are the scenario's keys, as in docs/reference/scenarios.md.
Bad ones raise `InputError`.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.learning.factory import make_rule
from coop_direction.learning.parameters import LearningParameters
from coop_direction.learning.rule import Belief, Heard, Tick, UpdateRule
from coop_direction.matrix.local import solve as eigenpairs
from coop_direction.network.wire import Reader, WireError
from coop_direction.sim import trials
from coop_direction.sim.curves import Tracer
from coop_direction.sim.sweep import Sweep
from coop_direction.world.frames import Floats, Frame
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

__all__ = [
    "Belief",
    "Heard",
    "InputError",
    "LearningParameters",
    "Reader",
    "Result",
    "Tick",
    "UpdateRule",
    "WireError",
    "eigenpairs",
    "make_rule",
    "simulate",
    "sweep",
]

Source = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Result:
    """`summary` is the JSON of `coop-direction simulate`. The curves cover every trial, and
    the other arrays follow the last.
    """

    summary: dict[str, Any]
    ids: tuple[str, ...]
    times: Floats  # (frames,), s
    positions: Floats  # (frames, robots, 3)
    estimates: Floats  # (frames, robots, dimensions); NaN where there is no information
    truth: Floats  # (frames, dimensions)
    curve_times: Floats  # (points,), s
    error_curves: Floats  # (trials, points): the RMS error of the robots
    central_curves: Floats  # (trials, points); NaN unless the truth is constant

    @property
    def errors(self) -> Floats:
        """(frames, robots): the distance from each estimate to the truth."""
        return np.linalg.norm(self.estimates - self.truth[:, None], axis=-1)


def simulate(
    scenario: Source = None, *, engine: str = "auto", workers: int = 1, **options: Any
) -> Result:
    """Run a YAML file or a built-in scenario, with options laid over it. Writes no file."""
    roster = Roster(load_scenario(scenario, {key: _plain(value) for key, value in options.items()}))
    frames: list[Frame] = []
    tracer = Tracer(roster)
    summary = trials.simulate(roster, frames.append, None, workers, engine, tracer)
    return Result(
        summary,
        roster.ids,
        np.array([frame.time for frame in frames]),
        np.array([frame.poses[:, :3] for frame in frames]),
        np.array([frame.estimates for frame in frames]),
        np.array([frame.truth for frame in frames]),
        *tracer.curves(),
    )


def sweep(
    scenario: Source = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 1,
    engine: str = "auto",
    workers: int = 1,
    curves: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """The rows of `coop-direction sweep`, ready for `pandas.DataFrame`.

    With `curves`, each also has the `curve_times`, `error_curves` and `central_curves` of `Result`.
    """
    fixed = {key: _plain(value) for key, value in options.items()}
    varied = {key: _plain(values) for key, values in (vary or {}).items()}
    return list(Sweep(scenario, fixed, varied, seeds, engine).rows(workers, curves))


def _plain(value: Any) -> Any:
    """What a scenario file would say for a class, a path or an array."""
    if isinstance(value, type):
        return f"{value.__module__}:{value.__qualname__}"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return value
