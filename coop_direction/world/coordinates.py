"""Positions from tables, in metres or in longitude and latitude, as metres in one frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.tables import Table
from coop_direction.world.frames import Floats

PLACES = (("x", "y"), ("lon", "lat"))
MAX_COORDINATE = 1e8


Datum = tuple[float, float]
"""The latitude and longitude of the world's origin."""


def read_positions(
    tables: Sequence[Table],
    *,
    missing: bool = False,
    flat: bool = False,
    datum: Datum | None = None,
) -> tuple[Floats, Datum | None]:
    """The rows of all tables, (n, 3), and the datum of degrees: the one given, or their middle.

    With `missing`, a row that lacks any coordinate is NaN. With `flat`, heights are not read.
    """
    geographic = ["lon" in table for table in tables]
    if any(geographic) and not all(geographic):
        degrees, metres = tables[geographic.index(True)], tables[geographic.index(False)]
        raise InputError(f"{metres.path} is in metres, but {degrees.path} is in degrees")
    positions = np.concatenate([_coordinates(table, missing, flat) for table in tables])
    if geographic[0] and missing:  # Receivers log 0, 0 while they have no fix.
        positions[~positions[:, :2].any(axis=1)] = np.nan
    known = ~np.isnan(positions).any(axis=1)
    positions[~known] = np.nan
    if not (geographic[0] and known.any()):
        return positions, None
    # Values that occur, since an average of longitudes fails across the 180th meridian.
    lon, lat = np.sort(positions[known, :2], axis=0)[known.sum() // 2].tolist()
    datum = datum or (lat, lon)
    positions[known, :2] = np.column_stack(
        _projection(datum, tables[0].path)(*positions[known, :2].T)
    )
    return positions, datum


def in_degrees(places: Floats, datum: Datum) -> Floats:
    """(n, 2) metres east and north of the datum, as longitudes and latitudes."""
    return np.column_stack(_projection(datum, "the datum")(*places.T, inverse=True))


def _coordinates(table: Table, missing: bool, flat: bool) -> Floats:
    positions = np.zeros((len(table), 3))
    for axis, name in enumerate((*PLACES["lon" in table], "z")):
        if name in table and not (flat and name == "z"):
            positions[:, axis] = table.numbers(name, missing=missing)
            limit = {"lon": 360.0, "lat": 90.0}.get(name, MAX_COORDINATE)
            if (beyond := np.abs(positions[:, axis]) > limit).any():
                raise table.refusal(int(beyond.argmax()), name, f"is beyond ±{limit:g}")
    return positions


def _projection(datum: Datum, path: str) -> Any:
    """From degrees to metres east and north of the datum."""
    try:
        import pyproj
    except ImportError:
        raise InputError(
            f"{path}: longitude and latitude need pyproj; install python3-pyproj or the geo extra"
        ) from None
    return pyproj.Proj(proj="aeqd", lat_0=datum[0], lon_0=datum[1], ellps="WGS84")
