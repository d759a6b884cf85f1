"""Finds the table in a file: its separator, its header if it has one, and its rows."""

import os
import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from coop_direction.errors import InputError
from coop_direction.tables.headings import UNITS, Heading, match_given, match_headings
from coop_direction.tables.lines import (
    SEPARATORS,
    SPACES,
    TABS,
    even_columns,
    is_note,
    opening_rows,
    read_lines,
    refuse_skipped_data,
    split_line,
    split_rows,
)
from coop_direction.tables.numbers import is_missing, is_number
from coop_direction.tables.table import TEXT_COLUMNS, Table

_MAX_HEADER_LENGTH = 20_000
_BLANK = (SPACES, "\t", TABS)
_CLOCK = re.compile(r"\d{1,2}:\d\d.*|[AaPp][Mm]")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?|-\d+")
_COMMENT = re.compile(r"^\s*(#+|%+|//) *(\w+: )?")
# Spaces that may lie inside a heading: in `x [m]`, in `x std-dev`, or any lone one.
_INNER_SPACES = (r"\s+(?=[(\[])", r"\s+(?=[(\[#]|std\W?dev)", r"(?<=\S) (?=\S)")
_HINTS = dict.fromkeys(_BLANK, "; quote text that holds spaces")
_HINTS[","] = "; with decimal commas, separate the cells with semicolons"
_TOTALS = ("total", "totals", "sum", "grand total", "average", "mean")

Names = Sequence[str]
_Rows = tuple[Sequence[int], dict[str, list[str]], str]
"""Each row's line number, the columns, and the first cell of the last row."""


@dataclass(frozen=True)
class _Wanted:
    required: Sequence[Names]
    optional: Names
    named: Mapping[str, str]


@dataclass(frozen=True)
class _Shape:
    separator: str
    start: int  # index of the line after the header
    width: int
    columns: dict[str, int]
    header: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)


def read_table(
    path: str | os.PathLike[str],
    *required: Names,
    optional: Names = (),
    headerless: Sequence[Names] = (),
    garbled: list[str] | None = None,
    named: Mapping[str, str] | None = None,
    sole: Names = (),
) -> Table:
    """Read one set of columns in `required` that the header has, and `optional` ones.

    A file with no header is taken to have the order in `headerless` that is as long as its rows.
    A row with the wrong number of cells is refused, or else left out and named in `garbled`.
    `named` has the headings that a user gave for required columns. If the table has none of
    `sole`, and just one other column, or one other of numbers, that is read as the first of them.
    """
    name = os.fspath(path)
    lines = read_lines(name)
    wanted = _Wanted(required, optional, named or {})
    shape = _find_header(name, lines, wanted) or _find_first_row(name, lines, wanted, headerless)
    unread = {at: cell for at, cell in enumerate(shape.header) if at not in shape.columns.values()}
    if sole and shape.columns.keys().isdisjoint(sole):
        others = [at for at, heading in unread.items() if heading]
        if len(others) == 1 or len(others := _of_numbers(name, lines, shape, others)) == 1:
            shape.columns[sole[0]] = others[0]
            del unread[others[0]]
    numbers, cells, first_of_last = _even_rows(lines, shape) or _rows(name, lines, shape, garbled)
    if any(c.lower().rstrip(":") in _TOTALS for c in (first_of_last, *cells.get("id", [])[-1:])):
        raise InputError(f"{name}, line {numbers[-1]}: this looks like a row of totals; remove it")
    table = Table(name, numbers, cells, shape.units, shape.separator, unread)
    for at, cell in enumerate(() if shape.header else cells.get("id", ())):
        if _FRACTION.fullmatch(cell):
            raise table.refusal(at, "id", "could be a coordinate; add a header such as x y z")
    return table


def _of_numbers(path: str, lines: list[str], shape: _Shape, columns: list[int]) -> list[int]:
    """Those that hold a number in the first rows. One of remarks does not."""
    rows = (row for _, row in split_rows(path, lines, shape.start, shape.separator))
    seen = {at for row in islice(rows, 1000) for at in columns if any(map(is_number, row[at:][:1]))}
    return sorted(seen)


