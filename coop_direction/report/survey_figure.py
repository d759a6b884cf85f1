"""The map of a survey in one picture, with its samples and its finding."""

from typing import IO

import numpy as np
from matplotlib import style
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial import cKDTree

from coop_direction.report.finding import in_short, in_words
from coop_direction.report.locating import Location
from coop_direction.report.look import FAINT, FIELD, INK, MUTED, SOURCE
from coop_direction.survey.samples import Floats

_SHADES = LinearSegmentedColormap.from_list("survey", ["#fffdf5", FIELD, "#9a5b13"])
_GRID = 80
_DOTS = 300  # Samples closer than the map's width over this share a dot.
_REACH = 0.15  # of the map's width. Further from any sample it is a guess, and is left grey.


def draw(location: Location, file: IO[bytes]) -> None:
    with style.context("default"):  # The user's own matplotlibrc may ask for TeX.
        compose(location).savefig(file, format="png", dpi=110, pil_kwargs={"compress_level": 2})


def compose(location: Location) -> Figure:
    places, finding = location.samples.place, location.finding
    low, high = _box(np.vstack([places, finding[:2]]))
    width, height = high - low
    _, distinct = np.unique(((places - low) / max(width, height) * _DOTS).round() @ (1, 1j), True)
    xs, ys = np.linspace(low, high, _GRID).T
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)
    unknown = cKDTree(places[distinct]).query(grid)[0] > _REACH * max(width, height)
    heights = np.ma.array(location.heights(grid)[0].reshape(_GRID, _GRID), mask=unknown)

    figure = Figure(figsize=(8.5, float(np.clip(1.5 + 6.2 * height / width, 4, 8.5))))
    axes = figure.add_subplot(aspect="equal", facecolor=FAINT)
    figure.subplots_adjust(
        0.1, 0.6 / figure.get_figheight(), 0.89, 1 - 0.9 / figure.get_figheight()
    )
    shaded = axes.contourf(xs, ys, heights, 14, cmap=_SHADES)
    scalar = location.samples.value.shape[1] == 1
    label = "the value" if scalar else "the gradients' field, up to a constant"
    label = "the sensors' mean rise" if location.gas else label
    figure.colorbar(shaded, ax=axes, label=label, fraction=0.04, pad=0.03)
    size = 5 if len(distinct) < 500 else 1.5
    axes.plot(*places[distinct].T, ".", color=INK, ms=size, mew=0, label=f"{len(places):,} samples")
    line = "-" if location.found else "--"
    ring = Circle(finding[:2], finding.radius, fill=False, color=SOURCE, lw=2, ls=line, zorder=3)
    axes.add_patch(ring)
    name = "finding" if location.found else "best place"
    axes.plot(*finding[:2], "+", color=SOURCE, ms=13, mew=2, label=f"{name}, and its radius")
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xlabel="x, m", ylabel="y, m")
    if location.datum:
        latitude, longitude = location.datum
        axes.set(xlabel=f"m east of {longitude:.6f}°", ylabel=f"m north of {latitude:.6f}°")
    axes.tick_params(colors=MUTED, labelsize=9, length=0)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=2, frameon=False, fontsize=9)
    title = f"The source is {in_words(finding)}"
    if not location.found:
        title = f"No source shows. The best place is {in_short(finding)}"
    figure.suptitle(title, y=1 - 0.15 / figure.get_figheight(), color=INK, weight="bold")
    return figure


def _box(places: Floats) -> tuple[Floats, Floats]:
    """With a margin, and never so narrow that a straight path has no ground beside it."""
    low, high = places.min(axis=0), places.max(axis=0)
    longest = (high - low).max()
    half = np.maximum(high - low, longest / 4) / 2 + 0.08 * longest
    return (low + high) / 2 - half, (low + high) / 2 + half
