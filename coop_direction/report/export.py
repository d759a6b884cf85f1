"""A run as one tidy table: a row for each robot in each frame."""

import math
from typing import IO

import numpy as np

from coop_direction.report.record import Record
from coop_direction.report.series import STATES, Series
from coop_direction.tables import inert
from coop_direction.world.frames import Floats


def write_csv(record: Record, file: IO[bytes]) -> None:
    """An empty cell is a value that is unknown."""
    series = Series(record)
    columns = _columns(series)
    file.write(f"id,{','.join(columns)},state\r\n".encode())
    ids = [id_cell(robot) for robot in record.ids]
    words = [*(state.value for state in STATES), ""]
    for at in range(len(record.frames)):
        rows = np.column_stack([np.broadcast_to(each[at], len(ids)) for each in columns.values()])
        for robot, row, state in zip(ids, rows.tolist(), series.states[at], strict=True):
            cells = ("" if math.isnan(value) else f"{value:.12g}" for value in row)
            file.write(f"{robot},{','.join(cells)},{words[state]}\r\n".encode(errors="replace"))


def id_cell(robot: str) -> str:
    """Quoted and first in its row, an id stays one cell whichever separator is expected."""
    return '"' + inert(robot).replace('"', '""') + '"'


def _columns(series: Series) -> dict[str, Floats]:
    """Each is (F,) or (F, n)."""
    record = series.record
    count, axes = len(record.ids), range(record.dimensions)
    degrees = [np.bincount(frame.links.ravel(), minlength=count) for frame in record.frames]
    sensing = np.isin(np.arange(count), record.sensors)
    return {
        "time": series.time,
        "present": series.present.astype(float),
        "sensing": np.broadcast_to(sensing.astype(float), series.present.shape),
        **{name: series.poses[..., axis] for axis, name in enumerate(("x", "y", "z", "yaw"))},
        "neighbors": np.array(degrees, dtype=float),
        **{f"estimate_{axis}": series.estimates[..., axis] for axis in axes},
        **{f"truth_{axis}": series.truth[:, axis] for axis in axes},
        "error": series.errors,
        "central_error": series.central_error,
        "distance_from_mean": series.deviations,
        "stepsize": series.stepsizes,
        "connectivity": series.connectivity,
        "part_connectivity": series.part_connectivity,
        "swarm_connectivity": series.true_connectivity,
        "swarm_messages_per_s": series.rate("messages"),
        "swarm_bytes_per_s": series.rate("bytes"),
        "distance_to_source": series.distances,
        "source_distance": series.source_distance,
        "sensor_faulty": series.faulty.astype(float),
    }
