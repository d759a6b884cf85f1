"""Keeps the newest of the values that only a user's controller steers by, until they are stale."""

import math
from collections import Counter
from collections.abc import Sequence

from coop_direction.motion.share import Scalar
from coop_direction.motion.steering import Cues
from coop_direction.network.wire import MAX_MAGNITUDE
from coop_direction.robot.parameters import RobotParameters

_SPECTRUM_LIFETIME = 1.0  # seconds; any older, it describes a swarm that has since moved


class CueKeeper:
    """Bad numbers are counted in `dropped`."""

    def __init__(self, parameters: RobotParameters, dropped: Counter[str]) -> None:
        self._dropped = dropped
        self._scalar_lifetime = parameters.scalar_lifetime
        self._spectrum_lifetime = max(_SPECTRUM_LIFETIME, 2.5 / parameters.rate)
        self._scalar = self._connectivity = 0.0
        self._gradient = (0.0, 0.0)
        self._scalar_at = self._connectivity_at = self._gradient_at = -math.inf

    def sense_scalar(self, now: float, value: float) -> None:
        if abs(value) <= MAX_MAGNITUDE:
            self._scalar, self._scalar_at = value, now
        else:
            self._dropped["bad_scalar"] += 1

    def hear_connectivity(self, now: float, value: float) -> None:
        if 0 <= value <= MAX_MAGNITUDE:
            self._connectivity, self._connectivity_at = value, now
        else:
            self._dropped["bad_spectrum"] += 1

    def hear_gradient(self, now: float, gradient: Sequence[float]) -> None:
        if all(abs(part) <= MAX_MAGNITUDE for part in gradient):
            self._gradient, self._gradient_at = (gradient[0], gradient[1]), now
        else:
            self._dropped["bad_spectrum"] += 1

    def fresh(self, now: float, wind: complex | None = None) -> Cues:
        age, since = max(now - self._scalar_at, 0.0), now - self._spectrum_lifetime
        return Cues(
            Scalar(self._scalar, age) if age <= self._scalar_lifetime else None,
            self._connectivity if self._connectivity_at >= since else None,
            self._gradient if self._gradient_at >= since else None,
            None if wind is None else (wind.real, wind.imag),
        )
