"""Leads a swarm round walls and through doors, all by the same way.

1. The swarm shares a waypoint, a little ahead of it. Each robot tells its neighbours the newest
   waypoint that it knows, and the length of its own way there.
2. The robot with the shortest way is the front, and moves the waypoint on. Nobody is elected, and
   if the waypoint goes stale the nearest robot moves it, however far away that is.
3. If the swarm has a goal, the waypoint lies on the way there. Otherwise the front looks along its
   wish. If that is clear the waypoint lies straight ahead. If not, it lies on the way to the place
   that gains most along the wish, less a toll on the way's length.
4. If nothing near gains anything for a while, the front picks a goal behind the wall. Each further
   try at one place waits longer, since the source may be on this side.
5. A goal is kept until it is near, or the wish points away from it. Seeing more only makes a way
   longer, so a front whose way is much too short leaves the choice to the last one.
6. A robot with a clear line to a waypoint that lies straight ahead keeps its own wish. Any other
   takes its cheapest way to the waypoint, as fast as it wished to go.
7. While anyone is on a detour, and for a while after, all keep the rules of `file`.
8. A robot that has a lane, or is near its own place, takes its own cheapest way there.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.guidance.atlas import Atlas
from coop_direction.motion.guidance.chart import SIDES, Chart
from coop_direction.motion.guidance.file import File
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.guard import View
from coop_direction.motion.safety.walls import BODY, MAPPED, SEEN
from coop_direction.motion.share import SERIALS, Course, MotionShare
from coop_direction.motion.steering import Goal, Peer, Surroundings
from coop_direction.network.pose import Point
from coop_direction.sensing.sweep import Places

_LEAD = 12  # pitches by which the waypoint is ahead of the front
_LEAST_LEAD = 0.4  # share of that
_PURSUIT = 3  # nodes ahead on its way for which a robot heads
_TOLL = 0.2  # metres of gain that a metre of way must bring
_FAR_TOLL = 0.01
_PATIENCE = 4.0  # seconds at full speed without gain, before a long way round is taken
_REGROUPING = 30  # periods after the last wall, for which a file closes up again
_STALE = 4  # periods
_STEADYING = 2.0  # seconds over which the front averages its wish


class Route:
    """`course` is for the neighbours. It is None until the robot knows of walls and has a wish."""

    def __init__(
        self,
        parameters: MotionParameters,
        name: str,
        floor: FloorPlan | None,
        standing: MotionShare,
    ) -> None:
        self._limits, self._floor = parameters, floor
        self._chart, self._atlas = Chart(parameters, floor), Atlas(parameters, floor)
        self._reached = complex(math.inf)  # the last goal that the robot came near
        self._lead = _LEAD * self._chart.pitch
        self._period = min(1.0, self._lead / (4 * parameters.max_speed))
        self._file = File(parameters, name, standing, self._chart.pitch)
        self._known: Course | None = None
        self._chosen: Course | None = None  # the last that this robot made
        self._declined: Course | None = None
        self._known_at = self._planned_at = self._noted_at = self._met_wall_at = -math.inf
        self._way: list[complex] = []
        self._rests: list[float] = []  # the length of the way from each of its nodes on
        self._heading = 0j
        self._frustration = 0.0
        self._last_goal, self._attempts = complex(math.inf), 0
        self.course: Course | None = None

    @property
    def detouring(self) -> bool:
        return self.course is not None and self.course.detouring

    @property
    def seen(self) -> Places:
        return self._chart.seen

    def is_clear(self, start: complex, end: complex) -> bool:
        return self._chart.is_clear(start, end)

    def leave(self) -> None:
        self.course, self._planned_at = None, -math.inf

    def obstacle(self, own: Point, wish: Point) -> str | None:
        """What the chart shows in the way of a wish."""
        here, wanted = complex(own[0], own[1]), complex(wish[0], wish[1])
        return self._chart.in_the_way(here, here + self._lead * wanted / (abs(wanted) or 1))

    def blockage(self, own: Point, wish: Point) -> str | None:
        """What the map does not show, and stands on the map's way to behind the wall."""
        if self._floor is None:
            return None
        wanted, bare = complex(wish[0], wish[1]), Chart(self._limits, self._floor)
        way = self._behind_the_wall(complex(own[0], own[1]), wanted / (abs(wanted) or 1), bare)
        names = [self._chart.in_the_way(*leg) for leg in itertools.pairwise(way[::2])]
        # A dead robot is also something that the lidar sees, but has a better name.
        found = [name for name in names if name not in (None, MAPPED)]
        return min(found, key=lambda name: name in (SEEN, BODY), default=None)

    def look(self, around: Surroundings, view: View) -> None:
        if around.now - self._noted_at > self._period:
            self._noted_at = around.now
            self._chart.note_robots(view.peers, view.resting)
            if around.sweep and around.sweep.oriented:
                self._chart.note(around.sweep, view.peers)

    def steer(
        self, wish: Point, around: Surroundings, view: View, goal: Goal | None = None
    ) -> Point:
        sees, wanted = around.sweep and around.sweep.oriented, complex(wish[0], wish[1])
        if not wanted or not (sees or self._floor or (goal and self._limits.obstacles)):
            self.leave()
            return wish
        now, own, peers = around.now, complex(*around.pose[:2]), view.peers
        self.look(around, view)
        self._heading += (wanted - self._heading) * min(view.elapsed / _STEADYING, 1.0)
        if goal and self._goes_alone(own, goal):
            velocity = self._own_way(now, own, wanted, goal.own)
            return (velocity.real, velocity.imag, wish[2])
        others = [peer for peer in peers if peer.share.course]
        renewed = self._hear(now, others)
        if self._known is None:
            self._known = Course(0, own, own)
        if self._is_front(now, others):
            if goal:
                moved = self._move_toward(now, own, goal.shared, others)
            else:
                moved = self._move_on(now, own, abs(wanted), others)
            if moved:
                self._known, self._known_at, self._chosen, renewed = moved, now, moved, True
        if self._known.onward > self._lead and self._known.goal != self._last_goal:
            again = abs(self._known.goal - self._last_goal) < self._lead
            self._last_goal, self._attempts = self._known.goal, min(self._attempts * again + 1, 5)
        if now - self._planned_at > self._period * (0.25 if renewed else 1.5):
            self._planned_at = now
            self._plan(own, wanted, self._known)
        velocity, left = self._pursue(own, wanted, self._known.waypoint)
        self.course = self._known._replace(left=left, detouring=bool(self._way))
        if self._way or any(peer.share.course.detouring for peer in others):
            self._met_wall_at = now
        if now - self._met_wall_at < _REGROUPING * self._period:
            rounding = len(self._way) > 1
            velocity = self._file.join(around.pose[:3], velocity, self.course, rounding, peers)
        return (velocity.real, velocity.imag, wish[2])

    def _goes_alone(self, own: complex, goal: Goal) -> bool:
        reach = abs(goal.own - goal.shared) + self._limits.radius / 2
        if goal.shared != self._reached and not goal.alone:
            ends = ((goal.own, self._limits.radius), (goal.shared, reach))
            if not any(abs(end - own) < near and self.is_clear(own, end) for end, near in ends):
                return False
            self._reached = goal.shared
        if self.course:
            self.leave()
        return True

    def _own_way(self, now: float, own: complex, wanted: complex, end: complex) -> complex:
        if now - self._planned_at > self._period:
            self._planned_at, self._way = now, []
            if not self.is_clear(own, end):
                self._way = self._way_to(own, end, self._lead / 2, SIDES[:2])
            self._rests = _lengths_left([*self._way, end])
        return self._pursue(own, wanted, end)[0]

    def _hear(self, now: float, others: Sequence[Peer]) -> bool:
        """Whether a neighbour has a newer waypoint."""
        before = self._known
        for peer in others:
            if self._known is None or _is_newer(peer.share.course, self._known):
                self._known, self._known_at = peer.share.course, now
        return self._known is not before

    def _is_front(self, now: float, others: Sequence[Peer]) -> bool:
        age = (now - self._known_at) / self._period
        if age > 2 * _STALE or (age > 1.5 and self._known is self._chosen):
            return True
        if age < 1 or self.course is None or self._known is self._declined:
            return False
        left = self.course.left
        nearest = all(left <= peer.share.course.left for peer in others)
        return nearest and (left < 2 * self._lead or age > _STALE)

    def _move_toward(
        self, now: float, own: complex, goal: complex, others: Sequence[Peer]
    ) -> Course | None:
        """The front's next waypoint on the way to a goal, unless another knows more of that way."""
        known, distance = self._known, abs(goal - own)
        assert known is not None
        serial = (known.serial + 1) % SERIALS
        end = self._atlas.on_the_way(own, goal, SIDES[1] * self._chart.pitch / 3)
        ahead = own + (goal - own) * min(abs(end - own) / (distance or 1.0), 1.0)
        if abs(ahead - end) < self._lead and self.is_clear(own, ahead):
            aim = own + (goal - own) * min(self._lead / (distance or 1.0), 1.0)
            return Course(serial, aim, goal, straight=True)
        if not (way := self._way_to(own, end, self._lead / 2, SIDES)):
            return None
        if known.goal == goal == end and self._declines(now, way):
            return None
        return self._onward(serial, way, goal, others)

    def _declines(self, now: float, way: list[complex]) -> bool:
        """Seeing more only makes a way longer, so a much shorter one has missed a wall."""
        known = self._known
        assert known is not None
        fresh = now - self._known_at <= 2 * _STALE * self._period and known is not self._chosen
        if fresh and _lengths_left(way)[0] < known.onward - self._lead:
            self._declined = known
        return self._declined is known and fresh

    def _onward(
        self, serial: int, way: list[complex], goal: complex, others: Sequence[Peer]
    ) -> Course:
        left = self.course.left if self.course else 0.0
        behind = max([0.0, *(left - peer.share.course.left for peer in others)])
        return self._along(serial, way, self._lead + behind)._replace(goal=goal)

    def _move_on(
        self, now: float, own: complex, speed: float, others: Sequence[Peer]
    ) -> Course | None:
        """The front's choice of the next waypoint, unless it leaves that to one who knows more."""
        known, eagerness = self._known, speed / self._limits.max_speed
        assert known is not None
        serial = (known.serial + 1) % SERIALS
        heading = self._heading / abs(self._heading) if self._heading else 1 + 0j
        kept = known.onward and _dot(known.goal - own, heading) > 0
        if kept and (way := self._way_to(own, known.goal, self._lead / 2, SIDES)):
            if self._declines(now, way):
                return None
            if abs(way[-1] - known.goal) <= self._lead / 2 and _lengths_left(way)[0] > self._lead:
                return self._onward(serial, way, known.goal, others)
        # The estimate tells only that the source is beyond the middle of the swarm. It may well be
        # on this side of a wall that the front has come to, the more so if the wish is slow.
        offsets = sum(own - complex(*peer.position[:2]) for peer in others)
        advance = max(_dot(offsets / (len(others) + 1), heading), 0.0)
        lead = max(self._lead * eagerness - advance, _LEAST_LEAD * self._lead)
        aim = own + lead * heading
        # A robot that is hemmed in has no way, and leaves it to the guard what its wish can do.
        if self._chart.is_clear(own, aim) or not (way := self._best_gain(own, heading, lead)):
            self._frustration = 0.0
            return Course(serial, aim, aim, straight=True)
        gaining = _dot(way[-1] - own, heading) > self._lead / 6
        waited = self._period * lead / self._lead
        self._frustration = 0.0 if gaining else self._frustration + waited
        tried = abs(aim - self._last_goal) < 2 * self._lead
        if self._frustration > _PATIENCE * 3 ** (self._attempts * tried):
            self._frustration = 0.0
            way = self._behind_the_wall(own, heading, self._chart) or way
        course = self._along(serial, way, self._lead)
        strays = _dot(course.waypoint - own, heading) < abs(course.waypoint - own) / 2
        return course if strays or not gaining else course._replace(onward=0.0)

    def _along(self, serial: int, way: list[complex], distance: float) -> Course:
        lengths = _lengths_left(way)
        index = sum(lengths[0] - length <= distance for length in lengths) - 1
        return Course(serial, way[index], way[-1], lengths[index])

    def _best_gain(self, own: complex, heading: complex, lead: float) -> list[complex]:
        for ways in self._chart.searches(own, SIDES[:1]):
            offsets = (ways.places - own) / heading
            sideways = _FAR_TOLL * np.abs(offsets.imag)
            return ways.to_best(_TOLL * ways.costs + sideways - np.minimum(offsets.real, lead))
        return []

    def _behind_the_wall(self, own: complex, heading: complex, chart: Chart) -> list[complex]:
        aim, way = own + self._lead * heading, []
        for ways in chart.searches(own):
            beyond = ((ways.places - own) / heading).real > self._lead / 2
            if beyond.any():
                misses = np.abs(ways.places - aim) + _FAR_TOLL * ways.costs
                way = ways.to_best(np.where(beyond, misses, math.inf))
                if abs(way[-1] - aim) < self._lead / 2:
                    break
        return way

    def _way_to(
        self, own: complex, end: complex, tolerance: float, sides: Sequence[int]
    ) -> list[complex]:
        """The way there, or as near as the largest lattice allows. Empty if hemmed in."""
        way: list[complex] = []
        for ways in self._chart.searches(own, sides):
            misses = np.abs(ways.places - end)
            way = ways.to_best(misses + _FAR_TOLL * ways.costs)
            if abs(way[-1] - end) <= tolerance:
                break
        return way

    def _plan(self, own: complex, wanted: complex, course: Course) -> None:
        chart, waypoint = self._chart, course.waypoint
        beyond_reach = abs(waypoint - own) > SIDES[1] * chart.pitch / 2
        self._way = []
        if beyond_reach:  # In a swarm that wide, the waypoint says nothing of this robot's walls.
            if not chart.is_clear(own, own + self._lead * wanted / abs(wanted)):
                self._way = self._best_gain(own, wanted / abs(wanted), self._lead)
        elif not chart.is_clear(own, waypoint):
            self._way = self._way_to(own, waypoint, 2 * chart.pitch, SIDES[:2])
        elif not course.straight or not chart.is_clear(
            own, own + self._lead / 2 * wanted / abs(wanted)
        ):
            self._way = [waypoint]
        self._rests = _lengths_left([*self._way, waypoint])

    def _pursue(self, own: complex, wanted: complex, waypoint: complex) -> tuple[complex, float]:
        """The velocity along the way, and the length that is left."""
        way, pursuit = self._way, _PURSUIT * self._chart.pitch
        if not way:
            return wanted, abs(waypoint - own)
        while len(way) > 1 and abs(way[0] - own) < pursuit:
            del way[0], self._rests[0]
        step = way[0] - own
        return abs(wanted) * step / max(abs(step), pursuit), abs(step) + self._rests[0]


def _lengths_left(way: list[complex]) -> list[float]:
    """From each node to the last."""
    steps = [abs(a - b) for a, b in itertools.pairwise(reversed(way))]
    return list(itertools.accumulate(steps, initial=0.0))[::-1]


def _is_newer(one: Course, other: Course) -> bool:
    """Serials wrap round. Two fronts that move at once are told apart by their waypoints."""
    if one.serial != other.serial:
        return (one.serial - other.serial) % SERIALS < SERIALS // 2
    a, b = one.waypoint, other.waypoint
    return (a.real, a.imag) > (b.real, b.imag)


def _dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag
