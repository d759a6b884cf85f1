"""What happens around any run: its folder, progress bar, record, figure and summary."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from tqdm import tqdm

from coop_direction.motion.states import is_sent
from coop_direction.report.finding import in_short, in_words
from coop_direction.report.record import RecordWriter, read_record
from coop_direction.report.repeat import shortest_arguments
from coop_direction.survey.samples import Finding
from coop_direction.world.frames import Frame
from coop_direction.world.roster import Roster
from coop_direction.world.sample_log import OnSamples
from coop_direction.world.sampling import empty_log
from coop_direction.world.scenario_file import as_plain

Engine = Callable[[Callable[[Frame], None], Callable[[int], object], OnSamples], dict[str, Any]]
"""Runs with a frame sink, a counter of ticks and a sample sink, and gives the summary."""

# `ros2 launch` shows nothing of a line until it ends.
_PROGRESS_IN_A_LOG = {"mininterval": 5, "bar_format": "{l_bar}{bar}{r_bar}\n"}


def record_run(out: str | None, command: str, roster: Roster, engine: Engine) -> dict[str, Any]:
    folder = Path(out or f"runs/{datetime.now():%Y%m%d-%H%M%S-%f}")
    samples = empty_log(roster)
    about = {
        "command": command,
        "scenario": as_plain(roster.scenario),
        "ids": list(roster.ids),
        "sensors": roster.sensors.tolist(),
        "radius": roster.scenario.radius,
        "datum": samples.datum,
        "arguments": shortest_arguments(roster.scenario, command),
    }
    with RecordWriter(folder, about, roster.floor, samples) as writer:
        try:
            with tqdm(
                total=roster.ticks * roster.scenario.trials,
                desc=f"{len(roster.ids)} robots",
                unit="tick",
                **({} if sys.stderr.isatty() else _PROGRESS_IN_A_LOG),
            ) as progress:
                summary = engine(writer.add, progress.update, writer.add_samples)
        except KeyboardInterrupt:
            print(f"The record so far is in {folder}", file=sys.stderr)
            raise
        writer.finish(summary)
    _illustrate(folder)
    return {**summary, "out": str(folder)}


def _illustrate(folder: Path) -> None:
    # Imported late, so that matplotlib takes neither time nor memory from the run.
    from coop_direction.report.figure import draw
    from coop_direction.report.page import write_page

    record = read_record(folder)
    draw(record, folder / "figure.png")
    write_page(record, folder / "report.html")


def describe(summary: Mapping[str, Any]) -> str:
    def number(key: str, form: str = ".4g") -> str:
        return "unknown" if summary.get(key) is None else format(summary[key], form)

    trials = f", {summary['trials']} trials" if summary["trials"] > 1 else ""
    lines = {"swarm": f"{summary['robots']} robots, {summary['ticks']} ticks{trials}"}
    lines["rms error"] = number("rms_error")
    if summary["central_rms_error"] is not None:
        lines["rms error"] += f" (a central server: {number('central_rms_error')})"
    if values := [v for v in summary["algebraic_connectivity"].values() if v is not None]:
        span = " to ".join(dict.fromkeys(f"{v:.6f}" for v in (min(values), max(values))))
        lines["connectivity"] = f"{span} (true: {number('true_connectivity', '.6f')})"
    if summary.get("arrived") is not None:
        lines["arrived"] = _arrival(summary)
    if summary.get("source_distance") is not None:
        median = " (median)" if trials else ""
        lines["source"] = f"{number('source_distance', '.3g')} m from the sensors' centroid{median}"
    if summary.get("contacts") is not None:
        counts = Counter(summary["states"].values()).most_common()
        lines["robots"] = ", ".join(f"{n} {word.replace('_', ' ')}" for word, n in counts)
        lines["contacts"] = str(summary["contacts"])
    if "connected_fraction" in summary:
        lines["closest pair"] = f"{number('min_separation', '.3g')} m"
        lines["connected"] = f"{number('connected_fraction', '.1%')} of the time"
    if "missed_ticks" in summary:
        lines["missed ticks"] = number("missed_ticks", ".1%")
    lines["report"] = f"{summary['out']}/figure.png and report.html"
    if len(findings := summary["findings"]) > 1:
        lines["findings"] = "; ".join(in_short(Finding(**finding)) for finding in findings)
    lines["finding"] = _claim(summary)
    return "\n".join(f"{label:<13} {text}" for label, text in lines.items())


def _claim(summary: Mapping[str, Any]) -> str:
    several = summary["trials"] > 1
    if summary["finding"]:
        text = f"the source is {in_words(Finding(**summary['finding']))}"
    else:
        text = "none: the swarm " + (
            "withdrew its claim" if summary["findings"] else "has not said where the source is"
        )
        if summary.get("covered") is not None:
            text += f"; it covered {summary['covered']:.0%} of the ground{' (median)' * several}"
    if several and summary["found"]:
        text += f" (the last trial); {summary['found']:.0%} of trials end with a claim"
    elif summary["found"]:
        text += f"; claimed after {round(summary['found_time'], 1):g} s"
    if summary["finding_error"] is not None:
        text += f", {summary['finding_error']:.2g} m from the truth{' (median)' * several}"
    return text


def _arrival(summary: Mapping[str, Any]) -> str:
    share, time = summary["arrived"], summary["arrival_time"]
    near = f"within {summary['arrival_distance']:.3g} m"
    if summary["trials"] > 1:
        when = "" if time is None else f", first after {time:.6g} s (median)"
        return f"{share:.0%} of trials end {near}{when}"
    if time is None:
        return f"no, never {near}"
    if is_sent(summary["states"].values()):
        return f"{near} after {time:.6g} s, and then ordered elsewhere"
    return f"yes, {near} after {time:.6g} s" if share else f"no, but {near} after {time:.6g} s"
