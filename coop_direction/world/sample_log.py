"""Raw samples as they are kept for people: who measured what, when and where."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coop_direction.world.coordinates import Datum
from coop_direction.world.frames import Floats

MAX_BYTES = 400_000_000
LEADING = ("sensor", "time", "x", "y", "z")
"""What a row of samples begins with. Its values follow."""

SCALAR = ("value",)

OnSamples = Callable[[Floats], None]
"""Is given each tick's rows."""


@dataclass(frozen=True)
class SampleLog:
    """One row a sample, in the sensor's own units. NaN is a time, place or value not known."""

    ids: tuple[str, ...]
    columns: tuple[str, ...]  # the names of the values
    rows: Floats  # (n, 5 + columns), as `LEADING` says
    datum: Datum | None = None
    calibrated: bool = False  # whether the sensors were said to agree
    descend: bool = False  # whether the swarm looked for a hollow
    gas: bool = False  # whether the values are the levels of gas sensors
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sensors(self) -> NDArray[np.int64]:
        """(n,): indices into `ids`."""
        return self.rows[:, 0].astype(np.int64)

    @property
    def times(self) -> Floats:
        """(n,), s."""
        return self.rows[:, 1]

    @property
    def places(self) -> Floats:
        """(n, 3), m: where the robot believed its sensor to be."""
        return self.rows[:, 2 : len(LEADING)]

    @property
    def values(self) -> Floats:
        """(n, columns). A gradient is in the world's frame."""
        return self.rows[:, len(LEADING) :]


def gradient_columns(dimensions: int) -> tuple[str, ...]:
    axes = "xyz"[:dimensions] if dimensions <= 3 else range(dimensions)
    return tuple(f"gradient_{axis}" for axis in axes)


def sensor_places(poses: Floats, mount: complex) -> Floats:
    """(n, 3), from (n, 4) poses and the sensor's place on the body: forward + i left."""
    if not mount:
        return poses[:, :3]
    arms = mount * np.exp(1j * poses[:, 3])
    return poses[:, :3] + np.column_stack([arms.real, arms.imag, 0 * arms.real])


def capacity(values: int) -> int:
    """How many samples of this many values are kept."""
    return MAX_BYTES // (8 * (len(LEADING) + values))


def overflow_note(values: int) -> str:
    return f"Only the first {capacity(values):,} samples fit the limit of {MAX_BYTES // 10**6} MB."


class SampleWriter:
    """Hands rows to `write` as little-endian doubles, until the limit is reached."""

    def __init__(self, write: Callable[[bytes], object], values: int) -> None:
        self._write, self._values, self._room = write, values, capacity(values)

    def add(self, rows: Floats) -> None:
        if self._room >= 0:
            self._write(rows[: self._room].astype("<f8").tobytes())
            self._room -= len(rows)
            if self._room < 0:
                logging.getLogger(__name__).warning(overflow_note(self._values))


def stored_rows(stored: bytes | bytearray, values: int) -> Floats:
    """The whole rows among what a `SampleWriter` wrote."""
    width = len(LEADING) + values
    return np.frombuffer(stored, "<f8", len(stored) // (8 * width) * width).reshape(-1, width)
