"""Numbers written with a decimal point or a decimal comma."""

import contextlib
import math
import re
from collections.abc import Iterable

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-"))

_TYPOGRAPHY = str.maketrans("−－．，", "--.,")
_SPACED_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}([ '\u00a0\u202f\u2009]\d{3})+([.,]\d*)?")
_GROUPS = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def readings(cell: str) -> dict[str, float]:
    """What a cell is worth under each decimal mark that it could be using."""
    text = cell.translate(_TYPOGRAPHY)
    if "_" in text:
        return {}
    if spaced := _SPACED_GROUPS.fullmatch(text):
        text = text.replace(spaced[1][0], "")
    found = {}
    for mark, other in (".,", ",."):
        if other not in text or _GROUPS[mark].fullmatch(text):
            with contextlib.suppress(ValueError):
                found[mark] = float(text.replace(other, "").replace(mark, "."))
    return found


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that decides `1,234` and `1.234`, or None where the file leaves it open."""
    certain: set[str] = set()
    seen: set[str] = set()
    for cell in cells:
        count = 0 if ":" in cell else cell.count(",") + cell.count(".")  # A clock tells nothing.
        if count > 1 or (count and ("," if "," in cell else ".") not in certain & seen):
            marks = set(readings(cell))
            seen |= set(cell) if marks else set()
            certain |= marks if len(marks) == 1 else set()
    if "," not in seen:
        return "."
    if len(certain) == 1:
        return certain.pop()
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    return "," if separator == ";" and "." not in seen else None


def parse_number(cell: str, mark: str | None) -> float:
    """NaN for a missing value. A ValueError says what is wrong with anything else."""
    if is_missing(cell):
        return math.nan
    found = readings(cell)
    values = set(found.values())
    if not values:
        raise ValueError("is not a number")
    if not all(map(math.isfinite, values)):
        raise ValueError("is not finite")
    if len(values) == 1:
        return values.pop()
    if mark is None:
        small, large = sorted(values, key=abs)
        raise ValueError(f"is ambiguous; write {large:.0f} or {small:.4f}")
    return found[mark]
