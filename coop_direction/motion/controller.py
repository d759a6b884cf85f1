"""A user's controller: what it is given each tick, and how it is built.

Vectors are (x, y) in the world's frame. What is unknown or stale is None.
"""

import copy
import dataclasses
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coop_direction.motion.parameters import MotionParameters
from coop_direction.user_code import blamed, load_class


@dataclass(frozen=True, slots=True)
class NeighborView:
    """A linked robot, as its newest message tells of it. `height` is its z."""

    name: str
    position: tuple[float, float]
    scalar: float | None = None
    height: float = 0.0


@dataclass(frozen=True, slots=True)
class ControllerView:
    """`now` is the robot's own clock in seconds, from any start. `scalar` is the newest raw value.

    `connectivity_gradient` is that of `weighted_connectivity` in this robot's position, a metre.
    """

    now: float
    position: tuple[float, float]
    heading: float = 0.0
    estimate: NDArray[np.float64] | None = None
    scalar: float | None = None
    wind: tuple[float, float] | None = None
    weighted_connectivity: float | None = None
    connectivity_gradient: tuple[float, float] | None = None
    neighbors: tuple[NeighborView, ...] = ()
    height: float = 0.0


class Controller(Protocol):
    """It is built as `Class(parameters, name)`, and `parameters.control` holds its settings."""

    def steer(self, view: ControllerView) -> ArrayLike:
        """The wished velocity in m/s: x and y, and perhaps z if the robot flies."""


def controller_class(parameters: MotionParameters) -> type | None:
    """The class that `controller` names, if it names one."""
    path = parameters.controller
    return load_class("controller", path, ("steer",)) if path else None


def make_controller(parameters: MotionParameters, name: str) -> Controller | None:
    """The controller of the robot `name`, if there is one. Any fault is an `InputError`."""
    kind = controller_class(parameters)
    if kind is None:
        return None
    # Simulated robots share their parameters, and must not talk through them.
    own = dataclasses.replace(parameters, control=copy.deepcopy(parameters.control))
    path = str(parameters.controller)
    with blamed(path, f"controller: {path}(parameters, name), on robot {name},"):
        controller: Controller = kind(own, name)
    return controller
