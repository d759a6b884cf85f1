"""Puts a command's products beside the user's files, and over none of them unasked."""

import filecmp
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from coop_direction.errors import InputError


class Target(NamedTuple):
    path: Path
    named: bool  # whether the user named that very file


def choose(option: str, name: str, default: Path, *other_endings: str) -> Target:
    """Where `--option NAME` sends a product. An empty name is the default, and a folder gets it."""
    path, endings = Path(name), (default.suffix, *other_endings)
    if not name:
        return Target(default, False)
    if path.is_dir() or not path.suffix:
        return Target(path / default.name, False)
    # The ending also keeps --force away from the record or bag itself.
    if path.suffix.lower() not in endings:
        raise InputError(
            f"--{option} must name a {' or '.join(endings)} file or a folder, not {name}"
        )
    return Target(path, True)


def publish(write: Callable[[IO[bytes]], object], target: Target, force: bool) -> Path:
    """Copy a finished draft to the target, or to the next free name if the name was our choice."""
    path, named = target
    with tempfile.NamedTemporaryFile() as draft:
        write(draft.file)
        draft.flush()
        for number in itertools.count(1):
            free = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
            if free.is_file() and filecmp.cmp(draft.name, free, shallow=False):
                break
            if named or not os.path.lexists(free):
                _copy(draft.name, free, named and force)
                break
    return free


def _copy(draft: str, target: Path, replace: bool) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "rb") as made, target.open("wb" if replace else "xb") as file:
            shutil.copyfileobj(made, file)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(target):
            raise InputError(f"{target} exists; add --force to replace it") from None
        raise InputError(f"cannot write {target}: {error.strerror}; try --out") from None
