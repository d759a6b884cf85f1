"""Parameters of the gradient node."""

from dataclasses import dataclass

from coop_direction.network.parameters import RadioParameters
from coop_direction.settings import Settings, setting

SCALAR_TYPES = {
    "float64": ("std_msgs", "Float64", "data"),
    "float32": ("std_msgs", "Float32", "data"),
    "temperature": ("sensor_msgs", "Temperature", "temperature"),
    "illuminance": ("sensor_msgs", "Illuminance", "illuminance"),
    "relativehumidity": ("sensor_msgs", "RelativeHumidity", "relative_humidity"),
    "fluidpressure": ("sensor_msgs", "FluidPressure", "fluid_pressure"),
}
"""Package, message and field of each type that the `scalar` topic may have."""


@dataclass(frozen=True, kw_only=True)
class ScalarParameters(Settings):
    """Shared by the gradient node and the robot, which reads `scalar` for a user's controller."""

    scalar_type: str = setting(
        "float64", "The message type of `scalar`.", choices=tuple(SCALAR_TYPES)
    )


@dataclass(frozen=True, kw_only=True)
class SlopeParameters(ScalarParameters, RadioParameters):
    calibrated: bool = setting(
        False, "All robots' scalar sensors agree. Otherwise their offsets are learned by moving."
    )
    baseline: float = setting(
        0.1,
        "The least distance over which a slope is measured, m. A lone robot circles five wide.",
        low=1e-3,
        high=1e4,
    )
    window: float = setting(
        30.0, "A scalar or position is awaited for this long, s.", above=0, high=3600
    )
    mount: tuple[float, ...] = setting(
        (0.0, 0.0),
        "The sensor's place on the body: forward, left, m.",
        lengths=(2,),
        low=-100,
        high=100,
    )
    delay: float = setting(
        0.0, "The time that the sensor takes to show 63% of a change, s.", low=0, high=600
    )
    logarithm: bool = setting(False, "Use the scalar's logarithm, for values that span decades.")
    gas: bool = setting(False, "The scalar is a gas that comes in wisps: survey its rises.")
    base_frame: str = setting("base_link", "The body's frame, where odometry does not name it.")
