"""Figures 1 and 2 of Leonard and Olshevsky, redrawn beside `auto` and fusion, and their numbers."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from coop_direction.report.look import FAINT, INK, MUTED, ROBOT, SENSOR, SOURCE
from coop_direction.theory import claims
from coop_direction.theory.claims import METHODS, PRINTED, STATED_TICKS, THRESHOLD, Claim, Runs

_STYLES = {
    PRINTED: ("the paper's protocol, Δ = 1/t^¼", INK),
    "auto": ("auto stepsize", ROBOT),
    "fusion": ("fusion", SENSOR),
}
_LOWEST = 3e-3  # An error that passes through zero would stretch the axis without end.
_TITLES = {
    "complete": "Complete graph",
    "star": "Star, the centre senses",
    "line": "Line, an end senses",
    "lollipop": "Lollipop, the stem's end senses",
}


def draw(runs: Runs, compared: Sequence[Claim], path: Path) -> None:
    figure = Figure(figsize=(15, 10), constrained_layout=True)
    grid = figure.add_gridspec(3, len(_TITLES), height_ratios=(1, 1, 0.7))
    over_time = [figure.add_subplot(grid[0, column]) for column in range(len(_TITLES))]
    over_size = [figure.add_subplot(grid[1, column]) for column in range(len(_TITLES))]
    for graph, top, bottom in zip(_TITLES, over_time, over_size, strict=True):
        _error_over_time(top, runs, graph)
        _time_against_size(bottom, runs, graph)
    for row in (over_time, over_size):
        low, high = zip(*(axes.get_ylim() for axes in row), strict=True)
        for axes in row:
            axes.set_ylim(max(min(low), _LOWEST), max(high))
            axes.grid(color=FAINT)
            axes.spines[["top", "right"]].set_visible(False)
    over_time[0].set_ylabel("largest error of any robot")
    over_size[0].set_ylabel(f"ticks until it is under {THRESHOLD}")
    _table(
        figure.add_subplot(grid[2, :]), compared, max(runs["line", PRINTED]) == claims.PAPER_ROBOTS
    )
    trials = len(next(iter(runs["line", PRINTED].values())).crossings)
    figure.suptitle(
        "Cooperative learning from intermittent measurements (Leonard and Olshevsky): "
        f"median and range of {trials} trials, from U[0, 5] with μ = 0 and σ = 1"
    )
    figure.savefig(path, dpi=100)


def _error_over_time(axes: Axes, runs: Runs, graph: str) -> None:
    size = max(runs[graph, PRINTED])
    for method in METHODS:
        run, color = runs[graph, method][size], _STYLES[method][1]
        axes.loglog(run.ticks, np.median(run.errors, axis=1), color=color)
        spread = run.errors.min(axis=1), run.errors.max(axis=1)
        axes.fill_between(run.ticks, *spread, color=color, alpha=0.15, linewidth=0)
    axes.axhline(THRESHOLD, color=MUTED, linestyle=":", linewidth=1)
    if size == claims.PAPER_ROBOTS and graph in STATED_TICKS:
        axes.axvline(STATED_TICKS[graph], color=SOURCE, linestyle="--", linewidth=1)
    axes.set(title=_TITLES[graph], xlabel=f"tick, with {size} robots")


def _time_against_size(axes: Axes, runs: Runs, graph: str) -> None:
    sizes = sorted(runs[graph, PRINTED])
    for method in METHODS:
        times = np.array([runs[graph, method][size].crossings for size in sizes])
        times, color = np.where(np.isfinite(times), times, np.nan), _STYLES[method][1]
        axes.loglog(sizes, np.median(times, axis=1), "o-", color=color, markersize=4)
        axes.fill_between(
            sizes, times.min(axis=1), times.max(axis=1), color=color, alpha=0.15, lw=0
        )
    if sizes[-1] == claims.PAPER_ROBOTS and graph in STATED_TICKS:
        axes.plot(sizes[-1], STATED_TICKS[graph], "*", color=SOURCE, markersize=12)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(sizes, [str(size) for size in sizes])
    axes.set_xlabel("robots")


def _table(axes: Axes, compared: Sequence[Claim], stated: bool) -> None:
    axes.set_axis_off()
    keys = [Line2D([], [], color=color, label=label) for label, color in _STYLES.values()]
    if stated:
        keys.append(Line2D([], [], color=SOURCE, ls="--", marker="*", label="the paper's count"))
    axes.legend(handles=keys, loc="upper center", ncol=len(keys), frameon=False)
    rows = [("The paper says", "Its protocol here", "", MUTED)]
    for claim in compared:
        verdict = ("agrees", INK) if claim.agrees else ("differs", SOURCE)
        rows.append((claim.paper, claim.here, *verdict))
    for line, (*cells, color) in enumerate(rows):
        for left, text in zip((0.05, 0.53, 0.88), cells, strict=True):
            axes.text(left, 0.78 - 0.105 * line, text, color=color, transform=axes.transAxes)


def write_tables(runs: Runs, errors: Path, times: Path) -> None:
    """One row for each trial at each tick that was looked at, and one for each trial's time."""
    with errors.open("w", newline="") as one, times.open("w", newline="") as other:
        over_time, over_size = csv.writer(one), csv.writer(other)
        over_time.writerow(["graph", "method", "robots", "trial", "tick", "error"])
        over_size.writerow(["graph", "method", "robots", "trial", "ticks"])
        for key, sized in runs.items():
            for size, run in sorted(sized.items()):
                for trial, crossing in enumerate(run.crossings):
                    over_size.writerow(
                        [*key, size, trial, int(crossing) if crossing < np.inf else ""]
                    )
                    over_time.writerows(
                        [*key, size, trial, int(tick), f"{error:.6g}"]
                        for tick, error in zip(run.ticks, run.errors[:, trial], strict=True)
                    )
