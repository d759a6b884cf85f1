"""The samples of a run record, which are read apart from its frames."""

import dataclasses
from pathlib import Path

import numpy as np

from coop_direction.errors import InputError
from coop_direction.report.record import UNFINISHED, read_head
from coop_direction.report.record_files import RUN, SAMPLES, SUMMARY
from coop_direction.world.sample_log import (
    MAX_BYTES,
    SampleLog,
    capacity,
    overflow_note,
    stored_rows,
)


def read_record_samples(folder: Path) -> SampleLog:
    head, path = read_head(folder), folder / SAMPLES
    if head.samples is None:
        raise InputError(
            f"{folder} holds no samples: records keep them from format 3 on. "
            "Repeat the run with the command at the foot of its page"
        )
    if not path.is_file():
        raise InputError(f"{path} is missing")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    stored, values = path.read_bytes(), len(head.samples.columns)
    rows = stored_rows(stored, values)
    if not len(rows):
        raise InputError(f"{folder} holds no samples: no sensor took a reading")
    if not (sound := np.isin(rows[:, 0], head.record.sensors) & ~np.isinf(rows).any(axis=1)).all():
        cause = f"is infinite, or not of a sensor in {RUN}"
        raise InputError(f"{path} is damaged: sample {sound.argmin() + 1} {cause}")
    notes = [overflow_note(values)] * (len(rows) == capacity(values))
    if not (folder / SUMMARY).exists():
        notes.append(UNFINISHED)
    elif rows.nbytes != len(stored):
        notes.append(f"{SAMPLES} has been cut short: it ends at {rows[-1, 1]:g} s.")
    return dataclasses.replace(head.samples, rows=rows, notes=tuple(notes))
