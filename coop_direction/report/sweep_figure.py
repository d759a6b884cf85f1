"""A sweep's curves over time: the mean and band of each rule or controller."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coop_direction.errors import InputError
from coop_direction.report.look import FAINT, INK, MUTED

MAX_PANELS = 24
FORMATS = (".png", ".pdf", ".svg")
BAND = (10, 90)  # percentiles of the trials
_METHODS = ("update", "stepsize", "rule", "controller", "control")
# Each panel's quantity, and why it may have no curve.
_WORDS = {
    "error": ("RMS error of the robots", "no robot is present"),
    "distance": ("distance to the source, m", "no source, or no sensor"),
    "connectivity": ("true λ₂, 0 if split", "no robot is present"),
    "weighted": ("true λ₂ weighted by length, 0 if split", "fixed links have no length"),
}

Row = Mapping[str, Any]


def check(path: Path, points: Iterable[Row]) -> None:
    """Refuse before the sweep what could not be drawn after it."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"--figure: the name must end in {', '.join(FORMATS)}, not {path.name}")
    if (panels := len({_label(point, point, False) for point in points})) > MAX_PANELS:
        raise InputError(
            "--figure draws a panel for each setting but the rule's and the controller's, "
            f"at most {MAX_PANELS}, not {panels}"
        )


def draw(
    rows: Sequence[Row], varied: Sequence[str], lone: str, panels: Sequence[str] = ("error",)
) -> Figure:
    """`rows` are a sweep's, with the curves of `panels`. Seeds are pooled.

    Each rule or controller is a line, and `lone` names the only one. Each combination of the other
    keys has its own `panels`.
    """
    settings: defaultdict[str, defaultdict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        settings[_label(row, varied, False)][_label(row, varied, True) or lone].append(row)
    methods = dict.fromkeys(method for runs in settings.values() for method in runs)
    styles = {
        method: {"color": f"C{index % 10}", "linestyle": ("-", "-.", ":")[index // 10 % 3]}
        for index, method in enumerate(methods)
    }
    columns = len(settings) if len(settings) <= 3 else math.ceil(math.sqrt(len(settings)))
    columns = len(panels) if len(panels) > 1 else columns
    lines = math.ceil(len(settings) * len(panels) / columns)
    figure = Figure(figsize=(1.5 + 4.5 * columns, 0.4 + 3.8 * lines), constrained_layout=True)
    for place, (title, panel) in enumerate(itertools.product(settings, panels), 1):
        axes = figure.add_subplot(lines, columns, place)
        axes.set_title(title)
        _panel(axes, panel, settings[title], styles)
    figure.suptitle(f"Mean over the trials, and their {BAND[0]}th to {BAND[1]}th percentile")
    return figure


def _panel(
    axes: Axes, panel: str, runs: Mapping[str, list[Row]], styles: Mapping[str, dict[str, Any]]
) -> None:
    for method, its_runs in runs.items():
        _curve(axes, its_runs, f"{panel}_curves", method, styles[method])
    if panel == "error":
        server = {"color": INK, "linestyle": "--"}
        _curve(axes, next(iter(runs.values())), "central_curves", "central server", server)
        if any((line.get_ydata() > 0).any() for line in axes.lines):  # type: ignore[operator, union-attr]
            axes.set_yscale("log")
    else:
        top = 1.05 * axes.dataLim.y1 if axes.dataLim.y1 > 0 else 1.0
        axes.set_ylim(-0.02 * top, top)  # The axis would hide a split swarm's line.
    quantity, why_empty = _WORDS[panel]
    axes.set(xlabel="time, s", ylabel=quantity)
    axes.spines[["top", "right"]].set_visible(False)
    if axes.lines:
        axes.grid(color=FAINT)
        axes.legend(frameon=False, fontsize="small")
    else:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, why_empty, color=MUTED, ha="center", transform=axes.transAxes)


def _curve(axes: Axes, runs: Sequence[Row], key: str, label: str, style: dict[str, Any]) -> None:
    values = np.concatenate([run[key] for run in runs])
    known = np.isfinite(values).all(axis=0)
    if known.any():
        times, values = runs[0]["curve_times"][known], values[:, known]
        axes.plot(times, values.mean(axis=0), label=label, **style)
        low, high = np.percentile(values, BAND, axis=0)
        axes.fill_between(times, low, high, color=style["color"], alpha=0.12, linewidth=0)


def _label(row: Row, keys: Iterable[str], of_method: bool) -> str:
    """The values that tell lines apart, or else those that tell panels apart."""
    words = [
        _word(key, row[key])
        for key in keys
        if key != "seed" and (key.partition(".")[0] in _METHODS) == of_method
        if row.get(key) is not None or not of_method
    ]
    return ", ".join(words).replace("$", r"\$")


def _word(key: str, value: Any) -> str:
    if (key, value) == ("controller", "none"):
        return "built-in guidance"
    return f"{value!s:.60}" if key in ("update", "controller") else f"{key}={value!s:.40}"
