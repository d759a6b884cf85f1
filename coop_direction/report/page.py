"""A run as one HTML page that needs no other file and makes no request."""

import base64
import hashlib
import html
import json
import math
import os
import shlex
import string
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from coop_direction.report import charts, gas, headline, look
from coop_direction.report.events import find_events, place_of
from coop_direction.report.export import id_cell
from coop_direction.report.record import Record
from coop_direction.report.repeat import without_folders
from coop_direction.report.scene import Box, Scene, make_scene, planar, usual_length
from coop_direction.report.series import STATES, Series
from coop_direction.world.frames import Floats

# What keeps the largest page near 20 MB. Past it the replay has fewer frames than the plots.
MAX_REPLAY_BYTES = 15_000_000
_SCRIPTS = ("pens.js", "run.js", "plots.js", "map.js", "gestures.js", "downloads.js", "replay.js")
_ASPECTS = 0.9, 2.2  # of the narrowest and the widest map that the page shows
_STILL_FIELD, _CHANGING_FIELD = (1, 240), (30, 72)  # moments, and samples along each side
_MEAN_GAS = 120  # samples along each side
# The bits of a robot's flags, as in run.js.
_PRESENT, _INFORMED, _FAULTY, _DEAD = 1, 2, 4, 8


def write_page(record: Record, path: str | os.PathLike[str]) -> None:
    Path(path).write_bytes(render_page(record))


