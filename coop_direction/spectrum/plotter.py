"""Decides when a gossiping node shares its robot's place, and when it goes by places.

Places serve two ends. A swarm of up to `weighted_limit` always shares them, for the weighted λ₂.
And where links change faster than rows can spread, a node is `RUSHED`. Then all share places,
which are a tenth of a row's size and need no link to be discovered first, and draw the links
from those. When the rows have caught up they count again.
"""

import math
from collections.abc import Mapping

from coop_direction.spectrum.layout import Layout
from coop_direction.spectrum.moves import LIFETIME, MAX_MOVING, RUSHED, SHIELDED, Moves
from coop_direction.spectrum.places import Place, Steps
from coop_direction.spectrum.rows import Row

_BACKLOG = 0.6  # seconds that a changed row may wait to be passed on
_QUORUM = 0.9  # of the robots known, whose places must have come before links are drawn
_UNHEARD = 2.0  # seconds within the radius after which a robot should have become a neighbour
_SURVEY = 0.5
_GONE = 1.5  # seconds of silence; rows drop a link as soon


class Plotter:
    """Times are those of the agent's `PacedClock`."""

    def __init__(self, robot: int, budget: int, limit: int) -> None:
        self.moves = Moves(robot, budget)
        self.rest: Steps | None = None
        self._robot, self._limit = robot, limit
        self._place: Place | None = None
        self._is_new = False
        self._time = self._surveyed_at = 0.0
        self.draws_links = False
        self._unheard: dict[int, float] = {}

    def set_place(self, place: Place | None) -> None:
        self._place, self._is_new = place, True

    def layout(self, rows: Mapping[int, Row]) -> Layout:
        lifetime = _GONE if self.draws_links else LIFETIME
        return Layout(self._time, self.moves.live(self._time, lifetime), rows, self._robot)

    def tick(self, time: float, size: int, backlog: float, rows: Mapping[int, Row]) -> None:
        """`size` counts the robots known. The oldest changed row has waited `backlog` seconds."""
        self._time, place = time, self._place
        fits = max(size, len(self.moves.held)) <= MAX_MOVING
        rushed = fits and place is not None and self.moves.is_rushed(time)
        self.draws_links = rushed and (self.draws_links or len(self.moves.held) >= _QUORUM * size)
        if rushed and time - self._surveyed_at >= _SURVEY:
            unheard = set(self.layout(rows).near_own()) - rows[self._robot].current.keys()
            self._unheard = {robot: self._unheard.get(robot, time) for robot in unheard}
            self._surveyed_at = time
        elif not rushed and self._unheard:
            self._unheard = {}
        if not self._is_new:
            return
        self._is_new, served = False, size <= self._limit
        self.rest = place.at if place and place.resting and served else None
        if place is None:
            return
        flags = RUSHED * (fits and backlog > _BACKLOG and not place.resting)
        if any(time - since >= _UNHEARD for since in self._unheard.values()):
            flags |= SHIELDED
        # A robot that has just come to rest says so once, or its last velocity would carry it on.
        moving = not place.resting or self.moves.own_is_moving
        if rushed or flags & RUSHED or (served and moving):
            self.moves.set_own(time, place, flags)
