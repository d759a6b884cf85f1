"""Brings together the parts of a swarm when the robot that joined them falls silent, or is held.

Every robot tells its neighbours which links it keeps. When one is given up for dead or lets go,
those partners were all within a radius of it, so each goes towards the place where it was last
heard, and tows its own part. A partner stops when it can reach all the others in two hops, when it
meets one that has stopped looking, or after the time that the way can take.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, plus, scaled
from coop_direction.motion.safety.guard import View
from coop_direction.motion.safety.lookout import is_kept
from coop_direction.motion.share import MAX_PARTNERS, Tow, short_tag
from coop_direction.motion.steering import Goal, Peer
from coop_direction.network.names import name_id
from coop_direction.network.parameters import BEACON_PERIOD
from coop_direction.network.pose import Point

_MEETING = 0.3  # radii from the place, within which any two partners hear each other


class _Loss(NamedTuple):
    name: str
    place: Point
    partners: frozenset[int]
    at: float


class Reunion:
    """`partners` holds the short tags of the robots to which this one keeps a link."""

    def __init__(self, parameters: MotionParameters, name: str) -> None:
        self._limits = limits = parameters
        self._tag = short_tag(name)
        self._keeps_links = limits.keep_connected and not limits.neighbors
        self._grace = 2 * limits.state_lifetime
        self._time_allowed = 2 * self._grace + 3 * limits.radius / limits.max_speed
        self._losses: list[_Loss] = []
        self._listed_at = -math.inf
        self._left = 0.0
        self.partners: tuple[int, ...] = ()

    @property
    def tow(self) -> Tow | None:
        return Tow(name_id(self._losses[0].name), self._left) if self._losses else None

    @property
    def goal(self) -> Goal | None:
        place = complex(*self._losses[0].place[:2]) if self._losses else None
        return None if place is None else Goal(place, place, alone=True)

    def forget(self) -> None:
        self._losses, self.partners, self._listed_at = [], (), -math.inf

    def step(self, now: float, own: Point, view: View) -> Point | None:
        """The way to the meeting place, while there is anyone to look for."""
        if not self._keeps_links:
            return None
        loose = [p for p in view.peers if not p.share.keeps_links]
        loose = [peer for peer in loose if short_tag(peer.name) in self.partners]
        if loose or now - self._listed_at >= BEACON_PERIOD:
            self._listed_at, self.partners = now, _partners(own, view.peers)
        for peer in (*view.fallen, *loose):
            if self._tag in peer.share.partners:
                others = frozenset(peer.share.partners) - {self._tag}
                self._losses.append(_Loss(peer.name, peer.position, others, now))
        if self._losses:
            self._losses = [loss for loss in self._losses if self._open(loss, now, view.peers)]
        if not self._losses:
            return None
        loss = self._losses[0]
        self._left = loss.at + self._time_allowed - now
        x, y, z = plus(loss.place, own, -1)
        way = (x, y, z if self._limits.flies else 0.0)
        distance = math.hypot(*way)
        if distance <= _MEETING * self._limits.radius:
            return STILL
        return scaled(way, self._limits.max_speed / distance)

    def _open(self, loss: _Loss, now: float, peers: Sequence[Peer]) -> bool:
        if now - loss.at > self._time_allowed:
            return False
        reached: set[int] = set()
        for peer in peers:
            if peer.linked and peer.share.keeps_links:
                tag = short_tag(peer.name)
                done = tag in loss.partners and peer.share.tow is None and not peer.share.parked
                if peer.name == loss.name or (done and now - loss.at > self._grace):
                    return False
                reached.update((tag, *peer.share.partners))
        return not loss.partners <= reached


def _partners(own: Point, peers: Sequence[Peer]) -> tuple[int, ...]:
    """The longest links first, since those are the ones that nothing else replaces."""
    kept = [p for p in peers if p.linked and p.share.keeps_links and is_kept(own, p, peers)]
    kept.sort(key=lambda peer: -math.dist(own, peer.position))
    return tuple(short_tag(peer.name) for peer in kept[:MAX_PARTNERS])
