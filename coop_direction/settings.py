"""Tables of settings: one declaration gives the default, the validation and the docs.

A table is a frozen dataclass whose fields come from `setting`. Values may arrive as text,
and the field's annotation decides what the text means, so `007` stays an id and `1e-3`
becomes a number.
"""

import dataclasses
import difflib
import functools
import json
import logging
import math
import re
import types
import typing
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from coop_direction.errors import InputError

SettingsT = TypeVar("SettingsT", bound="Settings")

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Settings that stored files may still name: one that stood in the same table, and why it went.
_RETIRED = {
    "weave": ("formation", "robots with scalar sensors move by themselves when they need to")
}


@dataclass(frozen=True)
class Rule:
    """What one setting means and may hold. Bounds apply to each item of a list."""

    doc: str
    low: float | None = None
    above: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()  # Free text that starts with one of these may be in any case.
    lengths: tuple[int, ...] = ()


def setting(default: Any, doc: str, **limits: Any) -> Any:
    """Declare a field of a table. `limits` are the fields of `Rule`."""
    return dataclasses.field(
        default_factory=lambda: default,
        metadata={"rule": Rule(doc, **limits), "default": default},
    )


@dataclass(frozen=True)
class Row:
    """One setting of a table."""

    name: str
    kind: Any
    optional: bool
    default: Any
    rule: Rule

    @property
    def allowed(self) -> str:
        """The allowed values, in words."""
        return _describe(self.kind, self.rule)

    def convert(self, value: Any) -> Any:
        """The value in this setting's type, or an `InputError` that names the setting."""
        if self.optional and (value is None or value in ("", "null", "~")):
            return None
        try:
            return _convert(self.kind, self.rule, value)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            raise InputError(f"{self.name} must be {self.allowed}, not {value!r:.80}") from None


def _read_rows(table: type) -> tuple[Row, ...]:
    hints = typing.get_type_hints(table)
    found = []
    for field in dataclasses.fields(table):
        kind = hints[field.name]
        optional = isinstance(kind, types.UnionType)
        if optional:
            kind = typing.get_args(kind)[0]
        about = field.metadata
        found.append(Row(field.name, kind, optional, about["default"], about["rule"]))
    return tuple(found)


rows: Callable[[type], tuple[Row, ...]] = functools.cache(_read_rows)
"""The settings that a table declares."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Base of every table. An instance is always valid."""

    def __post_init__(self) -> None:
        for row in rows(type(self)):
            object.__setattr__(self, row.name, row.convert(getattr(self, row.name)))
        self.check()

    def check(self) -> None:
        """Refuse combinations of values. An override calls `super().check()` first."""

    @classmethod
    def load(cls: type[SettingsT], values: Mapping[str, Any], source: str = "") -> SettingsT:
        """Build from a user's mapping. Errors start with `source`, such as a file's name."""
        try:
            return cls(**known_keys(values, [row.name for row in rows(cls)]))
        except InputError as error:
            raise InputError(f"{source}: {error}" if source else str(error)) from None


def known_keys(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The mapping with its keys spelled as in `names`; any other key is refused.

    A key that an earlier release had among those names is left out.
    """
    found: dict[str, Any] = {}
    for key, value in values.items():
        name = re.sub(r"[- ]", "_", str(key).strip().lower())
        if name in retired_among(names):
            if not re.fullmatch(r"[-+0.,\s]*", str(value)):
                _say_retired(name)
            continue
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            raise InputError(f"unknown key {key!r:.80}{hint}; allowed: {', '.join(sorted(names))}")
        if name in found:
            raise InputError(f"{name} is given twice")
        found[name] = value
    return found


def retired_among(names: Collection[str]) -> set[str]:
    """The settings that a table with these names once had too."""
    return {name for name, (beside, _) in _RETIRED.items() if beside in names}


@functools.cache  # A scenario's parameters are read for every robot and trial.
def _say_retired(name: str) -> None:
    why = _RETIRED[name][1]
    logging.getLogger(__name__).warning("%s is no longer used, and can be removed: %s", name, why)


def _convert(kind: Any, rule: Rule, value: Any) -> Any:
    if typing.get_origin(kind) is tuple:
        items = _items(value)
        if rule.lengths and len(items) not in rule.lengths:
            raise ValueError
        return tuple(_convert(typing.get_args(kind)[0], rule, item) for item in items)
    if typing.get_origin(kind) is Mapping:
        value = json.loads(value) if isinstance(value, str) else value  # ROS has no mappings.
        return dict(value.items()) if isinstance(value, Mapping) else _refuse()
    if issubclass(kind, Settings):
        if isinstance(value, kind):
            return value
        return kind.load(value) if isinstance(value, Mapping) else _refuse()
    if kind is bool:
        return _TRUTH[str(value).strip().lower()]
    if kind is str:
        text = str(value).strip() if type(value) in (str, int) else _refuse()
        if not rule.choices:
            return text.lower() if text.lower().partition(":")[0] in rule.keywords else text
        return text.lower() if text.lower() in rule.choices else _refuse()
    return _number(kind, rule, value)


def _refuse() -> typing.NoReturn:
    raise ValueError


def _items(value: Any) -> Sequence[Any]:
    if isinstance(value, str):
        parts = value.strip("[]() ").split(";" if ";" in value else ",")
        return [part for part in parts if part.strip()]
    if isinstance(value, (int, float, Mapping)):
        return [value]
    return list(value)


def _number(kind: type, rule: Rule, value: Any) -> float:
    if isinstance(value, str) and _DECIMAL_COMMA.fullmatch(text := value.strip()):
        if _MAYBE_THOUSANDS.fullmatch(text):
            raise InputError(
                f"{text} is ambiguous; write {text.replace(',', '')} or {text.replace(',', '.')}"
            )
        value = text.replace(",", ".")
    number = float(value)
    if (
        isinstance(value, bool)
        or not math.isfinite(number)
        or (kind is int and not number.is_integer())
        or (rule.low is not None and number < rule.low)
        or (rule.above is not None and number <= rule.above)
        or (rule.high is not None and number > rule.high)
    ):
        raise ValueError
    return int(number) if kind is int else number


def _describe(kind: Any, rule: Rule) -> str:
    if typing.get_origin(kind) is tuple:
        count = f" of {' or '.join(map(str, rule.lengths))} items" if rule.lengths else ""
        return f"a list{count}, each {_describe(typing.get_args(kind)[0], rule)}"
    if typing.get_origin(kind) is Mapping or issubclass(kind, Settings):
        return "a mapping"
    if kind is bool:
        return "true or false"
    if kind is str:
        return f"one of {', '.join(rule.choices)}" if rule.choices else "text"
    bounds = [
        f"{word} {bound:.10g}"
        for word, bound in (("at least", rule.low), ("above", rule.above), ("at most", rule.high))
        if bound is not None
    ]
    return " ".join(["a whole number" if kind is int else "a number", " and ".join(bounds)]).strip()
