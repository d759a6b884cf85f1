"""Simulates every combination of some settings and seeds, through joblib."""

import dataclasses
import itertools
import logging
import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from joblib import Parallel, delayed, effective_n_jobs

from coop_direction.errors import InputError
from coop_direction.learning.factory import make_rule
from coop_direction.motion.controller import make_controller
from coop_direction.settings import known_keys, rows
from coop_direction.sim.curves import MEASURES, Tracer
from coop_direction.sim.trials import choose_engine, simulate
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import laid_over, load_scenario

MAX_RUNS = 100_000
RESULTS = (
    "robots",
    "ticks",
    "trials",
    "engine",
    "rms_error",
    "central_rms_error",
    "coverage",
    "true_connectivity",
    "arrived",
    "min_separation",
    "connected_fraction",
    "found",
    "found_time",
    "finding_error",
    "finding_coverage",
)
FINDING = {f"finding_{part}": part for part in ("x", "y", "radius")}
JOURNEY = ("source_distance", "arrival_time", "settled", "contacts")
BASELINE = "none"
"""The `controller` of robots that the built-in guidance steers."""

_KEYS = [row.name for row in rows(Scenario)]


class Point(NamedTuple):
    values: Mapping[str, Any]
    scenario: Scenario
    engine: str


class Sweep:
    """Every combination is checked here, and an invalid one is skipped with a warning.

    `vary` maps a scenario key, `robot.KEY`, `eigen.KEY`, `rule.KEY` or `control.KEY` to its
    values. Each combination runs with `seeds` seeds, counting up from the scenario's. The built-in
    guidance reads no `control`, so it runs once for all the values of that.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
        vary: Mapping[str, Sequence[Any]],
        seeds: int = 1,
        engine: str = "auto",
    ) -> None:
        for key, values in vary.items():
            if isinstance(values, str) or not isinstance(values, Sequence) or not values:
                raise InputError(f"vary: {key} needs a list of values, not {values!r:.80}")
        vary = {
            **known_keys({k: v for k, v in vary.items() if "." not in k}, _KEYS),
            **{key: values for key, values in vary.items() if "." in key},
        }
        if seeds < 1 or (seeds > 1 and "seed" in vary):
            raise InputError("seeds must be at least 1, and only 1 if the seed is varied")
        self.size = seeds * math.prod(len(values) for values in vary.values())
        if self.size > MAX_RUNS:
            raise InputError(f"a sweep may have at most {MAX_RUNS:,} runs, not {self.size:,}")
        self.varied = tuple(vary)
        self.columns = tuple(dict.fromkeys([*vary, "seed", *RESULTS, *FINDING, *JOURNEY]))
        self._seeds = seeds
        self.points: list[Point] = []
        refusals = []
        for point in _combinations(vary):
            try:
                scenario = load_scenario(source, _options_at(point, options))
                dataclasses.replace(scenario, seed=scenario.seed + seeds - 1)
                roster = Roster(scenario)
                parameters = roster.parameters(0)
                make_rule(parameters, roster.names[0], 0)
                make_controller(parameters, roster.names[0])
                if not parameters.controller and _without_control(point) != point:
                    raise InputError("control has no effect without a controller")
                self.points.append(Point(point, scenario, choose_engine(roster, engine)))
            except InputError as error:
                refusals.append(_blame(point, error))
        if not self.points:
            raise InputError(refusals[0])
        for refusal in refusals:
            logging.getLogger(__name__).warning("Skipping the runs %s", refusal)
        self.size, self.skipped = seeds * len(self.points), seeds * len(refusals)

    def rows(
        self, workers: int = 1, curves: bool = False, measures: Collection[str] = tuple(MEASURES)
    ) -> Iterator[dict[str, Any]]:
        """One row a run, in an order and with numbers that do not depend on `workers`.

        With `curves`, a row has those of the error, and `NAME_curves` for each of the `measures`.
        A run that fails gives no row. The rest go on, and the failure is raised after the last.
        """
        runs = (
            delayed(_row)(point, offset, curves, measures)
            for point in self.points
            for offset in range(self._seeds)
        )
        failures = []
        # Rounds, and not one call, so that an interrupted sweep has given what it finished.
        size = 1 if workers == 1 else 4 * effective_n_jobs(workers)
        with Parallel(n_jobs=workers) as parallel:
            while round_ := list(itertools.islice(runs, size)):
                for row in parallel(round_):
                    if isinstance(row, str):
                        failures.append(row)
                    else:
                        yield dict.fromkeys(self.varied) | row
        if failures:
            raise InputError(f"{len(failures)} of {self.size} runs failed, the first {failures[0]}")


def _combinations(vary: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    baselines = set()
    for values in itertools.product(*vary.values()):
        point = dict(zip(vary, values, strict=True))
        if "controller" in point and str(point["controller"]).strip().lower() in ("", BASELINE):
            point = {**_without_control(point), "controller": BASELINE}
            if repr(point) in baselines:
                continue
            baselines.add(repr(point))
        yield point


def _without_control(point: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in point.items() if key.partition(".")[0] != "control"}


def _options_at(point: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    merged = known_keys(options, _KEYS)
    for key, value in point.items():
        merged = laid_over(merged, key, value)
    if "noise" in point and "sensor_noise" in merged:
        raise InputError("sensor_noise would overrule the varied noise; give only one")
    return merged


def _blame(values: Mapping[str, Any], error: InputError) -> str:
    where = ", ".join(f"{key}={value}" for key, value in values.items())
    return f"with {where:.200}: {error}" if values else str(error)


def _row(
    point: Point, offset: int, curves: bool, measures: Collection[str]
) -> dict[str, Any] | str:
    """A run's row, or why it failed."""
    scenario = dataclasses.replace(point.scenario, seed=point.scenario.seed + offset)
    row = {**point.values, "seed": scenario.seed}
    try:
        roster = Roster(scenario)
        tracer = Tracer(roster, measures) if curves else None
        summary = simulate(roster, engine=point.engine, tracer=tracer)
    except InputError as error:
        return _blame(row, error)
    row |= {key: summary.get(key) for key in RESULTS}
    row |= {key: (summary["finding"] or {}).get(part) for key, part in FINDING.items()}
    row |= {key: summary.get(key) for key in JOURNEY}
    if tracer:
        row["curve_times"], row["error_curves"], row["central_curves"] = tracer.curves()
        row |= {f"{name}_curves": values for name, values in tracer.measured().items()}
    return row
