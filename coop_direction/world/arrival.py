"""How near a swarm is to the source, and when it first got there."""

import math

from coop_direction.world.frames import Floats

_SHARE_OF_THE_WAY = 0.1


def default_distance(at_the_start: float, safety_distance: float) -> float:
    return max(_SHARE_OF_THE_WAY * at_the_start, 2 * safety_distance)


class Arrival:
    """Lengths are in metres. `distance` is how near counts as there, and `time` is in seconds.

    Each is None while it does not exist: with no source, no living sensor, or no arrival yet.
    """

    def __init__(self, distance: float | None, safety_distance: float) -> None:
        self.distance = distance
        self.source_distance: float | None = None
        self.time: float | None = None
        self._safety_distance = safety_distance

    @property
    def arrived(self) -> bool | None:
        if self.distance is None:
            return None
        return self.source_distance is not None and self.source_distance <= self.distance

    def note(self, time: float, sensors: Floats, source: Floats | None) -> None:
        """`sensors` holds the positions of the living sensing robots."""
        if source is None or not len(sensors):
            self.source_distance = None
            return
        self.source_distance = math.dist(sensors[:, :2].mean(axis=0), source[:2])
        if self.distance is None:
            self.distance = default_distance(self.source_distance, self._safety_distance)
        if self.time is None and self.arrived:
            self.time = time
