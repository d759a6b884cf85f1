"""Reads a symmetric matrix from Matrix Market, .npy, .npz or CSV."""

import gzip
import os
import re
import zipfile
import zlib
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, load_npz

from coop_direction.errors import InputError
from coop_direction.matrix.checks import MAX_ENTRIES, check_shape, symmetric_matrix
from coop_direction.matrix.matrix_market import read_matrix_market
from coop_direction.tables import read_grid

_MARKET = (".mtx", ".mm", ".gz")
_TEXT = (".csv", ".tsv", ".txt", ".dat")
_ARCHIVES = {
    r"\.(tar( ?\(\d+\))?(\.(gz|bz2|xz|zst))?|tgz)\Z": "tar xf",
    r"\.zip\Z": "unzip",
    r"\.bz2\Z": "bunzip2",
    r"\.xz\Z": "unxz",
}
_MAX_ARCHIVE = 25 * MAX_ENTRIES  # bytes: two indices and a value for each entry


def read_matrix(path: str | os.PathLike[str]) -> csr_matrix:
    """The checked matrix, or an `InputError` that names the file and the cause."""
    name = os.fspath(path)
    try:
        return symmetric_matrix(_load(name))
    except InputError as error:
        raise InputError(
            str(error) if str(error).startswith(name) else f"{name}: {error}"
        ) from None
    except (EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name}: cut off or damaged ({error})") from None
    except UnicodeError:
        raise InputError(f"{name}: not UTF-8 text") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    except (ValueError, KeyError, TypeError, OverflowError, NotImplementedError) as error:
        raise InputError(f"{name}: unreadable ({error})") from None


def _load(name: str) -> Any:
    suffix = os.path.splitext(name)[1].lower()
    if cause := _packed(name):
        raise InputError(cause)
    if suffix in _MARKET:
        opener = gzip.open if suffix == ".gz" else open
        # Only comments can hold anything but ASCII, so what they are written in does not matter.
        with opener(name, "rt", encoding="utf-8-sig", errors="replace") as text:
            return read_matrix_market(text, name)
    if suffix == ".npy":
        with open(name, "rb") as file:
            return _read_array(file)
    if suffix == ".npz":
        return _read_archive(name)
    if suffix in _TEXT:
        return read_grid(name)
    os.stat(name)
    raise InputError(f"unknown kind of file; use .mtx, .mtx.gz, .npy, .npz or {', '.join(_TEXT)}")


def _packed(name: str) -> str | None:
    """What to do with an archive, which is how SuiteSparse gives its matrices out."""
    # A browser's second download is named `path3.tar(1).gz` or `path3.tar (1).gz`.
    for pattern, command in _ARCHIVES.items():
        if re.search(pattern, name, re.IGNORECASE):
            os.stat(name)
            return f"an archive: unpack it with `{command}`, and give the matrix file that it holds"
    return None


def _read_array(file: Any) -> np.ndarray:
    layout = np.lib.format
    first = layout.read_magic(file) == (1, 0)
    shape, _, kind = (layout.read_array_header_1_0 if first else layout.read_array_header_2_0)(file)
    check_shape(shape, shape[0] * shape[-1] if shape else 0)
    if kind.kind not in "biufc":
        raise InputError(f"not numbers: its entries are of type {kind}")
    file.seek(0)
    try:
        return layout.read_array(file)
    except ValueError:
        raise InputError(f"cut off: it holds less than its {shape[0]:,} rows") from None


def _read_archive(name: str) -> Any:
    with zipfile.ZipFile(name) as archive:
        members = archive.namelist()
        if len(members) == 1:
            with archive.open(members[0]) as file:
                return _read_array(file)
        if (size := sum(member.file_size for member in archive.infolist())) > _MAX_ARCHIVE:
            raise InputError(f"too large: {size:,} bytes unpacked; the limit is {_MAX_ARCHIVE:,}")
    if "format.npy" not in members:
        raise InputError(
            f"it holds {len(members)} arrays ({', '.join(members):.200}); "
            "save one alone, or use scipy.sparse.save_npz"
        )
    with np.load(name) as arrays:
        check_shape(tuple(arrays["shape"].tolist()), 0)
    matrix = load_npz(name)
    if hasattr(matrix, "check_format"):  # scipy's own loops trust the indices.
        matrix.check_format(full_check=True)
    return matrix
