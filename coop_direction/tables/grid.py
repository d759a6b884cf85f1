"""A matrix saved as a table, with or without the labels that pandas and R put around it."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coop_direction.errors import InputError
from coop_direction.tables.lines import (
    SPACES,
    is_note,
    opening_rows,
    read_lines,
    refuse_skipped_data,
    split_rows,
)
from coop_direction.tables.numbers import is_number
from coop_direction.tables.table import Table


def read_grid(path: str | os.PathLike[str]) -> NDArray[np.float64]:
    """A rectangle of finite numbers."""
    name = os.fspath(path)
    lines = read_lines(name)
    start, separator, header = _find_start(name, lines)
    rows = list(split_rows(name, lines, start, separator))
    first = rows[0][1]
    width = len(first)
    for number, row in rows:
        if len(row) != width:
            raise InputError(f"{name}, line {number}: {len(row)} cells where {width} are expected")
    if not header and len(rows) > 1:
        # A symmetric matrix that lacks its first entry looks as if it had labels.
        entries = not first[0] and any(is_number(c) and not c.isdecimal() for c in first)
        cornered = not (is_number(first[0]) or entries) and rows[1][1][0]
        if cornered or (len(rows) == width + 1 and _counts(first)):
            header = rows.pop(0)[1]
    labels, names = [row[0] for _, row in rows], header[1 - width :]
    labelled = not any(map(is_number, labels)) or (
        width == len(rows) + 1 and bool(header) and (labels == names or _counts(labels))
    )
    if labels != names and sorted(labels) == sorted(names) and width == len(rows) + 1:
        raise InputError(f"{name}: the rows are labelled in another order than the columns")
    skip = int(labelled)
    numbers = [number for number, _ in rows for _ in range(width - skip)]
    cells = [cell for _, row in rows for cell in row[skip:]]
    table = Table(name, numbers, {"entry": cells}, {}, separator, {})
    return table.numbers("entry").reshape(len(rows), -1)


def _find_start(path: str, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line of numbers, its separator, and the column names above it if any."""
    above: dict[str, list[str]] = {}
    for index, separator, row in opening_rows(lines):
        if is_note(lines[index]):
            continue
        header = above.get(separator, [])
        header = header if len(row) - len(header) in (0, 1) else []
        if len(row) == 1:
            starts = separator == SPACES and is_number(row[0])
        else:
            corner = is_number(row[0]) or not row[0] or bool(header) or _counts(row[1:])
            starts = corner and all(map(is_number, row[1:]))
        if starts:
            refuse_skipped_data(path, lines[:index], separator)
            return index, separator, header
        above[separator] = row
    raise InputError(f"{path}: found no row that holds only numbers")


def _counts(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, ... or 1, 2, ..."""
    counts = ([str(first + n) for n in range(len(cells))] for first in (0, 1))
    return len(cells) > 1 and list(cells) in counts