def _even_rows(lines: list[str], shape: _Shape) -> _Rows | None:
    """As `_rows`, where a machine wrote the table and no row needs a second look."""
    end = next(at for at in range(len(lines), 0, -1) if lines[at - 1].strip())
    body = lines[shape.start : end]
    columns = even_columns(body, shape.separator, shape.width) if body else None
    if columns is None:
        return None
    if shape.header and (
        lines[shape.start - 1] in body
        or shape.header[-1] in columns[-1]
        or _units_in([column[0] for column in columns], shape) is not None
    ):
        return None
    cells = {name: columns[index] for name, index in shape.columns.items()}
    return range(shape.start + 1, end + 1), cells, columns[0][-1]


def _rows(name: str, lines: list[str], shape: _Shape, garbled: list[str] | None) -> _Rows:
    numbers = array("q")
    cells: dict[str, list[str]] = {column: [] for column in shape.columns}
    for number, row in split_rows(name, lines, shape.start, shape.separator):
        if shape.header and (row == shape.header or lines[number - 1] == lines[shape.start - 1]):
            continue  # Files that were joined end to end repeat the header.
        try:
            row = row if len(row) == shape.width else _fit(row, shape, lines[number - 1])
        except ValueError as error:
            if garbled is None:
                raise InputError(f"{name}, line {number}: {error}") from None
            garbled.append(f"{name}, line {number}: {error}")
            continue
        if not numbers and shape.header and (units := _units_in(row, shape)) is not None:
            shape.units.update(units)
            continue
        numbers.append(number)
        for column, index in shape.columns.items():
            cells[column].append(row[index])
        last = row
    if not numbers:
        raise InputError(garbled[0] if garbled else f"{name} has no rows below its header")
    return numbers, cells, last[0]


def _find_header(path: str, lines: list[str], wanted: _Wanted) -> _Shape | None:
    """Of the lines above the data, the one that names most columns; a title may name some."""
    best = None
    for index, separator, row in opening_rows(lines):
        if best and index >= best.start and sum(map(is_number, row)) >= 2:
            if separator == best.separator[0]:
                break
            continue
        if len(lines[index]) > _MAX_HEADER_LENGTH:
            continue
        separator, row = _as_header(lines, index, separator)
        found = _match_columns(row, wanted)
        later = best is None or index >= best.start
        if found and (best is None or len(found) + later > len(best.columns)):
            twice = [name for name, headings in found.items() if len(headings) > 1]
            columns = {name: headings[0].place for name, headings in found.items()}
            units = {name: headings[0].unit for name, headings in found.items()}
            best = _Shape(separator, index + 1, len(row), columns, row, units)
    if best and twice:
        raise InputError(f"{path}, line {best.start}: two columns are named {twice[0]}")
    return best


def _as_header(lines: list[str], index: int, separator: str) -> tuple[str, list[str]]:
    """The separator of the rows below a line, and its headings. A comment may have its own."""
    text = _COMMENT.sub("", lines[index])
    if separator == "\t" and "" in split_line(text, separator)[1:]:
        separator = TABS
    spellings = [re.sub(inner, "", text) for inner in _INNER_SPACES if separator == SPACES]
    splits = [split_line(each, separator) for each in spellings or [text]]
    below = next((x for x in lines[index + 1 : index + 100] if x.strip() and not is_note(x)), "")
    for own in (separator, *SEPARATORS * (text != lines[index])):
        for row in splits:
            if len(row) == len(split_line(below[:_MAX_HEADER_LENGTH], own)):
                return own, row
    return separator, splits[0]


