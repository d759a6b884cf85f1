"""From the ids in people's files to ROS namespaces, and from those to ids on the wire."""

import functools
import re
import zlib
from collections.abc import Iterable


def namespaces(ids: Iterable[str]) -> tuple[str, ...]:
    """`/r` and the id, as far as ROS allows its characters; a clash gets a suffix.

    Two names with one `name_id` clash too.
    """
    names: dict[int, str] = {}
    for index, robot in enumerate(ids):
        name = "/r" + re.sub(r"[^A-Za-z0-9]+", "_", robot)[:40].rstrip("_")
        while name_id(name) in names:
            name += f"_{index}"
        names[name_id(name)] = name
    return tuple(names.values())


@functools.lru_cache(maxsize=4096)
def name_id(name: str) -> int:
    """The number that stands for a robot in others' messages."""
    return zlib.crc32(name.encode())
