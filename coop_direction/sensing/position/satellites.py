"""Makes poses of a GPS receiver's fixes and a heading. x is east of the datum, and y north."""

import math
from typing import NamedTuple

from coop_direction.errors import InputError
from coop_direction.network.pose import Point


class SatelliteFix(NamedTuple):
    """Degrees and metres. `variance` is the larger of east and north, and 0 if unknown.

    `status` is that of sensor_msgs/NavSatStatus, where -1 is no fix and -2 is unknown.
    """

    status: int
    latitude: float
    longitude: float
    altitude: float
    variance: float


class Receiver:
    def __init__(self, datum: tuple[float, ...], error: float, flies: bool) -> None:
        try:
            import pyproj
        except ImportError:
            raise InputError(
                "position_source gps needs pyproj; install python3-pyproj or the geo extra"
            ) from None
        latitude, longitude = datum
        self._project = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, ellps="WGS84")
        self._error, self._flies = error, flies

    def place(self, fix: SatelliteFix) -> Point | str:
        """The antenna's position in the world, or why the fix gives none."""
        height = fix.altitude if self._flies else 0.0
        on_earth = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360 and math.isfinite(height)
        # Some receivers send 0, 0 with a good status until they have found satellites.
        if fix.status < 0 or not on_earth or fix.latitude == fix.longitude == 0:
            return "the GPS has no fix"
        if not fix.variance >= 0:
            return "the GPS states no valid covariance"
        if fix.variance > self._error**2:
            stated = math.sqrt(fix.variance)
            return (
                f"the GPS is good to {stated:.3g} m, but position_error is {self._error:g}; "
                f"set position_error above {stated:.3g}, or use a corrected fix such as RTK"
            )
        east, north = self._project(fix.longitude, fix.latitude)
        return (east, north, height)
