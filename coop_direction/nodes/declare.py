"""A table of settings as a node's ROS parameters."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from coop_direction.errors import InputError
from coop_direction.network.wire import NAME
from coop_direction.robot.parameters import RobotParameters
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.settings import Row, SettingsT, retired_among, rows
from coop_direction.spectrum.parameters import EigenParameters

_FROM_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


def declare(
    node: Node,
    table: type[SettingsT],
    siblings: Iterable[type] = (RobotParameters, EigenParameters, SlopeParameters),
) -> SettingsT:
    """The checked parameters of a node from `Host.node`. They cannot change afterwards.

    One `/**` file serves all of a robot's nodes, so the parameters of `siblings` are ignored.
    Any other unknown name is refused. A frame such as `~/base_link` is in the node's namespace.
    """
    own = {row.name: row for row in rows(table)}
    others = {row.name for other in siblings for row in rows(other)}
    ignored = (others | retired_among(others)) - own.keys() - retired_among(own)
    given: dict[str, Any] = {}
    for name, parameter in sorted(node.get_parameters_by_prefix("").items()):
        head, dot, inner = name.partition(".")
        if dot and head in own and own[head].default == {}:  # ROS flattens a mapping.
            given[head] = {**own[head].convert(given.get(head, {})), inner: parameter.value}
        elif head not in ignored and head not in _FROM_ROS:
            given[name] = _from_ros(node, own.get(name), parameter.value)
    settings = table.load(given, "parameters")
    for name, row in own.items():
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        descriptor = ParameterDescriptor(
            description=row.rule.doc, additional_constraints=row.allowed, dynamic_typing=True
        )
        node.declare_parameter(name, _as_ros(getattr(settings, name)), descriptor, True)

    def refuse_changes(changes: list[Parameter]) -> SetParametersResult:
        fixed = any(change.name in own for change in changes)
        return SetParametersResult(successful=not fixed, reason="read at start; restart the node")

    node.add_on_set_parameters_callback(refuse_changes)
    return settings


def load_for(node: Node, table: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
    """As `declare`, for a node that shares a process and so is handed its values."""
    own = {row.name: row for row in rows(table)}
    given = {name: _from_ros(node, own.get(name), value) for name, value in values.items()}
    return table.load(given, node.get_namespace())


def robot_name(node: Node) -> str:
    """A robot's identity is its namespace."""
    name = node.get_namespace()
    if not NAME.fullmatch(name):
        raise InputError(f"the namespace must be at most 64 characters long, not {name!r}")
    return name


def _from_ros(node: Node, row: Row | None, value: Any) -> Any:
    if row is None or row.optional:
        return value
    if value is None:  # ROS gives no value for `[]` or `{}`.
        return () if isinstance(row.default, tuple) else {}
    if row.name.endswith("_frame") and str(value).startswith("~/"):
        return f"{node.get_namespace()}{value[1:]}".lstrip("/")
    return value


def _as_ros(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value, default=list)
    return (list(value) or None) if isinstance(value, tuple) else value
