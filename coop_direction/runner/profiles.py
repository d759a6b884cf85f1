"""Works out one real robot's parameters before any of its nodes starts. It does not import ROS.

From weakest to strongest: safe defaults, a profile, the user's file, launch arguments. The robot
and its watchdog must agree on the result, so it is merged here and not by each node.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from coop_direction.errors import InputError
from coop_direction.network.wire import NAME
from coop_direction.robot.parameters import WHEELS_ALONE, RobotParameters
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.settings import Settings, SettingsT, known_keys, rows, setting
from coop_direction.spectrum.parameters import EigenParameters
from coop_direction.world.profiles import PROFILES
from coop_direction.world.yaml_file import read_yaml


@dataclass(frozen=True, kw_only=True)
class _ClockParameters(Settings):
    use_sim_time: bool = setting(False, "Follow `/clock`.")


ROWS = {
    row.name: row
    for table in (SlopeParameters, EigenParameters, RobotParameters, _ClockParameters)
    for row in rows(table)
}
"""Every parameter that a file or a launch argument may give."""


class Resolved(NamedTuple):
    robot: RobotParameters
    eigen: EigenParameters
    gradient: SlopeParameters
    use_sim_time: bool


def profile_files(folder: Path, profile: str, distro: str) -> list[Path]:
    if not profile:
        return []
    if profile not in PROFILES:
        raise InputError(f"profile must be one of {', '.join(PROFILES)}, not {profile!r:.80}")
    names = [profile, "humble"] if distro in ("humble", "iron") else [profile]
    return [folder / f"{name}.yaml" for name in names]


def full_namespace(own: str, outer: str) -> str:
    """`outer` is what an including launch file has pushed. An absolute namespace escapes it."""
    path = own if own.startswith("/") else f"{outer}/{own}"
    return "/" + "/".join(word for word in path.split("/") if word)


def resolve(
    namespace: str,
    files: Sequence[Path],
    arguments: Mapping[str, Any],
    ignored: Collection[str] = (),
) -> Resolved:
    """The `ignored` parameters keep their defaults, whatever is given."""
    if not NAME.fullmatch(namespace):
        raise InputError(
            f"namespace must be a ROS name such as r1, up to 64 long, not {namespace!r:.80}"
        )
    given: dict[str, dict[str, Any]] = {"robot": {}, "eigen": {}, "gradient": {}}
    for path in files:
        try:
            sections = list(_sections(read_yaml(path), ""))
            found = [
                (node, values)
                for pattern, values in sections
                for node in given
                if _selects(pattern, namespace, node)
            ]
            if not found:
                raise InputError(
                    f"no section is for {namespace}; start the file with `/**:` and, "
                    "indented below it, `ros__parameters:`"
                )
            for node, values in found:
                for key, value in known_keys(values, ROWS).items():
                    given[node][key] = ROWS[key].convert(value)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
    strongest = known_keys(arguments, ROWS)

    def load(table: type[SettingsT], node: str) -> SettingsT:
        # The other nodes follow the robot's `swarm` and `rate`, unless given their own.
        values = {"require_enable": True, **given["robot"], **given[node], **strongest}
        if values.get("odometry_error") is None:
            values["odometry_error"] = WHEELS_ALONE
        names = {field.name for field in fields(table) if field.name not in ignored}
        return table.load({name: value for name, value in values.items() if name in names})

    robot = load(RobotParameters, "robot")
    if robot.drive and not robot.require_enable and "require_enable" not in strongest:
        # A file copied from a simulation must not take the dead man's switch off a real robot.
        raise InputError(
            f"{files[-1]}: require_enable is false; remove that line, or confirm it with the "
            "launch argument require_enable:=false"
        )
    return Resolved(
        robot,
        load(EigenParameters, "eigen"),
        load(SlopeParameters, "gradient"),
        load(_ClockParameters, "robot").use_sim_time,
    )


def _sections(tree: Mapping[str, Any], path: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each `ros__parameters` mapping, with the node name that the keys above it spell."""
    for key, value in tree.items():
        if not isinstance(value, Mapping):
            raise InputError(f"{key:.80} must be indented below a `ros__parameters:` line")
        if key == "ros__parameters":
            yield path, value
        else:
            yield from _sections(value, f"{path}/{key.strip('/')}")


def _selects(pattern: str, namespace: str, node: str) -> bool:
    # ROS would ignore a bare `robot:` section under a namespace, and with it a speed limit.
    if pattern == f"/{node}":
        return True
    words = pattern.split("/")[1:]
    if words.count("**") > 2:
        raise InputError(f"{pattern:.80}: a node name may have at most two `**`")
    wild = {"**": "(?:/[^/]+)*", "*": "/[^/]+"}
    expression = "".join(wild.get(word) or f"/{re.escape(word)}" for word in words)
    return bool(re.fullmatch(expression, f"{namespace.rstrip('/')}/{node}"))
