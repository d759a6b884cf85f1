"""Which of a bag's robots to show, and how to name them."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from coop_direction.errors import InputError


def of_one_swarm(
    path: Path, names: Collection[str], swarms: Mapping[str, str], swarm: str | None
) -> tuple[str, ...]:
    """In natural order. `swarms` has the swarm of each robot that has stated one."""
    known = ", ".join(map(repr, sorted(set(swarms.values())))) or "none"
    if swarm is not None:
        if swarm not in swarms.values():
            raise InputError(f"{path} has no robot of the swarm {swarm!r}; its swarms: {known}")
        names = [name for name in names if swarms.get(name) == swarm]
    elif len(set(swarms.values())) > 1:
        raise InputError(f"{path} holds several swarms; pick one with --swarm: {known}")
    return tuple(
        sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(12), name) + name)
    )


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
