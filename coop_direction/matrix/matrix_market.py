"""Matrix Market files: scipy reads the header and numpy the entries.

scipy's `mmread` is too trusting for the entries. In version 1.17 it reads `1,5` as 1 and
`1.5D+03` as 1.5, fills a cut-off symmetric array with zeros, and crashes on a trailing blank.
"""

import io
import itertools
import logging
import warnings
from collections.abc import Iterator
from typing import IO

import numpy as np
from scipy.io import mminfo
from scipy.sparse import coo_matrix

from coop_direction.errors import InputError
from coop_direction.matrix.checks import check_shape
from coop_direction.spectrum.lobpcg.operations import Array

BANNER = "%%MatrixMarket"
_CHUNK = 1 << 20
_HEADER_LINES = 100_000
_LINE = 10_000
_VALUE_COLUMNS = {"pattern": 0, "complex": 2}


def read_matrix_market(file: IO[str], name: str) -> coo_matrix | Array:
    header, line = _header(file)
    rows, columns, entries, layout, field, symmetry = mminfo(io.BytesIO(header.encode()))
    check_shape((rows, columns), entries)
    mirrored = symmetry != "general"
    if symmetry == "skew-symmetric":
        raise InputError("not symmetric: the header says skew-symmetric")
    if layout == "array":
        entries = rows * (rows + 1) // 2 if mirrored else rows * rows
    indices = 2 if layout == "coordinate" else 0
    table = _entries(file, name, line, entries, indices + _VALUE_COLUMNS.get(field, 1))
    if field == "complex" and table[:, -1].any():
        raise InputError("not real: it has complex entries")
    values = np.ones(entries) if field == "pattern" else table[:, indices]
    if layout == "coordinate":
        return _scatter(table[:, :2], values, rows, mirrored)
    if not mirrored:
        return values.reshape(rows, rows).T
    dense = np.zeros((rows, rows))
    dense[np.triu_indices(rows)] = values
    return dense + np.triu(dense, 1).T


def _header(file: IO[str]) -> tuple[str, int]:
    """The banner and size line without comments, and the size line's number."""
    kept: list[str] = []
    for number in range(1, _HEADER_LINES):
        if not (line := file.readline(_CHUNK)):
            raise InputError("cut off: it ends before the line that gives the size")
        words = line.lower().split()
        if words and not kept:
            if words[0].lstrip("%") != "matrixmarket":
                raise InputError(f"line {number}: a Matrix Market file starts with {BANNER}")
            kept.append(" ".join([BANNER, *words[1:]]))
        elif words and not words[0].startswith("%"):
            return f"{kept[0]}\n{' '.join(words)}\n", number
    raise InputError(f"more than {_HEADER_LINES:,} lines of comments")


def _entries(file: IO[str], name: str, line: int, count: int, width: int) -> Array:
    tables, found, ended = [np.zeros((0, width))], 0, True
    for text in _chunks(file, count):
        lines, ended = text.split("\n"), text.endswith("\n")
        if (table := _parse(lines, width)) is None:
            bad = next(at for at, one in enumerate(lines) if _parse([one], width) is None)
            if not ended and bad == len(lines) - 1 and len(lines[bad].split()) < width:
                raise InputError(f"cut off in line {line + bad + 1}")
            raise InputError(
                f"line {line + bad + 1}: expected {width} numbers such as -1.5e3, "
                f"found {lines[bad].strip()!r:.80}"
            )
        tables.append(table)
        line, found = line + len(lines) - 1, found + len(table)
        if found > count:
            raise InputError(f"it holds more than the {count:,} entries that its header gives")
    if found < count:
        raise InputError(f"cut off: it holds {found:,} of the {count:,} entries in its header")
    if not ended:
        logging.warning("%s has no final line break, so its last number may be cut off", name)
    return np.concatenate(tables)


def _chunks(file: IO[str], entries: int) -> Iterator[str]:
    """Whole lines, and no more text than the entries can need, however well it was compressed."""
    for number in itertools.count():
        if not (text := file.read(_CHUNK) + file.readline(_LINE)):
            return
        if number > 4 + 200 * entries / _CHUNK:
            raise InputError(f"it is far longer than its {entries:,} entries need")
        yield text


def _parse(lines: list[str], width: int) -> Array | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A chunk may hold nothing but blank lines.
            table = np.loadtxt(lines, comments="%", ndmin=2)
    except ValueError:
        return None
    return table.reshape(-1, width) if table.shape[1] == width or not table.size else None


def _scatter(places: Array, values: Array, size: int, mirrored: bool) -> coo_matrix:
    """Repeats add up, as they do for scipy, unless a symmetric file lists both triangles."""
    if len(bad := np.argwhere(~((places >= 1) & (places <= size) & (places == places.round())))):
        entry, axis = bad[0]
        raise InputError(f"entry {entry + 1}: index {places[entry, axis]:g} is not in 1 to {size}")
    rows, columns = places.T.astype(np.int64) - 1
    if mirrored:
        below, above = rows > columns, rows < columns
        twice = np.intersect1d((rows * size + columns)[below], (columns * size + rows)[above])
        if len(twice):
            row, column = (int(index) + 1 for index in divmod(twice[0], size))
            raise InputError(
                f"the header says symmetric, but both {row},{column} and {column},{row} are "
                "listed; keep one triangle, or write `general`"
            )
        off = below | above
        rows, columns = np.append(rows, columns[off]), np.append(columns, rows[off])
        values = np.append(values, values[off])
    return coo_matrix((values, (rows, columns)), shape=(size, size))
