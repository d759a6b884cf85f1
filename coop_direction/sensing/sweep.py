"""One scan in the world frame, and what it does and does not show of a place.

Places are x + iy. A beam with no return shows free space, except where a return would be too near
to measure: most drivers report that just as they report nothing in range.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

Places = NDArray[np.complex128]

NOWHERE: Places = np.empty(0, complex)

RANGE_ERROR = 0.03
"""Of a cheap lidar, m. It takes the place of `position_error`, which does not enter a range."""

_BEARING_ERROR = math.radians(30)  # of a place so near that the pose's error turns it far


class Sweep(NamedTuple):
    """`points` are this scan's returns, and `ranges` are infinite for a beam without one.
    No point is nearer to the `origin` than `nearest`.

    `remembered` are earlier returns that this scan is blind to. They are placed by the robot's
    poses, so they may be off by `error`. `bodies` are the centres of the narrow things that may be
    robots, whose own centres are then within `overhang`. Without a known mount a sweep is not
    `oriented`: its points then ring the robot, a little short of the nearest return.
    """

    points: Places
    origin: complex
    first_angle: float
    angle_increment: float
    ranges: NDArray[np.floating]
    range_min: float
    range_max: float
    error: float
    overhang: float
    nearest: float
    oriented: bool = True
    bodies: Places = NOWHERE
    remembered: Places = NOWHERE

    @property
    def all_round(self) -> bool:
        return abs(self.angle_increment) * (len(self.ranges) + 2) > math.tau

    @property
    def blind_radius(self) -> float:
        """A place that seems to be within this many metres may be too near to measure."""
        return self.range_min + RANGE_ERROR + self.error

    def blind_to(self, places: Places) -> NDArray[np.bool_]:
        """Whether each place is outside the field of view, or may be in the blind ring."""
        return self._blind(*self._look_at(places))

    def passes(self, places: Places, by: float) -> NDArray[np.bool_]:
        """Whether three beams in a row show free space to over `by` metres behind each place."""
        distances, beams, nearest = self._look_at(places)
        beyond = np.minimum(nearest, self.range_max) > distances + by
        return beyond & ~self._blind(distances, beams, nearest)

    def _look_at(self, places: Places) -> tuple[NDArray, NDArray[np.intp], NDArray]:
        """Each place's distance, its beam, and the least range of that beam and the two beside."""
        offsets, count = places - self.origin, len(self.ranges)
        step = self.angle_increment or math.tau
        angles = np.angle(offsets * cmath.rect(1.0, -self.first_angle))
        beams = ((angles / step + 0.5) % (math.tau / abs(step))).astype(np.intp)
        beams = np.minimum(beams, count - self.all_round)
        three = self.ranges.take(beams + np.array([[-1], [0], [1]]), mode="wrap")
        return np.abs(offsets), beams, three.min(axis=0)

    def _blind(self, distances: NDArray, beams: NDArray[np.intp], nearest: NDArray) -> NDArray:
        near = distances < self.blind_radius
        blind = beams == len(self.ranges)
        if near.any():
            blind |= near & self._unmeasured(nearest)
            # Whatever stood in the ring would cast a shadow of beams that measure nothing.
            width = 2 * round(_BEARING_ERROR / max(abs(self.angle_increment), 1e-4)) + 1
            shadow = maximum_filter1d(self._unmeasured(self.ranges), width, mode="wrap")
            blind |= (distances < self.range_min) & shadow.take(beams, mode="clip")
        return blind

    def _unmeasured(self, ranges: NDArray) -> NDArray[np.bool_]:
        return (ranges == math.inf) | (ranges <= self.range_min)
