"""What the theory says of a scenario's swarm, without running it."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.learning.parameters import BUILT_IN, stepsize_power
from coop_direction.theory import bounds
from coop_direction.theory.graph import Graph
from coop_direction.theory.history import History, history_of
from coop_direction.theory.placement import place
from coop_direction.theory.prediction import Swarm, forecast
from coop_direction.world import spectrum
from coop_direction.world.roster import Roster
from coop_direction.world.truth import Truth

MAX_ROBOTS = 5000
MAX_PLACED_ROBOTS = 2000
MIN_MEASURE_PROB = 1e-6  # Below this the learning rate is lost in rounding.
PAPER_POWER = 0.25
_MAX_GRAPHS = 5000
_GRAPH_BUDGET = 2e9  # Sum of n³ over the graphs taken from tracks.
_UNMODELLED = (
    "field",
    "turn_by",
    "turn_rate",
    "faults",
    "deaths",
    "one_way",
    "noise_correlation",
    "sensor_bias",
)


def analyze(
    roster: Roster,
    error: float,
    placed: int | None = None,
    on_step: Callable[[], object] = lambda: None,
) -> dict[str, Any]:
    """The JSON of `coop-direction analyze`. `on_step` follows the search for `placed` sensors."""
    size = len(roster.ids)
    most = MAX_ROBOTS if placed is None else MAX_PLACED_ROBOTS
    if size > most:
        option = "" if placed is None else " with --place"
        raise InputError(f"robots must be at most {most}{option}, not {size}")
    if placed is not None and not 1 <= placed <= size:
        raise InputError(f"--place must be from 1 to the {size} robots, not {placed}")
    if 0 < roster.scenario.measure_prob < MIN_MEASURE_PROB:
        raise InputError(f"measure_prob must be 0 or at least {MIN_MEASURE_PROB:g}")
    history = _history(roster)
    swarm = _swarm(roster, history)
    result = {
        "robots": size,
        "links": int((history.laplacian < 0).sum() // 2),
        "max_degree": history.max_degree,
        "components": len(spectrum.parts(history.laplacian)),
        "algebraic_connectivity": spectrum.algebraic_connectivity(history.laplacian),
        "max_eigenvalue": spectrum.max_eigenvalue(history.laplacian),
        "sensors": [roster.ids[index] for index in roster.sensors],
        "learning_rate": spectrum.learning_rate(history.weighted, swarm.reading_rates),
        "hitting_time": _finite(history.hitting_time),
        "sieve_constant": history.sieve_constant,
        "error": error,
        "ticks": roster.ticks,
        **_prediction(roster, swarm, error),
        "theorem_2": _theorem(roster, history, swarm, error),
    }
    if placed is not None:
        best = place(history.weighted, placed, roster.scenario.measure_prob, on_step)
        result["best_sensors"] = best and [roster.ids[index] for index in best.sensors]
        result["best_learning_rate"] = best and best.learning_rate
        result["search"] = best and ("exhaustive" if best.exhaustive else "local")
    return result | {"warnings": list(_warnings(roster, result))}


def _history(roster: Roster) -> History:
    size, tracks = len(roster.ids), roster.tracks
    if tracks is None:
        return history_of(size, [Graph.of(size, roster.links())])
    stride = math.ceil(roster.ticks / min(_MAX_GRAPHS, max(_GRAPH_BUDGET / size**3, 1)))
    times = np.arange(0, roster.ticks, stride) / roster.scenario.rate
    return history_of(size, (Graph.of(size, roster.links(tracks.at(t))) for t in times), stride)


def _swarm(roster: Roster, history: History) -> Swarm:
    scenario, size = roster.scenario, len(roster.ids)
    rates, noise = np.zeros(size), np.zeros(size)
    rates[roster.sensors], noise[roster.sensors] = scenario.measure_prob, roster.noise
    target = Truth(scenario).gradients(roster.start[roster.sensors], 0.0).mean(axis=0)
    if scenario.turbulent:  # It has no gradient, so the prediction is for the usual target.
        target = np.array([1.0, 0.0])
    return Swarm(
        history.weighted, rates, noise, target, scenario.link_noise, scenario.loss, scenario.initial
    )


def _no_prediction(roster: Roster) -> str | None:
    if roster.tracks:
        return "on tracks"
    if roster.scenario.loss == 1:
        return "when every message is lost"
    return None if roster.scenario.update in BUILT_IN else "for an update of your own"


def _prediction(roster: Roster, swarm: Swarm, error: float) -> dict[str, Any]:
    scenario = roster.scenario
    ticks, final = math.inf, None
    if not _no_prediction(roster):
        errors = forecast(swarm, scenario.update == "fusion", stepsize_power(scenario.stepsize))
        ticks, final = errors.ticks_to(error), errors.error_at(roster.ticks)
    return {
        "predicted_ticks": _finite(ticks),
        "predicted_seconds": _finite(ticks / scenario.rate),
        "predicted_rms_error": final,
    }


def _theorem(roster: Roster, history: History, swarm: Swarm, error: float) -> dict[str, Any]:
    power = stepsize_power(roster.scenario.stepsize)
    power = PAPER_POWER if power is None else power
    size = len(roster.ids)
    result: dict[str, Any] = {
        "power": power,
        "reading_gap": None,
        "window": history.window,
        "connected": None,
        "windowed": None,
    }
    if not (0 < power < 1 and size > 1 and swarm.reading_rates.any()):
        return result
    given = bounds.Premises(
        power=power,
        robots=size,
        sensors=len(roster.sensors),
        dimensions=len(swarm.target),
        noise=float(swarm.noise.max()),
        link_noise=swarm.link_noise,
        reading_gap=bounds.reading_gap(swarm.reading_rates),
        first_variance=size * (swarm.first_bias + swarm.first_spread),
    )
    result["reading_gap"] = given.reading_gap
    found = {}
    if history.hitting_time < math.inf:
        found["connected"] = bounds.connected_bound(given, history.hitting_time)
    if history.window is not None:
        found["windowed"] = bounds.windowed_bound(given, history.max_degree, history.window)
    for name, bound in found.items():
        logarithms = {
            "holds_from": bound.log_start,
            "variance_bound": bound.log_variance(bound.log_start),
            "ticks_to_error": bound.log_time_to(size * error**2),
        }
        result[name] = {key: math.exp(x) if x < 700 else None for key, x in logarithms.items()}
    return result


def _warnings(roster: Roster, result: Mapping[str, Any]) -> Iterator[str]:
    scenario = roster.scenario
    power = stepsize_power(scenario.stepsize)
    if power is not None and (broken := bounds.broken_condition(power)):
        yield f"{scenario.stepsize} breaks Proposition 1: {broken}. It needs 0.5 < P ≤ 1"
    if result["components"] > 1:
        yield f"the swarm is split into {result['components']} parts"
    if not result["learning_rate"]:
        yield "some robots have no sensor in reach, and never learn"
    if result.get("best_sensors", True) is None:
        yield "no placement reaches every robot: each part needs a sensor that reads"
    if reason := _no_prediction(roster):
        yield f"there is no prediction {reason}; use simulate"
    elif unmodelled := [key for key in _UNMODELLED if getattr(scenario, key)]:
        yield f"the prediction is for a constant direction and ignores {', '.join(unmodelled)}"


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
