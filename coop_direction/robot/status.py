"""What a robot says of itself, and the one writer and one reader of that on /diagnostics.

A field's name is its key. A value that is unknown is left out. Anyone may publish diagnostics,
so a value that is absent or does not parse reads as the field's default, and spoils no other.
"""

import contextlib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, get_type_hints

from coop_direction.network.pose import Pose
from coop_direction.survey.samples import Finding

_TITLE = re.compile(r"coop_direction (robot|eigen|gradient): (/\S{0,63})")
_LARGEST = 1e15
_FORMATS = {"position_age": ".2f", "odometry_drift": ".3f", "stepsize": ".6g"}
_FORMATS |= {"covered": ".3f", "covered_area": ".1f"}


class Place(NamedTuple):
    x: float
    y: float


class Status(NamedTuple):
    """`drive` is `off`, `driving`, or why the robot stands.

    `finding` is the last of `findings`. `covered` is a share of the ground to be searched, and
    `covered_area` the same in m². `order` is the one to the swarm that stands. `orders_taken` and
    `order_refused` are `Order.label`s, and `refusal` says why. `retired` has `label_of` robots.

    `failure` says what a user's `controller` did wrong.

    `warning` becomes the entry's message and raises its level. `details` are further keys, as
    the update rule and the pilot word them. They are for people, and are not read back.
    """

    swarm: str = ""
    update: str = ""
    dimensions: int | None = None
    radius: float = math.nan
    neighbors: tuple[str, ...] = ()
    fixed_neighbors: bool = False
    readings: int = 0
    informed: bool = False
    position: Pose | None = None
    position_age: float = math.inf
    position_timeout: float = 0.0
    position_doubt: str = ""
    odometry_drift: float = math.nan
    stepsize: float = math.nan
    drive: str = ""
    state: str = ""
    faulty_sensors: tuple[str, ...] = ()
    settled: bool | None = None
    motion: str = ""
    finding: Finding | None = None
    findings: tuple[Finding, ...] = ()
    goal: Place | None = None
    covered: float = math.nan
    covered_area: float = math.nan
    order: str = ""
    orders_taken: tuple[str, ...] = ()
    order_refused: str = ""
    refusal: str = ""
    retired: tuple[str, ...] = ()
    boot: int | None = None
    position_source: str = ""
    cmd_vel_stamped: bool = False
    require_enable: bool = False
    needs_sensor: bool = True
    controller: str = ""
    failure: str = ""
    warning: str = ""
    details: Mapping[str, str] = MappingProxyType({})


class Counters(NamedTuple):
    """What every node has counted since it started."""

    dropped: int | None = None
    messages: int | None = None
    bytes: int | None = None
    ticks: int | None = None
    missed_ticks: int | None = None


class Entry(NamedTuple):
    """One node's diagnostics. Another node's `status` than a robot's holds only its warning."""

    role: str
    name: str
    status: Status
    counters: Counters


def title(role: str, name: str) -> str:
    return f"coop_direction {role}: {name}"


def write(fields: Status | Counters) -> dict[str, str]:
    values: dict[str, str] = {}
    for key, value in fields._asdict().items():
        if isinstance(value, Mapping):
            values = {**value, **values}
        elif isinstance(value, (Pose, Finding, Place)):
            values[key] = _numbers(value)
        elif key == "findings":
            values[key] = ", ".join(map(_numbers, value))
        elif isinstance(value, tuple):
            values[key] = " ".join(value)
        elif isinstance(value, bool):
            values[key] = str(value).lower()
        elif value not in (None, "") and (not isinstance(value, float) or math.isfinite(value)):
            values[key] = format(value, _FORMATS.get(key, ""))
    return values


def read(entries: Iterable[Any]) -> Iterator[Entry]:
    """Our nodes among the `status` of a DiagnosticArray, live or from a bag."""
    for entry in entries:
        if ours := _TITLE.fullmatch(entry.name):
            values = {pair.key: pair.value for pair in entry.values}
            values["warning"] = "" if entry.level in (0, b"\0") else entry.message[:600] or "?"
            yield Entry(ours[1], ours[2], parse(Status, values), parse(Counters, values))


def parse(kind: type, values: Mapping[str, str]) -> Any:
    fields = {}
    for key, parser in _FIELDS[kind].items():
        if key in values:
            with contextlib.suppress(ValueError, TypeError):
                fields[key] = parser(values[key])
    return kind(**fields)


def _numbers(parts: Iterable[float]) -> str:
    return " ".join(f"{part:.4f}" for part in parts)


def _finding(text: str) -> Finding:
    return Finding(*map(_number, text.split()))


def _number(text: str) -> float:
    if not abs(number := float(text)) < _LARGEST:
        raise ValueError(text)
    return number


_PARSERS: dict[Any, Callable[[str], Any]] = {
    str: str,
    float: _number,
    tuple[str, ...]: lambda text: tuple(text.split()),
    Pose | None: lambda text: Pose(*map(_number, text.split())),
    Place | None: lambda text: Place(*map(_number, text.split())),
    Finding | None: _finding,
    tuple[Finding, ...]: lambda text: tuple(map(_finding, filter(None, text.split(",")))),
    **dict.fromkeys((bool, bool | None), lambda text: text == "true"),
    **dict.fromkeys((int, int | None), lambda text: int(_number(text))),
}
_FIELDS: dict[type, dict[str, Callable[[str], Any]]] = {
    kind: {key: _PARSERS[hint] for key, hint in get_type_hints(kind).items() if key != "details"}
    for kind in (Status, Counters)
}
