"""The command that repeats a run. Records get shared, so files are named without their folders."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from coop_direction.errors import InputError
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import as_plain, assigned, built_in_names, load_scenario

_SECTIONS = ("robot", "eigen")
_FILE_KEYS = ("layout", "tracks", "map", "edges", "profile")
_LONGEST = 800  # characters; past this a scenario file is handier


def shortest_arguments(scenario: Scenario, command: str) -> list[str]:
    """A built-in scenario's name, if one helps, and `--set`s. Empty if only a file will do."""
    wanted = as_plain(scenario)
    found = []
    # Given no name, `gazebo` starts from a scenario of its own.
    for name in (*[None] * (command != "gazebo"), *built_in_names()):
        base = as_plain(load_scenario(name))
        changes = {key: value for key, value in wanted.items() if value != base[key]}
        for section in changes.keys() & _SECTIONS:
            changes[section] = dict(_changed(changes[section], base[section]))
        words = [name] if name else []
        for assignment in _assignments(without_folders(changes)):
            words += ["--set", assignment]
        # A built-in scenario's name would mislead where it saves little.
        cost = len(" ".join(words)) * (1.5 if name else 1)
        found.append((cost, words or ["--seed", "0"], name, changes))
    for _, words, name, changes in sorted(found, key=lambda each: each[0]):
        try:
            again = load_scenario(name, assigned(_assignments(changes)))
        except InputError:
            continue
        if len(" ".join(words)) <= _LONGEST and _meaning(again) == _meaning(scenario):
            return words
    return []


def without_folders(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {inner: without_folders(item, str(inner)) for inner, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [without_folders(item, key) for item in value]
    is_path = key in _FILE_KEYS or key.endswith("file")
    return Path(value).name if is_path and isinstance(value, str) else value


def _changed(own: Mapping[str, Any], base: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((key, value) for key, value in own.items() if base.get(key) != value)


def _assignments(changes: Mapping[str, Any]) -> Iterator[str]:
    for key, value in changes.items():
        if key in _SECTIONS:
            yield from _assignments({f"{key}.{inner}": item for inner, item in value.items()})
        else:
            yield f"{key}={_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, (list, tuple)) and value and not isinstance(value[0], Mapping):
        return ",".join(map(_text, value))
    return json.dumps(_filled(value), ensure_ascii=False).removesuffix(".0")


def _filled(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _filled(item) for key, item in value.items() if item not in (None, (), [])}
    return [_filled(item) for item in value] if isinstance(value, (list, tuple)) else value


def _meaning(scenario: Scenario) -> tuple[object, ...]:
    """The sections hold text as it was typed, so the parameters that it gives are compared."""
    plain = {key: value for key, value in as_plain(scenario).items() if key not in _SECTIONS}
    return plain, scenario.robot_parameters(), scenario.eigen_parameters()
