"""A sweep's errors over time: each rule's mean and band, beside the central server."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coop_direction.errors import InputError
from coop_direction.report.look import FAINT, INK

MAX_PANELS = 24
FORMATS = (".png", ".pdf", ".svg")
BAND = (10, 90)  # percentiles of the trials

Row = Mapping[str, Any]


def check(path: Path, points: Iterable[Row]) -> None:
    """Refuse before the sweep what could not be drawn after it."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"--figure: the name must end in {', '.join(FORMATS)}, not {path.name}")
    if (panels := len({_label(point, point, False) for point in points})) > MAX_PANELS:
        raise InputError(
            f"--figure draws a panel for each setting but the rule's, at most {MAX_PANELS}, "
            f"not {panels}"
        )


def draw(rows: Sequence[Row], varied: Sequence[str], update: str) -> Figure:
    """`rows` are a sweep's, with curves. Seeds are pooled. `update` names a lone rule."""
    panels: defaultdict[str, defaultdict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        panels[_label(row, varied, False)][_label(row, varied, True) or update].append(row)
    rules = list(dict.fromkeys(rule for panel in panels.values() for rule in panel))
    columns = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    lines = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(1.5 + 4.5 * columns, 0.4 + 3.8 * lines), constrained_layout=True)
    for place, (title, panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(lines, columns, place)
        for rule, runs in panel.items():
            index = rules.index(rule)
            style = {"color": f"C{index % 10}", "linestyle": ("-", "-.", ":")[index // 10 % 3]}
            _curve(axes, runs, "error_curves", rule, style)
        server = {"color": INK, "linestyle": "--"}
        _curve(axes, next(iter(panel.values())), "central_curves", "central server", server)
        if any((line.get_ydata() > 0).any() for line in axes.lines):  # type: ignore[operator, union-attr]
            axes.set_yscale("log")
        axes.set(title=title, xlabel="time, s", ylabel="RMS error of the robots")
        axes.grid(color=FAINT)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    figure.suptitle(f"Mean over the trials, and their {BAND[0]}th to {BAND[1]}th percentile")
    return figure


def _curve(axes: Axes, runs: Sequence[Row], key: str, label: str, style: dict[str, Any]) -> None:
    errors = np.concatenate([run[key] for run in runs])
    known = np.isfinite(errors).all(axis=0)
    if known.any():
        times, errors = runs[0]["curve_times"][known], errors[:, known]
        axes.plot(times, errors.mean(axis=0), label=label, **style)
        low, high = np.percentile(errors, BAND, axis=0)
        axes.fill_between(times, low, high, color=style["color"], alpha=0.12, linewidth=0)


def _label(row: Row, keys: Iterable[str], of_rule: bool) -> str:
    """The values that tell rules apart, or else those that tell panels apart."""
    words = [
        f"{key}={row[key]!s:.40}".removeprefix("update=")
        for key in keys
        if key != "seed" and (key.partition(".")[0] in ("update", "stepsize", "rule")) == of_rule
    ]
    return ", ".join(words).replace("$", r"\$")
