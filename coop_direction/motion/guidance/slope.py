"""The estimate as a way uphill, and whether its sensors agree enough for it to be followed.

Sensors differ because they are biased or faulty, but also because they stand on different sides
of a peak or a ridge. Only motion tells these apart: a bias is the same everywhere.
"""

import math
from typing import NamedTuple

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, scaled
from coop_direction.motion.safety.guard import View
from coop_direction.motion.steering import Surroundings
from coop_direction.network.pose import Point

BEYOND_DOUBT = 6.0
"""Deviations that neither noise nor a poor estimate of the noise accounts for."""

_DISPUTED_RADII = 4  # that a robot follows an unchanging slope on which its sensors differ


class Slope(NamedTuple):
    """`noise` and `error` are the deviations that `Surroundings` describes.

    A rule of one's own that keeps no error bars gives the estimate's own length as its error.
    Those deviations are not `known`, and its estimate is followed as it is.
    """

    vector: Point
    size: float
    noise: float
    error: float
    known: bool = True


def uphill(around: Surroundings, parameters: MotionParameters) -> Slope | None:
    if around.estimate is None:
        return None
    x, y, z = [*around.estimate.tolist(), 0.0, 0.0][:3]
    vector = (x, y, z if parameters.flies else 0.0)
    if parameters.descend:
        vector = scaled(vector, -1.0)
    error, size = math.sqrt(around.variance or 0.0), math.hypot(*vector)
    if around.noise is None and size and math.isclose(error, math.hypot(x, y, z)):
        return Slope(vector, size, 0.0, 0.0, known=False)
    return Slope(vector, size, error if around.noise is None else math.sqrt(around.noise), error)


class Agreement:
    """`too_far` is true when a slope that may be mere bias has been followed long enough.

    `cancelled` is how long, in seconds, the sensors contradicted each other just as the slope
    fell away. Their sum then looks like a peak, until they agree on a slope again.
    `spread` is the largest error of a clear slope since they last agreed.
    """

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._agreed_on = 0.0  # the steepest slope on which the sensors agreed closely
        self._since_agreed = self._unchanged = 0.0  # metres
        self._changed_to = STILL
        self.cancelled = self.spread = 0.0

    @property
    def too_far(self) -> bool:
        return self._unchanged > _DISPUTED_RADII * self._radius

    def note(self, slope: Slope, disputed: bool, fading: bool, clear: bool, view: View) -> None:
        step = math.hypot(*view.velocity) * view.elapsed
        agreed = slope.size > 2 * slope.error
        if slope.size > BEYOND_DOUBT * slope.error:
            self._agreed_on = max(self._agreed_on, slope.size)
        self._since_agreed = 0.0 if agreed else self._since_agreed + step
        if disputed and fading and self._since_agreed < self._radius / 2:
            self.cancelled += view.elapsed
        elif agreed:
            self.cancelled = 0.0
        self.spread = 0.0 if agreed else max(self.spread, clear * slope.error)
        # Sensors that once agreed closely have biases that are a small share of that slope.
        unbiased = not disputed and 0 < self._agreed_on < BEYOND_DOUBT * slope.size
        change = math.dist(slope.vector, self._changed_to)
        if agreed or unbiased or change > max(BEYOND_DOUBT * slope.noise, slope.size / 4):
            self._unchanged, self._changed_to = 0.0, slope.vector
        if clear or disputed:  # With neither, the robot moves for another reason, such as a probe.
            self._unchanged += step
