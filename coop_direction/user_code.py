"""Loads a class that a parameter names as `module:Class`, and says where in it an error arose."""

import contextlib
import importlib
import math
import re
import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from coop_direction.errors import InputError

CLASS_PATH = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*")

_NOT_THE_USERS = (__package__, "contextlib", "importlib")


def load_class(key: str, path: str, methods: Sequence[str]) -> type:
    """The class at `path`, which must have `methods`. `key` is the parameter that names it."""
    module, _, name = path.partition(":")
    with blamed(path, f"{key}: cannot load {path}: its module"):
        try:
            found = getattr(importlib.import_module(module), name, None)
            lack = f"module {module!r} has no attribute {name!r}"
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):  # The module's own import failed.
                raise
            found, lack = None, f"{error}; is its folder on PYTHONPATH?"
    if found is None:
        raise InputError(f"{key}: cannot load {path}: {lack}")
    if not isinstance(found, type) or not all(callable(getattr(found, m, None)) for m in methods):
        raise InputError(f"{key}: {path} must be a class with {', '.join(methods)}")
    return found


@contextlib.contextmanager
def blamed(path: str, subject: str) -> Iterator[None]:
    """Turns whatever the code of `path` raises, `sys.exit` included, into one plain message."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        text = " ".join("".join(traceback.format_exception_only(error)).split())
        # The message goes on a ROS topic, whose strings must be valid UTF-8.
        text = text.encode(errors="backslashreplace").decode()
        raise InputError(f"{subject} raised {text:.300}{_place(error, path)}") from error


def guess_types(value: Any) -> Any:
    """Files and options give text, and no table says what a user's settings are. So guess."""
    if isinstance(value, Mapping):
        return {str(key): guess_types(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [guess_types(each) for each in value]
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(number := kind(value)):
                return number
    return {"true": True, "false": False}.get(value.lower(), value)


def _place(error: BaseException, path: str) -> str:
    """The innermost line of the user's package: one inside numpy would not help to find it."""
    own = re.split("[.:]", path)[0]
    lines = [
        (frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
    ]
    foreign = [line for line in lines if line[0] not in _NOT_THE_USERS]
    chosen = [line for line in foreign if line[0] == own] or foreign[:1]
    return f" ({chosen[-1][1]}, line {chosen[-1][2]})" if chosen else ""
