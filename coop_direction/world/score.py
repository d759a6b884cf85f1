"""How a trial ended, and the summary of many."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri

from coop_direction.survey.samples import Finding
from coop_direction.world.frames import Floats
from coop_direction.world.roster import Roster


@dataclass(frozen=True)
class Outcome:
    """One trial at its last tick. NaN is an estimate or a value that does not exist yet."""

    ticks: int
    estimates: Floats  # (n, d)
    truth: Floats  # (d,)
    central: Floats | None  # None unless the truth is constant
    present: Any = ...  # which robots count; all by default
    connectivity: Floats | None = None  # (n,)
    true_connectivity: float | None = None
    states: tuple[str, ...] = ()  # one word a robot
    source_distance: float | None = None  # from the centroid of the living sensing robots
    arrival_distance: float | None = None
    arrived: bool | None = None
    arrival_time: float | None = None  # of first getting there
    contacts: int = 0
    settled: float | None = None  # share of the robots that say so
    min_separation: float | None = None
    connected_fraction: float | None = None
    variances: Floats | None = None  # (n,), as the robots state them
    covered: float | None = None  # share of the ground, as the robots say; None with no search
    finding: Finding | None = None  # the claim that stands
    findings: tuple[Finding, ...] = ()  # every claim that was made, in order
    found_time: float | None = None  # when `finding` was first claimed
    finding_error: float | None = None  # from `finding` to the nearest true source, if any


def summarize(roster: Roster, outcomes: Iterable[Outcome]) -> dict[str, Any]:
    """The JSON of `run` and `simulate`. A robot that knows nothing counts as estimating zero."""
    errors, central, arrived, settled, separations, connected = [], [], [], [], [], []
    distances, times, contacts = [], [], 0
    covered: list[bool] = []
    found_times, misses, held, swept = [], [], [], []
    for last in outcomes:
        if last.finding:
            found_times.append(last.found_time)
            misses.append(miss := last.finding_error)
            held.append(miss is not None and miss <= last.finding.radius)
        covered += _covered(last)
        swept.append(last.covered)
        if len(estimates := last.estimates[last.present]) and np.isfinite(last.truth).all():
            errors.append(_squared_error(estimates, last.truth))
        if last.central is not None:
            central.append(_squared_error(last.central, last.truth))
        arrived.append(last.arrived)
        distances.append(last.source_distance)
        times.append(last.arrival_time)
        contacts += last.contacts
        settled.append(last.settled)
        separations.append(last.min_separation)
        connected.append(last.connected_fraction)
    values = [math.nan] * len(roster.ids) if last.connectivity is None else last.connectivity
    summary = {
        "robots": len(roster.ids),
        "ticks": last.ticks,
        "trials": len(arrived),
        "rms_error": math.sqrt(np.mean(errors)) if errors else None,
        "central_rms_error": math.sqrt(np.mean(central)) if central else None,
        "coverage": _mean(covered),
        "estimates": {
            robot: None if np.isnan(estimate).any() else estimate.tolist()
            for robot, estimate in zip(roster.ids, last.estimates, strict=True)
        },
        "algebraic_connectivity": {
            robot: None if math.isnan(value) else float(value)
            for robot, value in zip(roster.ids, values, strict=True)
        },
        "true_connectivity": last.true_connectivity,
        "states": dict(zip(roster.ids, last.states, strict=False)),
        "finding": _stated(last.finding) if last.finding else None,
        "findings": [_stated(finding) for finding in last.findings],
        "found": len(held) / len(arrived),
        "found_time": _median(found_times),
        "finding_error": _median(misses),
        "finding_coverage": _mean(held),
        "covered": _median(swept),
    }
    if roster.scenario.moves or roster.tracks:
        summary["source_distance"] = _median(distances)
        summary["arrival_distance"] = last.arrival_distance
        summary["arrived"] = _mean(arrived)
        summary["arrival_time"] = _median(times)
        summary["contacts"] = contacts if roster.scenario.moves else None
        summary["settled"] = _mean(settled)
        summary["min_separation"] = min((s for s in separations if s is not None), default=None)
        summary["connected_fraction"] = _mean(connected)
    return summary


def _stated(finding: Finding) -> dict[str, float]:
    return {key: float(value) for key, value in finding._asdict().items()}


def _covered(last: Outcome) -> list[bool]:
    """For each robot that has an estimate, whether its 95% region holds the truth."""
    if last.variances is None:
        return []
    misses = ((last.estimates - last.truth) ** 2).sum(axis=-1)[last.present]
    allowed = chdtri(len(last.truth), 0.05) * last.variances[last.present]
    return list((misses <= allowed)[np.isfinite(misses + allowed)].tolist())


def _squared_error(estimates: Floats, truth: Floats) -> float:
    return float(((np.nan_to_num(estimates) - truth) ** 2).sum(axis=-1).mean())


def _median(values: list[Any]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def _mean(values: list[Any]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
