"""A fixed graph from a user's list of links."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from coop_direction.errors import InputError
from coop_direction.tables.lines import SEPARATORS, is_note, read_lines, split_rows
from coop_direction.tables.table import MAX_ID_LENGTH
from coop_direction.world.graphs import MAX_LINKS, Links

_HEADER = re.compile(
    r"from to|source (target|destination)|src dst|start end|u v|i j"
    r"|(node|robot|id|vertex)(1 \2[2]|a \2b)"
)
_ATTRIBUTES = re.compile(r"\s+\{.*\}\s*$")  # as networkx writes them


class EdgeList(NamedTuple):
    ids: tuple[str, ...]
    links: Links


def read_edges(path: str) -> EdgeList:
    """Each row names two robots, and further cells are ignored. A link works both ways.

    Ids that are all whole numbers are put in order. Others stay as they first appear.
    """
    lines = [_ATTRIBUTES.sub("", line) if len(line) < 1000 else line for line in read_lines(path)]
    if len(lines) > 2 * MAX_LINKS:
        raise InputError(f"{path} has over {2 * MAX_LINKS:,} lines")
    first = next((line for line in lines if line.strip() and not is_note(line)), "")
    separator = next((each for each in SEPARATORS if each in first.strip()), " ")
    pairs: list[tuple[str, str]] = []
    for number, cells in split_rows(path, lines, 0, separator):
        ends = [unicodedata.normalize("NFC", cell) for cell in cells[:2]]
        words = [re.sub(r"[\W_]", "", end.lower()) for end in ends]
        named = any(_HEADER.fullmatch(" ".join(order)) for order in (words, words[::-1]))
        if named and (not pairs or lines[number - 1] == first):
            continue
        if len(ends) < 2 or not all(0 < len(end) <= MAX_ID_LENGTH for end in ends):
            raise InputError(
                f"{path}, line {number}: expected the ids of two robots, "
                f"not {lines[number - 1]!r:.80}"
            )
        if ends[0] == ends[1]:
            raise InputError(f"{path}, line {number}: {ends[0]!r:.80} is linked to itself")
        pairs.append((ends[0], ends[1]))
    if not pairs:
        raise InputError(f"{path} lists no link")
    ids = list(dict.fromkeys(end for pair in pairs for end in pair))
    if (
        len(ids) > 2
        and all(robot.isdecimal() for robot in ids[2:])
        and not any(map(str.isdecimal, ids[:2]))
    ):
        raise InputError(f"{path}: is {first!r:.80} a header? Name the columns from and to")
    if all(robot.isdecimal() for robot in ids):
        ids.sort(key=int)
    index = {robot: place for place, robot in enumerate(ids)}
    links = np.array([sorted((index[a], index[b])) for a, b in pairs], dtype=np.intp)
    return EdgeList(tuple(ids), np.unique(links, axis=0))
