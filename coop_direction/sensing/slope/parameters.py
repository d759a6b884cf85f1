"""Parameters of the gradient node."""

from dataclasses import dataclass

from coop_direction.errors import InputError
from coop_direction.network.parameters import RadioParameters
from coop_direction.sensing.scalar_types import SCALAR_TYPES, parse_scalar_type
from coop_direction.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ScalarParameters(Settings):
    """Shared by the gradient node and the robot, which reads `scalar` for a user's controller."""

    scalar_type: str = setting(
        "float64",
        "The message type of `scalar`: a short name such as Temperature or GasSensor, or "
        "PACKAGE/TYPE.FIELD.",
        keywords=tuple(SCALAR_TYPES),
    )
    resistance: bool = setting(False, "The scalar is a resistance R that falls in gas: use -ln R.")

    def check(self) -> None:
        super().check()
        parse_scalar_type(self.scalar_type)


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
    wind_mount: tuple[float, ...] = setting(
        (),
        "The anemometer on the body: x, y, yaw and an optional roll. By the wind's frame if empty.",
        lengths=(0, 3, 4),
        low=-100,
        high=100,
    )
    world_frame: str = setting("world", "The frame that the swarm shares.")
    base_frame: str = setting("base_link", "The body's frame, where odometry does not name it.")

    def check(self) -> None:
        super().check()
        if self.resistance and self.logarithm:
            raise InputError("resistance takes the logarithm already, so leave logarithm off")
