"""Decides what a robot may do. No wish can get a command past these rules.

1. A robot stands still while it may not move, until it has had time to hear its neighbours,
   while its map puts it in a wall, and when no command is safe.
2. One that is too close to something moves away from it, whatever it wishes.
3. Otherwise its plan is the velocity nearest the wish that the barriers allow.
4. The command is as much of the plan as the base can do this tick and still stop in time.

With `safety_filter` off there are no barriers and no wait.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import (
    STILL,
    Barrier,
    Kind,
    free_run,
    limited,
    nearest_allowed,
    plus,
    scaled,
)
from coop_direction.motion.safety.bases import make_base
from coop_direction.motion.safety.lookout import Lookout
from coop_direction.motion.safety.silence import Resting, SilentRobots
from coop_direction.motion.safety.walls import Walls
from coop_direction.motion.share import MotionShare
from coop_direction.motion.states import State
from coop_direction.motion.steering import STOP, Command, Peer, Surroundings
from coop_direction.network.pose import Point

LOOKAHEAD = 2.0
"""Seconds of travel within which the view holds what stands still."""

_OFF_THE_MAP = "stopped, since its position is not in the map's free space"
_ROUNDING = 1 + 1e-12
_PARKED, _LISTENING, _UNSAFE = "parked", "listening for neighbours", "stopped, with no safe command"
_STATES: dict[str | None, State] = {
    _PARKED: State.PARKED,
    _LISTENING: State.LISTENING,
    _UNSAFE: State.BLOCKED,
    _OFF_THE_MAP: State.POSITION_IN_DOUBT,
}


class View(NamedTuple):
    """What the guard sees this tick, which guidance may read too.

    `velocity` is the last command in the world frame, and `elapsed` the seconds since then.
    `peers` includes those that are missing, and `fallen` were given up for dead this tick.
    `resting` is where the dead stand. While `halted`, no wish is heeded.
    """

    elapsed: float
    velocity: Point
    peers: Sequence[Peer]
    barriers: Sequence[Barrier]
    halted: bool
    fallen: Sequence[Peer] = ()
    resting: Sequence[Resting] = ()


class Guard:
    """Each tick: `look`, then `allow`. `activity` says why the wish is overruled, if it is."""

    def __init__(
        self, parameters: MotionParameters, name: str, floor: FloorPlan | None = None
    ) -> None:
        self._limits = limits = parameters
        self._period = 1 / limits.rate
        self._horizon = limits.horizon
        self.standing = MotionShare(
            STILL,
            limits.max_speed,
            limits.max_acceleration if limits.safety_filter else 1e8,
            limits.latency + self._period,
            limits.position_error,
            limits.safety_distance,
            limits.radius,
            keeps_links=limits.keep_connected,
            parked=True,
        )
        self._base = make_base(limits)
        self._lookout = Lookout(limits)
        self._floor, self._walls = floor, Walls(limits, floor)
        self._silent = SilentRobots(limits, name)
        self._started_at = self._looked_at = math.nan
        self._view = View(0.0, STILL, (), (), True)
        self.activity: str | None = _PARKED

    @property
    def state(self) -> State | None:
        """Why the robot stands, if the guard has halted it."""
        return _STATES.get(self.activity) if self._view.halted else None

    @property
    def silent_robots(self) -> int:
        return len(self._silent.resting)

    def look(self, around: Surroundings) -> View:
        limits, now, velocity = self._limits, around.now, self._base.velocity
        if math.isnan(self._started_at):
            self._started_at, self._looked_at = now, now - self._period
        elapsed, self._looked_at = min(now - self._looked_at, 2 * self._period), now
        self._around, self.activity = around, None if around.may_move else _PARKED
        peers: Sequence[Peer] = ()
        barriers: Sequence[Barrier] = ()
        if limits.safety_filter:
            peers = self._silent.update(now, around.pose[:3], around.peers)
            if around.may_move and now - self._started_at < limits.discovery_time:
                self.activity = _LISTENING
            elif around.may_move and self._floor and not self._floor.is_free(*around.pose[:2]):
                self.activity = _OFF_THE_MAP
            elif around.may_move:
                barriers = self._barriers(peers, math.hypot(*velocity))
                if self._must_stop(barriers, math.hypot(*velocity)):
                    self.activity = _UNSAFE
        halted = self.activity is not None
        fallen, resting = self._silent.fallen, self._silent.resting
        self._view = View(elapsed, velocity, peers, barriers, halted, fallen, resting)
        return self._view

    def allow(self, wish: Point) -> Command:
        limits, around, view = self._limits, self._around, self._view
        if view.halted:
            self._base.halt()
            return STOP
        plan, barriers = limited(wish, limits.max_speed * _ROUNDING), view.barriers
        if barriers:
            plan, barriers = self._plan(plan, barriers)
        step = limits.max_acceleration * view.elapsed if limits.safety_filter else math.inf
        return self._base.follow(plan, around.pose.yaw, around.pose_age, barriers, step)

    def tell(self) -> MotionShare:
        """What neighbours need to keep clear of this robot."""
        around = self._around
        return MotionShare(
            self._base.velocity,
            *self.standing[1:4],
            self.standing.position_error + around.slack,
            *self.standing[5:8],
            parked=not around.may_move,
            notices=self._silent.notices(around.now, around.pose[:3]),
        )

    def warning(self) -> str | None:
        if self.activity == _OFF_THE_MAP:
            return f"{_OFF_THE_MAP}; check origin"
        for barrier in self._view.barriers:
            if barrier.kind is not Kind.LINK and barrier.breach > self._limits.position_error:
                return f"too close to {barrier.name}"
        if self._limits.neighbors and self._limits.safety_filter:
            return "with fixed neighbors, the robot keeps apart from those alone"
        return None

    def _barriers(self, peers: Sequence[Peer], speed: float) -> list[Barrier]:
        limits, around = self._limits, self._around
        own = around.pose[:3]
        error = limits.position_error + around.slack + speed * (around.pose_age + limits.latency)
        near = limits.max_speed * self._horizon
        far = max(near, limits.max_speed * LOOKAHEAD)
        steers_round = limits.formation != "none" or any(peer.share.parked for peer in peers)
        robots = self._lookout.robots(own, error, peers, far if steers_round else near)
        barriers = robots + self._lookout.fixtures(own, error, self._silent.resting, far)
        if self._floor or around.sweep:
            moved = error - limits.position_error
            barriers += self._walls.barriers(own, self._base.velocity, around.sweep, moved, near)
        return barriers

    def _must_stop(self, barriers: Sequence[Barrier], speed: float) -> bool:
        """Whether nobody can tell which way is away, or braking by the limit is far too late."""
        error = self._limits.position_error
        braking = speed * speed / (2 * self._limits.max_acceleration)
        close = [b for b in barriers if b.kind is not Kind.LINK and b.breach > -braking]
        if not close:
            return False
        if any(b.kind is Kind.ROBOT and b.distance <= 2 * error + 1e-6 for b in close):
            return True
        bare = [barrier._replace(gap=error - barrier.breach, doubt=0.0) for barrier in close]
        return speed > 0 and free_run(bare, scaled(self._base.velocity, 1 / speed)) < braking / 2

    def _plan(self, wish: Point, barriers: Sequence[Barrier]) -> tuple[Point, Sequence[Barrier]]:
        """The allowed velocity, and the barriers that hold: a link gives way to separation."""
        breached = [barrier for barrier in barriers if barrier.breach > 0]
        crowding = [barrier for barrier in breached if barrier.kind is not Kind.LINK]
        if crowding:
            self.activity = f"moving away from {crowding[0].name}"
            wish = self._retreat(crowding)
        elif breached:
            wish = limited(plus(wish, self._retreat(breached)), self._limits.max_speed)
        plan = nearest_allowed(wish, barriers, self._horizon)
        if crowding and math.hypot(*plan) < math.hypot(*wish) / 4:
            barriers = [barrier for barrier in barriers if barrier.kind is not Kind.LINK]
            plan = nearest_allowed(wish, barriers, self._horizon)
        return plan, barriers

    def _retreat(self, breached: Sequence[Barrier]) -> Point:
        most = self._limits.max_speed
        push = STILL
        for barrier in breached:
            push = plus(push, barrier.normal, -min(barrier.breach / self._horizon + most / 5, most))
        return limited(push, most)
