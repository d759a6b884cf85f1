"""Decides when a gossiping node shares its robot's place, and when it goes by places.

Places serve two ends. A swarm of up to `weighted_limit` always shares them, for the weighted λ₂.
And where links change faster than rows can spread, a node is `RUSHED`. Then all share places,
which are a tenth of a row's size and need no link to be discovered first. Where walls stop the
radio, places would show links that are not there, so each node checks them against its own links.
If none is `SHIELDED`, all draw the links from places until the rows have caught up.
"""

import math
from collections.abc import Mapping

from coop_direction.spectrum.layout import Layout
from coop_direction.spectrum.moves import MAX_MOVING, RUSHED, SHIELDED, Moves
from coop_direction.spectrum.places import Place, Steps
from coop_direction.spectrum.rows import Row

_BACKLOG = 0.6  # seconds that a changed row may wait to be passed on
_UNHEARD = 1.2  # seconds within the radius after which a robot should have become a neighbour
_SURELY = 0.85  # radii; any further, a robot may seem to be within the radius and not be
_SURVEY = 0.25  # seconds between looks for robots that are near but unheard
_PROBATION = 2.5  # seconds for all to send places, find any that they do not hear, and say so
_CALM = 1.5  # seconds in which none has said so


class Plotter:
    """Times are those of the agent's `PacedClock`."""

    def __init__(self, robot: int, budget: int, limit: int) -> None:
        self.moves = Moves(robot, budget)
        self.rest: Steps | None = None
        self._robot, self._limit = robot, limit
        self._place: Place | None = None
        self._is_new = False
        self._time = self._surveyed_at = 0.0
        self._rushed_since = math.inf
        self.draws_links = False
        self._unheard: dict[int, float] = {}

    @property
    def rushed(self) -> bool:
        return self._rushed_since < math.inf

    def set_place(self, place: Place | None) -> None:
        self._place, self._is_new = place, True

    def layout(self, rows: Mapping[int, Row]) -> Layout:
        """While links are drawn, every robot sends places, so one that does not has gone."""
        moves = self.moves.live(self._time)
        return Layout(self._time, moves, {} if self.draws_links else rows, self._robot)

    def tick(self, time: float, size: int, backlog: float, rows: Mapping[int, Row]) -> None:
        """`size` counts the robots known. The oldest changed row has waited `backlog` seconds."""
        self._time, place = time, self._place
        moves = self.moves
        may_rush = max(size, len(moves.held)) <= MAX_MOVING and not moves.is_shielded(time)
        rushed = may_rush and place is not None and moves.is_rushed(time)
        self._rushed_since = min(self._rushed_since, time) if rushed else math.inf
        checked = time - self._rushed_since >= _PROBATION and time - moves.doubted_at > _CALM
        self.draws_links = rushed and (self.draws_links or checked)
        if not self._is_new:
            return
        self._is_new, served = False, size <= self._limit
        self.rest = place.at if place and place.resting and served else None
        if place is None:
            return
        flags = RUSHED * (may_rush and backlog > _BACKLOG and not place.resting)
        flags |= SHIELDED * self._is_shielded(rushed, rows)
        # A robot that has just come to rest says so once, or its last velocity would carry it on.
        moving = not place.resting or moves.own_is_moving
        if rushed or flags or (served and moving):
            moves.set_own(time, place, flags)

    def _is_shielded(self, rushed: bool, rows: Mapping[int, Row]) -> bool:
        time = self._time
        if not rushed:
            self._unheard.clear()
        elif time - self._surveyed_at >= _SURVEY:
            unheard = self.layout(rows).within(_SURELY) - rows[self._robot].current.keys()
            self._unheard = {robot: self._unheard.get(robot, time) for robot in unheard}
            self._surveyed_at = time
        return any(self._surveyed_at - since >= _UNHEARD for since in self._unheard.values())
