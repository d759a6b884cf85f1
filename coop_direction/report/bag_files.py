"""The files of a rosbag2 recording, which may be split, compressed, or left by a killed recorder.

The files themselves say what a bag holds. Its metadata.yaml, which is written last and so may be
missing or out of date, only tells which of them are lost.
"""

import contextlib
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from coop_direction.errors import InputError

MAX_MESSAGE_BYTES = 16_000_000

_PART = re.compile(r"(?P<plain>(?P<stem>.+?)(_(?P<number>\d+))?\.(mcap|db3))(?P<packing>\.\w+)?")
_ZSTD = (".zstd", ".zst")
_OTHER_PACKINGS = (".lz4", ".gz", ".bz2", ".xz", ".zip")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # A plain message begins with a zero byte.


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or bool(_parts(path))


def storage_files(path: Path) -> list[Path]:
    """In order of time. Of a file and its compressed copy, which may be unfinished, the first."""
    parts = _parts(path)
    if missing := _listed(path) - parts.keys():
        raise InputError(
            f"{path} lacks {min(missing)}, which its metadata.yaml lists; restore that file, or "
            "remove metadata.yaml to read the rest"
        )
    return list(parts.values())


def losses(path: Path) -> Iterator[str]:
    """Notes on what was recorded but cannot be shown."""
    parts = _parts(path)
    journals = (Path(f"{file}-wal") for file in parts.values())
    if any(journal.is_file() and journal.stat().st_size for journal in journals):
        yield "The bag was not closed. Its last messages, in the -wal file, are not shown."
    numbers = {int(last[1]) for name in parts if (last := re.search(r"_(\d+)\.\w+$", name))}
    if path.is_dir() and numbers and (lost := max(numbers) + 1 - len(numbers)):
        yield f"The bag lacks {lost} of its files, numbered 0 to {max(numbers)}."


@contextlib.contextmanager
def unpacked(file: Path) -> Iterator[Path]:
    if file.suffix in _OTHER_PACKINGS:
        raise InputError(f"{file} is compressed as {file.suffix[1:]}; unpack it first")
    if file.suffix not in _ZSTD:
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, file.stem)
        with _zstd().open(file) as packed, plain.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
        yield plain


def unpacked_message(raw: bytes) -> bytes:
    """What cannot be unpacked comes back as it is, and is then counted as undecodable."""
    if raw.startswith(_ZSTD_MAGIC):
        with contextlib.suppress(_zstd().ZstdError):
            return bytes(_zstd().ZstdDecompressor().decompress(raw, MAX_MESSAGE_BYTES))
    return raw


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _parts(path: Path) -> dict[str, Path]:
    """Each storage file, under the name that it has when it is not compressed."""
    found = []
    for file in path.iterdir() if path.is_dir() else [path]:
        part = _PART.fullmatch(file.name)
        if part and file.name[0] != "." and part["packing"] in (None, *_ZSTD, *_OTHER_PACKINGS):
            found.append((part["stem"], int(part["number"] or 0), file, part["plain"]))
    parts: dict[str, Path] = {}
    for _, _, file, name in sorted(found):
        parts.setdefault(name, file)
    return parts


def _listed(path: Path) -> set[str]:
    try:
        metadata = yaml.safe_load((path / "metadata.yaml").read_text(encoding="utf-8-sig"))
        names = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return {part["plain"] for name in names if (part := _PART.fullmatch(Path(name).name))}
    except (OSError, ValueError, TypeError, KeyError, RecursionError, yaml.YAMLError):
        return set()
