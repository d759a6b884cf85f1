"""The `scalar` topic, whose type is looked up among the message packages that are installed."""

import importlib
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rosidl_parser import definition

from coop_direction.errors import InputError
from coop_direction.nodes import radio
from coop_direction.sensing.scalar_types import ScalarType, parse_scalar_type
from coop_direction.sensing.slope.parameters import ScalarParameters

_NUMBERS = (*definition.INTEGER_TYPES, *definition.FLOATING_POINT_TYPES)


def listen_to_scalar(
    node: Node, parameters: ScalarParameters, depth: int, hear: Callable[[float], None]
) -> None:
    wanted = parse_scalar_type(parameters.scalar_type)
    kind = _message_class(wanted.package, wanted.message)
    _check_field(kind, wanted)
    node.create_subscription(
        kind,
        "scalar",
        lambda message: hear(wanted.read(message, parameters.resistance)),
        radio.best_effort(depth),
    )


def _message_class(package: str, name: str) -> Any:
    try:
        module = importlib.import_module(f"{package}.msg")
    except ImportError:
        raise InputError(
            f"scalar_type: the message package {package} is not installed; "
            "source the workspace that has it"
        ) from None
    kinds = {key: kind for key, kind in vars(module).items() if hasattr(kind, "SLOT_TYPES")}
    if name not in kinds:
        raise InputError(f"scalar_type: {package} has no message {name}, only {', '.join(kinds)}")
    return kinds[name]


def _check_field(kind: Any, wanted: ScalarType) -> None:
    """By the definition, since the lists of a blank message are empty."""
    slot: Any = definition.NamespacedType([wanted.package, "msg"], kind.__name__)
    reached = f"{wanted.package}/{wanted.message}"
    for step in wanted.steps:
        if not step.isdecimal() and step in (fields := _fields(slot)):
            slot, reached = fields[step], f"{reached}.{step}"
        elif step.isdecimal() and int(step) < _length(slot):
            slot, reached = slot.value_type, f"{reached}[{step}]"
        else:
            raise InputError(f"scalar_type: there is no {wanted}; {_choices(reached, slot)}")
    if getattr(slot, "typename", None) not in _NUMBERS:
        raise InputError(f"scalar_type: {wanted} is no number; {_choices(reached, slot)}")


def _fields(slot: Any) -> dict[str, Any]:
    if not isinstance(slot, definition.NamespacedType):
        return {}
    kind = _message_class(slot.namespaces[0], slot.name)
    return dict(zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True))


def _length(slot: Any) -> float:
    if not isinstance(slot, definition.AbstractNestedType):
        return 0
    return getattr(slot, "size", getattr(slot, "maximum_size", float("inf")))


def _choices(reached: str, slot: Any) -> str:
    if fields := _fields(slot):
        return f"{reached} has the fields {', '.join(fields)}"
    if _length(slot):
        return f"name an item of the list, such as {reached}[0]"
    return f"{reached} has no parts"
