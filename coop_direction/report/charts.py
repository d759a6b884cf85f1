"""The plots of a run, described once for the figure and the page to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coop_direction.report.look import GOOD, INK, ROBOT, SENSOR, state_color
from coop_direction.report.series import STATES, Series, across_robots
from coop_direction.world.frames import Floats


@dataclass(frozen=True)
class Line:
    label: str
    values: Floats
    color: str
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    lines: tuple[Line, ...]
    empty: str  # What to say when there is no line.
    band: tuple[Floats, Floats] | None = None  # The least and most of any robot.
    log: bool = False
    axis: str = ""  # The quantity and its unit.
    own: tuple[str, ...] = ()  # Keys of `own_values` to draw for one robot.
    stacked: bool = False  # The lines are counts that add up.


def all_charts(series: Series) -> list[Chart]:
    """Those of distance and states only where the run has any."""
    distance, states = distance_chart(series), state_chart(series)
    return [
        *[distance] * bool(distance.lines),
        error_chart(series),
        *[states] * bool(states.lines),
        connectivity_chart(series),
        stepsize_chart(series),
        message_chart(series),
    ]


def own_values(series: Series) -> dict[str, Floats]:
    """What the charts show of one robot, (F, n), under the names of the CSV's columns."""
    return {
        "distance_to_source": series.distances,
        _error_key(series): series.errors if series.has_truth else series.deviations,
        "stepsize": series.stepsizes,
        "connectivity": series.connectivity,
        "part_connectivity": series.part_connectivity,
    }


def _error_key(series: Series) -> str:
    return "error" if series.has_truth else "distance_from_mean"


def distance_chart(series: Series) -> Chart:
    lines = [Line("sensors' centroid", series.source_distance, ROBOT)]
    if series.arrival_distance is not None:
        near = np.full(len(series.time), float(series.arrival_distance))
        lines.append(Line("counts as arrived", near, GOOD, dashed=True))
    about = {"axis": "distance (m)", "own": ("distance_to_source",)}
    return _chart("Distance to the source", lines, "There is no source", series.distances, **about)


def state_chart(series: Series) -> Chart:
    counts = {state: series.in_state(state).sum(axis=1).astype(float) for state in STATES}
    lines = [
        Line(state.value.replace("_", " "), count, state_color(state))
        for state, count in counts.items()
        if count.any() and series.drives
    ]
    return _chart("What the robots are doing", lines, "", axis="robots", stacked=True)


def error_chart(series: Series) -> Chart:
    about = {"log": True, "axis": "distance", "own": (_error_key(series),)}
    if not series.has_truth:
        line = Line("robots, rms", series.disagreement, ROBOT)
        title = "Disagreement: distance from the mean estimate"
        return _chart(title, [line], "No two robots had an estimate", series.deviations, **about)
    lines = [
        Line("robots, rms", series.rms_error, ROBOT),
        Line("central server", series.central_error, INK, dashed=True),
    ]
    if not np.isfinite(series.central_error).any():
        # A server's mean is no yardstick for a truth that changes; the truth's own size is.
        lines[1] = Line("size of the true vector", np.linalg.norm(series.truth, axis=1), INK, True)
    about["axis"] = "error"
    return _chart("Error of the estimate", lines, "Nothing was recorded", series.errors, **about)


def connectivity_chart(series: Series) -> Chart:
    """While the swarm is split its λ₂ is 0, but each eigen node estimates that of its own part."""
    truth = "true" if series.has_truth else "from the links"
    whole = f"{truth}, whole swarm" if series.split.any() else truth
    parts = np.where(series.split, across_robots(np.nanmedian, series.part_connectivity), np.nan)
    lines = [
        Line("eigen nodes, median", across_robots(np.nanmedian, series.connectivity), ROBOT),
        Line(whole, series.true_connectivity, INK, dashed=True),
        Line(f"{truth}, own part, median", parts, SENSOR, dashed=True),
    ]
    about = {"axis": "λ₂", "own": ("connectivity", "part_connectivity")}
    title = "Algebraic connectivity λ₂"
    return _chart(title, lines, "Nothing was recorded", series.connectivity, **about)


def stepsize_chart(series: Series) -> Chart:
    line = Line("robots, median", across_robots(np.nanmedian, series.stepsizes), ROBOT)
    about = {"log": True, "axis": "stepsize", "own": ("stepsize",)}
    return _chart("Stepsize", [line], "No stepsize was recorded", series.stepsizes, **about)


def message_chart(series: Series) -> Chart:
    robots = np.maximum(series.present.sum(axis=1), 1)
    counted = any(frame.messages for frame in series.record.frames)
    lines = [Line("mean", series.rate("messages") / robots, ROBOT)] if counted else []
    title = "Messages that a robot receives each second"
    return _chart(title, lines, "No messages were counted", axis="messages (1/s)")


def _chart(
    title: str, lines: list[Line], empty: str, robots: Floats | None = None, **more: Any
) -> Chart:
    lines = [line for line in lines if np.isfinite(line.values).any()]
    band = None
    if robots is not None and np.isfinite(robots).any() and robots.shape[1] > 1:
        band = across_robots(np.nanmin, robots), across_robots(np.nanmax, robots)
    more["log"] = more.get("log", False) and _positive(lines).size > 0
    return Chart(title, tuple(lines), empty, band, **more)


def _positive(lines: list[Line] | tuple[Line, ...]) -> Floats:
    values = np.concatenate([np.empty(0), *(line.values for line in lines)])
    return values[values > 0]


def value_range(chart: Chart) -> tuple[float, float]:
    """The vertical axis. It follows the lines, so that one robot's extreme cannot flatten them."""
    values = _positive(chart.lines)
    if not values.size:
        return 0.0, 1.0
    if chart.stacked:
        return 0.0, 1.12 * float(np.sum([line.values for line in chart.lines], axis=0).max())
    high = float(values.max())
    if not chart.log:
        return 0.0, 1.15 * high
    return max(float(np.percentile(values, 1)) / 2, high * 1e-8), 2 * high
