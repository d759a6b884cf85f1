"""Makes a robot's wish by asking a user's controller, and holds it to its contract.

The wish goes to the guard as it is. After one exception or one unusable wish the controller is
never asked again, since its own state can no longer be trusted.
"""

import math
import numbers
from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.motion.controller import Controller, ControllerView, NeighborView
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, scaled
from coop_direction.motion.steering import Peer, Surroundings
from coop_direction.network.neighborhood import POSITION_LIFETIME
from coop_direction.network.pose import Point
from coop_direction.network.wire import MAX_MAGNITUDE
from coop_direction.user_code import blamed


class Helm:
    """`has_say` is false while an order steers. `failure` says why the robot stands for good."""

    def __init__(self, controller: Controller, parameters: MotionParameters, name: str) -> None:
        self._controller, self._path, self._name = controller, str(parameters.controller), name
        self._lengths = (2, 3) if parameters.flies else (2,)
        self._scalar_lifetime = parameters.scalar_lifetime
        self._position_lifetime = POSITION_LIFETIME + parameters.state_lifetime
        self._ticks = 0
        self.has_say = True
        self.failure: str | None = None

    def wish(self, around: Surroundings) -> Point:
        """Call it each tick. The controller is asked only when the robot could obey it."""
        self._ticks += 1
        self.has_say = around.summons is None and not around.waits
        if self.failure or not (self.has_say and around.may_move):
            return STILL
        view = self._view(around)
        subject = f"controller: {self._path}, on robot {self._name} at tick {self._ticks},"
        try:
            with blamed(self._path, subject):
                given = self._controller.steer(view)
                if (wish := self._velocity(given)) is not None:
                    return wish
                shown = " ".join(f"{given!a:.80}".split())
            count = " or ".join(map(str, self._lengths))
            self.failure = f"{subject} gave {shown}, which must be {count} finite numbers"
        except InputError as error:
            self.failure = str(error)
        return STILL

    def _view(self, around: Surroundings) -> ControllerView:
        x, y, z, yaw = around.pose
        scalar, connectivity, gradient, wind = around.cues
        # A fixed neighbour stays linked when it has no position, but nobody can steer by it.
        placed = [p for p in around.peers if p.linked and p.age <= self._position_lifetime]
        return ControllerView(
            now=around.now,
            position=(x, y),
            heading=yaw,
            estimate=None if around.estimate is None else around.estimate.copy(),
            scalar=scalar.value if scalar else None,
            wind=wind,
            weighted_connectivity=connectivity,
            connectivity_gradient=gradient,
            neighbors=tuple(map(self._neighbor, sorted(placed, key=lambda peer: peer.name))),
            height=z,
        )

    def _neighbor(self, peer: Peer) -> NeighborView:
        (x, y, z), scalar = peer.position, peer.share.scalar
        fresh = scalar is not None and scalar.age + peer.age <= self._scalar_lifetime
        return NeighborView(peer.name, (x, y), scalar.value if fresh else None, z)

    def _velocity(self, given: Any) -> Point | None:
        try:
            array = np.asarray(given, dtype=object)
            if array.ndim != 1 or len(array) not in self._lengths:
                return None
            parts = [part.item() if hasattr(part, "item") else part for part in array]
            if not all(isinstance(part, numbers.Real) for part in parts):
                return None
            x, y, z = (*map(float, parts), 0.0)[:3]
        except (ValueError, OverflowError):
            return None
        if not all(map(math.isfinite, (x, y, z))):
            return None
        # The length of a huge wish would overflow in the guard, which would lose its direction.
        return scaled((x, y, z), MAX_MAGNITUDE / max(abs(x), abs(y), abs(z), MAX_MAGNITUDE))
