"""Whether a swarm may be sent to a place."""

import math

from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.parameters import MotionParameters


def objection(parameters: MotionParameters, floor: FloorPlan | None, place: complex) -> str | None:
    """What is wrong with a goal, in words that follow its coordinates."""
    x, y = place.real, place.imag
    if parameters.arena:
        west, south, east, north = parameters.arena
        if not (west < x < east and south < y < north):
            return f"is outside the arena, x {west:g} to {east:g} and y {south:g} to {north:g}"
    if floor is not None and not floor.is_free(x, y):
        return "is in a wall of the map, or in its unknown space"
    for east, north, radius in parameters.discs:
        if math.hypot(x - east, y - north) < radius:
            return f"is in the obstacle at ({east:g}, {north:g})"
    return None
