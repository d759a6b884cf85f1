"""Which number of which message a `scalar_type` means, and how that is read.

The messages may be rclpy's or a bag library's. No package of theirs is imported here.
"""

import math
import numbers
import re
from typing import Any, NamedTuple

from coop_direction.errors import InputError

SCALAR_TYPES = {
    "float64": ("std_msgs", "Float64", "data"),
    "float32": ("std_msgs", "Float32", "data"),
    "temperature": ("sensor_msgs", "Temperature", "temperature"),
    "illuminance": ("sensor_msgs", "Illuminance", "illuminance"),
    "relativehumidity": ("sensor_msgs", "RelativeHumidity", "relative_humidity"),
    "fluidpressure": ("sensor_msgs", "FluidPressure", "fluid_pressure"),
    "gassensor": ("olfaction_msgs", "GasSensor", "raw"),
}
"""Package, message and field of each type that has a short name."""

_STEP = r"[A-Za-z]\w*(?:\[\d{1,6}\])?"
_FULL = re.compile(rf"(\w+)/(?:msg/)?(\w+)(?:[.:]({_STEP}(?:\.{_STEP})*))?", re.ASCII)
_OHM, _NOT_VALID = 5, 255  # of olfaction_msgs/GasSensor's `raw_units`


class ScalarType(NamedTuple):
    """`field` is a path, such as `sensors[2].raw`."""

    package: str
    message: str
    field: str

    def __str__(self) -> str:
        return f"{self.package}/{self.message}.{self.field}"

    @property
    def steps(self) -> list[str]:
        """The names and indices on the way to the number."""
        return re.findall(r"\w+", self.field)

    def read(self, message: Any, resistance: bool = False) -> float:
        """NaN if the message holds no usable number there.

        A resistance R is given as -ln R. That rises with gas, and a sensor's own R in clean air,
        which varies tenfold between specimens, becomes a mere offset.
        """
        try:
            value, units = self._find(message)
        except (AttributeError, IndexError, TypeError):
            return math.nan
        if not isinstance(value, numbers.Real) or units == _NOT_VALID:
            return math.nan
        number = float(value)
        if resistance or units == _OHM:
            return -math.log(number) if 0 < number < math.inf else math.nan
        return number

    def _find(self, message: Any) -> tuple[Any, int | None]:
        holder = value = message
        steps = self.steps
        for step in steps:
            holder, value = value, value[int(step)] if step.isdecimal() else getattr(value, step)
        return value, getattr(holder, "raw_units", None) if steps[-1] == "raw" else None


def parse_scalar_type(text: str) -> ScalarType:
    """A short name, or PACKAGE/TYPE.FIELD. A field that is left out is the usual one, or `data`."""
    if text.lower() in SCALAR_TYPES:
        return ScalarType(*SCALAR_TYPES[text.lower()])
    if not (full := _FULL.fullmatch(text)):
        names = ", ".join(kind for _, kind, _ in SCALAR_TYPES.values())
        raise InputError(
            f"scalar_type must be one of {names}, or a type and its field such as "
            f"sensor_msgs/Range.range, not {text!r:.80}"
        )
    package, message, field = full.groups()
    usual = {each[:2]: each[2] for each in SCALAR_TYPES.values()}
    return ScalarType(package, message, field or usual.get((package, message), "data"))