def _match_columns(row: list[str], wanted: _Wanted) -> dict[str, list[Heading]]:
    """Empty unless the row has a required set. Of several, the most plainly spelled one."""
    given = {name: match_given(row, name, heading) for name, heading in wanted.named.items()}
    taken = {heading.place for headings in given.values() for heading in headings}
    row = ["0" if at in taken else cell for at, cell in enumerate(row)]
    sets = [{n: match_headings(row, n) for n in names} | given for names in wanted.required]
    sets = [found for found in sets if all(found.values())]
    if not sets:
        return {}
    plainest = min(sets, key=lambda found: sum(each[0].rank for each in found.values()))
    if "tx" not in map(str.lower, (cell[:2] for cell in row)):  # Then tz is a time zone.
        row = ["" if cell.lower() == "tz" else cell for cell in row]
    return {
        name: each for name in wanted.optional if (each := match_headings(row, name))
    } | plainest


def _find_first_row(
    path: str, lines: list[str], wanted: _Wanted, orders: Sequence[Names]
) -> _Shape:
    sets = (", ".join(wanted.named.get(n, n) for n in names) for names in wanted.required)
    header = "a header with the columns " + " or ".join(sets)
    for index, separator, row in opening_rows(lines):
        if re.match(r"(#|%|//)(\s|$)", row[0]):
            continue
        for order in orders:
            numbers = (cell for n, cell in zip(order, row, strict=False) if n not in TEXT_COLUMNS)
            if len(order) == len(row) and all(map(is_number, numbers)):
                above = [at for at in range(index) if lines[at].strip() and not is_note(lines[at])]
                if above and len(split_line(lines[above[-1]], separator)) == len(row):
                    raise InputError(
                        f"{path}, line {above[-1] + 1}: {lines[above[-1]]!r:.80} is neither "
                        f"{header}, nor a row of {', '.join(order)}"
                    )
                refuse_skipped_data(path, lines[:index], separator)
                return _Shape(separator, index, len(row), {n: i for i, n in enumerate(order)})
    index = next((at for at, line in enumerate(lines) if line.strip() and not is_note(line)), 0)
    rows = f"; or rows of {' or '.join(' '.join(order) for order in orders)}" if orders else ""
    raise InputError(f"{path}, line {index + 1}: expected {header}{rows}; got {lines[index]!r:.80}")


def _fit(row: list[str], shape: _Shape, line: str) -> list[str]:
    """A row with another number of cells than the header, if only one reading makes sense."""
    separator = shape.separator
    if len(row) < shape.width and separator not in (SPACES, TABS):
        if line.count(separator) >= max(shape.columns.values()):
            return row + [""] * (shape.width - len(row))
    elif separator == "\t" and len(filled := split_line(line, TABS)) == shape.width:
        return filled
    # Tabs and spaces may be mixed, but a tab after `Robot 1` shows that those words are one cell.
    if separator in _BLANK and (separator == SPACES or len(row) == 1 or " " not in row[0]):
        words = _rejoin(split_line(line, SPACES), shape)
        if len(words) == shape.width:
            return words
    hint = _HINTS.get(separator, "") if len(row) > shape.width else ""
    raise ValueError(f"{len(row)} cells where {shape.width} are expected{hint}")


def _rejoin(words: list[str], shape: _Shape) -> list[str]:
    """Put `Robot 1` and `2024-03-01 10:00:00` together again after a split at spaces."""
    for name, index in sorted(shape.columns.items(), key=lambda column: column[1]):
        while shape.header and len(words) > shape.width:
            worded = name == "id" and re.fullmatch(r"\D{2,}", words[index])
            if not (worded or (name == "time" and _CLOCK.fullmatch(words[index + 1]))):
                break
            words[index : index + 2] = [" ".join(words[index : index + 2])]
    return words


def _units_in(row: list[str], shape: _Shape) -> dict[str, str] | None:
    """The units, if this row below the header gives them in place of values."""
    cells = {name: row[index].strip("()[] ").lower() for name, index in shape.columns.items()}
    units = {name: cell for name, cell in cells.items() if cell in UNITS.get(name, ())}
    measured = {name for name in cells if name in UNITS and name != "time"}
    if not all(name in units or is_missing(cells[name]) for name in measured):
        return None
    return units if units or (all(map(is_missing, cells.values())) and "-" in row) else None
