"""Notices that a robot makes no progress, and frees a swarm that is caught on an obstacle.

A swarm that passes a wide obstacle on both sides hangs on it like a rope. The robot at the
left end of a stalled link then gives way: it falls back towards the right end and tows those
behind it. Each time the rope slides further, until all can pass on the right.

Any other stall among robots that lasts is a jam: those behind press the first into a corner, or
those ahead keep its link too taut for it to go round. A robot that is held by another stalled
one then leaves it room for a moment. It tries that a few times in one place, and then waits.
"""

import math
from collections.abc import Sequence

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, Barrier, Kind, dot, scaled
from coop_direction.motion.share import Tow
from coop_direction.motion.steering import Peer
from coop_direction.network.names import name_id
from coop_direction.network.pose import Point

_PATIENCE = 2.0  # seconds without progress that make a stall
_TRIES = 3


class Stalls:
    def __init__(self, parameters: MotionParameters, name: str) -> None:
        self._tag = name_id(name)
        self._max_speed = parameters.max_speed
        self._faint = 0.1 * parameters.max_speed
        self._tow_time = _PATIENCE + 2 * parameters.radius / parameters.max_speed
        self.wish = STILL
        self._idle = self._jam_left = 0.0
        self._jam_time = _PATIENCE + 3 * parameters.safety_distance / parameters.max_speed
        self._tow_left = 0.0
        self._towed = False  # Whether the leader is itself giving way.
        self._radius = parameters.radius
        self._retreat, self._retreat_left = STILL, 0.0
        self._jammed_at, self._tries = STILL, 0
        self.leader = ""  # whom the robot is giving way to

    @property
    def stalled(self) -> bool:
        return self._idle > _PATIENCE

    @property
    def jammed(self) -> bool:
        """Whether it stalled so lately that it may still have to get round another robot."""
        return self._jam_left > 0

    @property
    def tow(self) -> Tow | None:
        return Tow(name_id(self.leader), self._tow_left) if self.leader else None

    def reset(self) -> None:
        self._idle, self._retreat_left, self.leader = 0.0, 0.0, ""

    def note(self, wish: Point, velocity: Point, elapsed: float) -> None:
        self.wish = wish
        square = dot(wish, wish)
        content = square < self._faint**2 or dot(velocity, wish) > 0.15 * square
        self._idle = 0.0 if content else self._idle + elapsed
        self._jam_left = self._jam_time if self.stalled else self._jam_left - elapsed
        self._tow_left -= elapsed
        self._retreat_left -= elapsed
        if self._tow_left <= 0:
            self.leader = ""

    def give_way(
        self, own: Point, wish: Point, peers: Sequence[Peer], barriers: Sequence[Barrier]
    ) -> Point:
        """The wish, or the way to the robot that this one gives way to."""
        if not self.leader and (self.stalled or any(peer.share.tow for peer in peers)):
            self._choose_leader(wish, {peer.name: peer for peer in peers}, barriers)
        if self.leader:
            for peer in peers:
                x, y = peer.position[0] - own[0], peer.position[1] - own[1]
                if peer.name == self.leader and (x or y) and (peer.share.tow or not self._towed):
                    return scaled((x, y, 0.0), self._max_speed / math.hypot(x, y))
            self.leader = ""
        if self._idle > 2 * _PATIENCE and self._retreat_left <= 0:
            self._leave_room(own, {peer.name for peer in peers if peer.share.stalled}, barriers)
        return self._retreat if self._retreat_left > 0 else wish

    def _leave_room(self, own: Point, stalled: set[str], barriers: Sequence[Barrier]) -> None:
        if math.dist(own, self._jammed_at) > self._radius:
            self._jammed_at, self._tries = own, 0
        ahead = [barrier for barrier in barriers if dot(barrier.normal, self.wish) > 0]
        holding = [barrier for barrier in ahead if barrier.name in stalled]
        # One that is caught on something fixed is the one that needs the room.
        caught = any(
            b.kind not in (Kind.ROBOT, Kind.LINK) and b.gap < self._faint for b in barriers
        )
        if holding and self._tries < _TRIES and not caught:
            self._tries += 1
            self._retreat = scaled(min(holding, key=lambda b: b.gap).normal, -self._max_speed)
            self._retreat_left, self._idle = self._jam_time * self._tries / 2, 0.0

    def _choose_leader(
        self, wish: Point, peers: dict[str, Peer], barriers: Sequence[Barrier]
    ) -> None:
        caught = self.stalled and any(barrier.kind is Kind.OBSTACLE for barrier in barriers)
        for kind, name, (x, y, _), *_ in barriers:
            if kind is not Kind.LINK:
                continue
            share, age = peers[name].share, peers[name].age
            if share.tow and share.tow.leader != self._tag and share.tow.left > age + share.lag:
                # The time left only ever shrinks, so a ring of robots cannot tow for ever.
                left = min(share.tow.left - age - share.lag, self._tow_time)
                self.leader, self._tow_left, self._towed = name, left, True
                return
            if caught and share.stalled and wish[0] * y - wish[1] * x > 0.5 * math.hypot(*wish):
                self.leader, self._tow_left, self._towed = name, self._tow_time, False