def render_page(record: Record) -> bytes:
    series = Series(record)
    script = "\n".join(map(_asset, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    data = {
        "time": series.time.tolist(),
        "charts": _charts(series),
        "summary": json.dumps(record.summary, indent=1) if record.summary else None,
        **_look(),
        **_replay(series),
    }
    texts = {
        "title": headline.title(record),
        "verdict": headline.verdict(series),
        "scenario": _settings(record),
        "command": _command(record),
        "version": record.written_by,
    }
    page = string.Template(_asset("page.html")).substitute(
        {key: html.escape(text) for key, text in texts.items()},
        notes="".join(f'<p class="note">{html.escape(note)}</p>' for note in record.notes),
        figures="".join(
            f"<div><dt>{html.escape(label)}</dt><dd>{html.escape(value)}</dd></div>"
            for label, value in headline.figures(series)
        ),
        style=_colors() + _asset("page.css"),
        # Inside a script element, only `<` can end the data or open a comment.
        data=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", r"\u003c"),
        script=script,
        digest=digest,
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return resources.files("coop_direction.report.web").joinpath(name).read_text(encoding="utf-8")


def _colors() -> str:
    light, dark = (
        " ".join(f"--{name}: {pair[theme]};" for name, pair in look.PALETTE.items())
        for theme in (0, 1)
    )
    return f":root {{ {light} }}\n:root[data-theme=dark] {{ {dark} }}\n"


def _look() -> dict[str, Any]:
    return {
        "palette": look.PALETTE,
        "symbols": {kind: symbol._asdict() for kind, symbol in look.EVENTS.items()},
        "stateKinds": [
            {"word": state.value, "kind": state.kind, "meaning": state.meaning, "color": color}
            for state, color in zip(STATES, map(look.state_color, STATES), strict=True)
        ],
    }


def _settings(record: Record) -> str:
    """A scenario file."""
    return "\n".join(
        f"{key}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in without_folders(record.scenario).items()
        if value not in (None, [], {})
    )


def _command(record: Record) -> str:
    if record.command == "turtlesim":
        return "ros2 launch coop_direction turtlesim.launch.py scenario:=scenario.yaml"
    if record.command not in ("run", "simulate", "gazebo"):
        return ""
    words = ["coop-direction", record.command, *(record.arguments or ["scenario.yaml"])]
    engine = (record.summary or {}).get("engine")
    many = len(record.ids) > 500 or (record.number("trials") or 1) > 1
    if engine == "batch" or (engine == "agents" and many):
        words += ["--engine", engine]
    return shlex.join(words)


def _listed(values: Any) -> list[float | None]:
    numbers = np.asarray(values).tolist()
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in numbers]


def _packed(values: Any, kind: str) -> str:
    return base64.b64encode(np.asarray(values).astype(kind).tobytes()).decode()


def _charts(series: Series) -> list[dict[str, Any]]:
    return [
        {
            **vars(chart),
            "range": charts.value_range(chart),
            "band": chart.band and [_listed(edge) for edge in chart.band],
            "lines": [{**vars(line), "values": _listed(line.values)} for line in chart.lines],
        }
        for chart in charts.all_charts(series)
    ]


def _replay(series: Series) -> dict[str, Any]:
    record, scene = series.record, make_scene(series.record)
    corner = np.array(scene.bounds[:2])  # Offsets from it keep their precision in 32 bits.
    estimates = planar(series.estimates)
    columns = {
        "x": series.poses[..., 0] - corner[0],
        "y": series.poses[..., 1] - corner[1],
        "estimate_0": estimates[..., 0],
        "estimate_1": estimates[..., 1],
        **charts.own_values(series),
    }
    index = "<u2" if len(record.ids) <= 2**16 else "<u4"
    distinct = {id(frame.links): frame.links.size for frame in record.frames}
    size = (4 * len(columns) + 2) * series.present.size
    size += np.dtype(index).itemsize * sum(distinct.values())
    count = min(len(record.frames), max(2, len(record.frames) * MAX_REPLAY_BYTES // (size + 1)))
    kept = np.linspace(0, len(record.frames) - 1, count).round().astype(int)
    graphs = {id(record.frames[at].links): record.frames[at].links for at in kept}
    order = {key: place for place, key in enumerate(graphs)}
    flags = _PRESENT * series.present + _INFORMED * series.informed + _FAULTY * series.faulty
    flags += _DEAD * (series.time[:, None] >= series.death_times)
    events, unlisted = find_events(series)
    return {
        "ids": record.ids,
        "idCells": [id_cell(robot) for robot in record.ids],
        "sensors": record.sensors,
        "radius": None if any(map(record.scenario.get, ("graph", "edges"))) else record.radius,
        "arrivalDistance": series.arrival_distance,
        "usualLength": usual_length(series.estimates),
        "kept": kept.tolist(),
        "columns": list(columns),
        "robots": _packed(np.stack([values[kept] for values in columns.values()], 2), "<f4"),
        "flags": _packed(flags[kept], "u1"),
        "states": _packed(series.states[kept], "i1"),
        "drives": series.drives,
        "wideLinks": index == "<u4",
        "graphs": [_packed(links, index) for links in graphs.values()],
        "graphOf": [order[id(record.frames[at].links)] for at in kept],
        "sources": [_listed(series.source[at, :2] - corner) for at in kept],
        "truths": [_listed(planar(series.truth[at])) for at in kept],
        "events": [
            {**event._asdict(), "place": _listed(place_of(event, series) - corner)}
            for event in events
        ],
        "unlistedEvents": unlisted,
        **_scene(scene, series.time),
        "puffs": _puffs(scene, series.time[kept]),
    }


def _scene(scene: Scene, time: Floats) -> dict[str, Any]:
    (_, bottom, _, top), (left, _, right, _) = map(scene.widened, _ASPECTS)
    backdrop = left, bottom, right, top
    walls = None
    if found := scene.walls(backdrop):
        cells = found.cells.ravel()
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        walls = {
            "size": found.cells.shape[::-1],
            "matrix": found.matrix,
            "kinds": _packed(cells[starts], "u1"),
            "lengths": _packed(np.diff(starts, append=len(cells)), "<u4"),
        }
    return {
        "box": scene.bounds,
        "arena": scene.arena,
        "obstacles": scene.obstacles.tolist(),
        "walls": walls,
        "field": _field(scene, backdrop, time),
    }


def _field(scene: Scene, box: Box, time: Floats) -> dict[str, Any] | None:
    """Shades of the field at evenly spaced times, or of a turbulent one's mean."""
    moments, side = _STILL_FIELD if scene.field and scene.field.constant else _CHANGING_FIELD
    if scene.puffs:
        side = _MEAN_GAS
        grids = scene.mean_gas(box, time.max(initial=0), side, side)
    else:
        grids = scene.field_values(box, np.linspace(0, time.max(initial=0), moments), side, side)
    if grids is None:
        return None
    shades = scene.shades(grids)
    return {
        "box": box,
        "side": side,
        "range": _listed([grids.min(), grids.max()]),
        "shades": [_packed(255 * (each - shades.min()) / np.ptp(shades), "u1") for each in shades],
    }


def _puffs(scene: Scene, times: Floats) -> dict[str, Any] | None:
    """For each step of the replay. `unit` is the metres that one count stands for."""
    if (puffs := scene.puffs) is None:
        return None
    left, bottom, right, top = scene.bounds
    return {
        "unit": max(right - left, top - bottom) / gas.FULL_SCALE,
        "steps": [_packed(gas.some_puffs(puffs, time, scene.bounds), "<u2") for time in times],
    }
