"""A run in a title, a sentence and a few figures."""

from typing import Any

import numpy as np

from coop_direction.motion.states import is_sent
from coop_direction.report.finding import in_short
from coop_direction.report.record import Record
from coop_direction.report.series import Series

_WHERE = {
    "run": " on ROS 2",
    "gazebo": " in Gazebo",
    "turtlesim": " in turtlesim",
    "simulate": " simulated",
    "bag": " from a bag",
}


def title(record: Record) -> str:
    """Such as `12 robots, 3 sensing · decaying update · radius 2.5 m · 40 s on ROS 2`."""
    count = len(record.ids)
    parts = [f"{count:,} robot{'s' * (count != 1)}, {len(record.sensors):,} sensing"]
    if update := record.scenario.get("update"):
        parts.append(f"{update!s:.40} update")
    if controller := record.scenario.get("controller"):
        parts.append(f"steered by {controller!s:.40}")
    if graph := record.scenario.get("graph"):
        parts.append(f"{graph!s:.40} graph")
    elif record.radius and not record.scenario.get("edges"):
        parts.append(f"radius {record.radius:g} m")
    seconds = record.frames[-1].time if record.frames else 0.0
    return " · ".join([*parts, f"{round(seconds, 1):g} s{_WHERE.get(record.command, '')}"])


def verdict(series: Series) -> str:
    """Whether and when the swarm got to the source, in the trial that the frames show."""
    distances = series.source_distance
    if series.arrival_distance is None or not np.isfinite(distances).any():
        return ""
    swarm = "In the last trial the swarm" if _trials(series.record) > 1 else "The swarm"
    end = f"ended {distances[-1]:.3g} m from the source"
    if np.isnan(distances[-1]):
        end = "ended with no sensing robot left"
    if series.arrival_time is None:
        nearest = np.nanmin(distances)
        came = "" if distances[-1] < 1.1 * nearest else f"came within {nearest:.3g} m, and "
        return f"{swarm} did not arrive. It {came}{end}."
    start = f"{swarm} arrived after {round(series.arrival_time, 1):g} s"
    if is_sent(series.record.frames[-1].states):
        return f"{start}, and was then ordered elsewhere."
    if not distances[-1] <= series.arrival_distance:
        return f"{start}, but {end}."
    furthest = np.nan_to_num(distances[series.time >= series.arrival_time]).max(initial=0)
    strayed = f", strayed to {furthest:.3g} m" if furthest > 2 * series.arrival_distance else ""
    return f"{start}{strayed}, and {end}."


def figures(series: Series) -> list[tuple[str, str]]:
    """A summary covers all trials and ticks. One trial's last values are its last frame's."""
    record, several = series.record, _trials(series.record) > 1
    last: dict[str, Any] = {}
    if record.frames:
        last = {
            "rms_error": series.rms_error[-1],
            "central_rms_error": series.central_error[-1],
            "disagreement": series.disagreement[-1],
            "true_connectivity": series.true_connectivity[-1],
        }
    values = {**last, **(record.summary or {})} if several else {**(record.summary or {}), **last}
    of_trials = (
        ("trials", "Trials (the last is shown)", "{:,}"),
        ("arrived", "Arrived", "{:.0%} of trials"),
        ("arrival_time", "Arrival, median", "{:,.1f} s"),
        ("source_distance", "From the source, median", "{:.3g} m"),
    )
    forms = (
        *(of_trials if several else ()),
        ("rms_error", "Final error, rms", "{:.3g}"),
        ("central_rms_error", "A central server's", "{:.3g}"),
        ("disagreement", "Final disagreement", "{:.3g}"),
        ("true_connectivity", "Final connectivity", "{:.4g}"),
        ("settled", "Robots settled", "{:.0%}"),
        ("connected_fraction", "Time connected", "{:.1%}"),
        ("min_separation", "Closest pair", "{:.3g} m"),
        ("contacts", "Contacts", "{:,}"),
        ("missed_ticks", "Missed ticks", "{:.1%}"),
    )
    shown = [
        (label, form.format(values[key]))
        for key, label, form in forms
        if isinstance(values.get(key), (int, float)) and abs(values[key]) < 1e30
    ]
    if record.frames and (finding := record.frames[-1].finding):
        shown.append(("Finding, 95% sure", in_short(finding)))
    return shown


def _trials(record: Record) -> float:
    return record.number("trials") or 1
