"""A run in one picture: paths and links, and distance, error and connectivity over time."""

import os
import warnings
from typing import IO

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from coop_direction.report import charts, headline, look
from coop_direction.report.charts import Chart
from coop_direction.report.events import Event
from coop_direction.report.look import FAINT, INK, MUTED, ROBOT
from coop_direction.report.record import Record
from coop_direction.report.series import Series, across_robots
from coop_direction.report.swarm_map import SwarmMap, event_style, legend_above, literal, style_axes
from coop_direction.world.frames import Floats

MAX_LABELS = 60


def draw(record: Record, path: str | os.PathLike[str] | IO[bytes]) -> None:
    """The format is PNG, unless the path's ending names another."""
    # The user's own matplotlibrc may ask for TeX, which would run their ids as markup.
    with style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        compose(record).savefig(path, dpi=130)


def compose(record: Record) -> Figure:
    series = Series(record)
    figure = Figure(figsize=(12.5, 6.4))
    title = headline.title(record) + (" · interrupted" if record.summary is None else "")
    figure.text(0.045, 0.95, literal(title), fontsize=14, color=INK, weight="bold")
    figure.text(0.045, 0.91, headline.verdict(series), fontsize=11, color=INK)
    events = _draw_map(figure.add_axes((0.045, 0.07, 0.535, 0.745)), series)
    shown = [charts.error_chart(series), charts.connectivity_chart(series)]
    if (distance := charts.distance_chart(series)).lines:
        shown.insert(0, distance)
    pitch = 0.87 / len(shown)
    for row, chart in enumerate(shown, 1):
        axes = figure.add_axes((0.635, 0.94 - row * pitch, 0.35, pitch - 0.125))
        _draw_chart(axes, chart, series.time)
        for event in events if chart.lines else ():
            axes.axvline(event.time, color=look.EVENTS[event.kind].color, lw=0.7, alpha=0.4)
            if row == 1:
                axes.plot(
                    event.time,
                    0.92,
                    **event_style(event.kind),
                    transform=axes.get_xaxis_transform(),
                )
    _name_axis(axes, "seconds")
    return figure


def _name_axis(axes: Axes, name: str) -> None:
    axes.set_xlabel(name, fontsize=9, color=MUTED, labelpad=2)


def _say(axes: Axes, text: str) -> None:
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", color=MUTED)
    axes.set(xticks=[], yticks=[])


def _draw_map(axes: Axes, series: Series) -> list[Event]:
    """Gives the events that its legend explains."""
    swarm_map = SwarmMap(axes, series)
    _name_axis(axes, "metres")
    placed = np.flatnonzero(np.isfinite(series.poses[..., :2].sum(axis=2)).sum(axis=1))
    if not len(placed):
        _say(axes, "No positions were recorded")
        return []
    last = int(placed[-1])
    moments = _moments(series.poses[placed, :, :2])
    swarm_map.field(last, mean=True)
    swarm_map.paths(last)
    for at in placed[moments]:
        swarm_map.swarm(at, 1.0 if at == last else 0.4 if at == placed[0] else 0.7)
        if len(moments) > 1:
            places = series.poses[at, :, :2]
            top = np.array([np.nanmean(places[:, 0]), np.nanmax(places[:, 1])])
            swarm_map.label(f"{round(series.time[at], 1):g} s", top, lift=20)
    if len(moments) == 1 and len(series.record.ids) <= MAX_LABELS:
        for robot, place in zip(series.record.ids, series.poses[last], strict=True):
            swarm_map.label(robot[:20], place, size=7, lift=6)
    swarm_map.marks(last)
    swarm_map.legend(7, look.EVENTS)
    return swarm_map.events


def _moments(places: Floats) -> list[int]:
    """The last frame, and up to three earlier ones in which the swarm stands clear of the rest."""
    low, high = across_robots(np.nanmin, places), across_robots(np.nanmax, places)
    margin = 0.04 * (high.max(axis=0) - low.min(axis=0)).max()
    travelled = np.linalg.norm((low + high) - (low + high)[0], axis=1)
    for shares in ((0, 1 / 3, 2 / 3), (0, 1 / 2), (0,)):
        moments = [int(np.argmax(travelled >= share * travelled[-1])) for share in shares]
        moments.append(len(places) - 1)
        first, second = moments[:-1], moments[1:]
        gaps = np.maximum(low[second] - high[first], low[first] - high[second]).max(axis=1)
        if (gaps > margin * 0.75).all():
            return moments
    return [len(places) - 1]


def _draw_chart(axes: Axes, chart: Chart, time: Floats) -> None:
    style_axes(axes)
    rows = 1 + (sum(len(line.label) for line in chart.lines) > 50)
    unit = ", m" if chart.axis.endswith("(m)") else ""
    axes.set_title(chart.title + unit, loc="left", fontsize=11, color=INK, pad=9 + 11 * rows)
    if not chart.lines:
        _say(axes, chart.empty)
        return
    low, high = charts.value_range(chart)
    if chart.log:
        axes.set(ylim=(low, high), yscale="log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(-0.02 * high, high)
    axes.set_xlim(0, time[-1] or 1.0)
    axes.grid(color=FAINT, lw=0.6)
    axes.set_axisbelow(True)
    keys: list[Artist] = []
    for line in chart.lines:
        keys += axes.plot(
            time,
            line.values,
            color=line.color,
            label=line.label,
            lw=1.9 if line.color == ROBOT else 1.0,
            ls=(0, (4, 2)) if line.dashed else "-",
            marker="s" if np.isfinite(line.values).sum() == 1 else "",
            ms=3.5,
        )
    if chart.band:
        band = axes.fill_between(time, *chart.band, color=ROBOT, alpha=0.16, lw=0, label="range")
        keys.insert(1, band)
    legend_above(axes, keys, 4 // rows)
