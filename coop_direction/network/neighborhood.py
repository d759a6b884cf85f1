"""Whose state a robot subscribes to, and which of those robots are its neighbours now.

A beacon from within the radius starts a subscription, which ends a little outside the radius
or after a silence. Two robots are neighbours while each is within the other's radius, both
know where they are, and the state is fresh. Everything is aged by local receipt time.
"""

import math
from dataclasses import dataclass
from typing import Any

from coop_direction.network.messages import Beacon, State
from coop_direction.network.parameters import MAX_NEIGHBORS, NetworkParameters
from coop_direction.network.pose import Point

MARGIN = 1.1
"""A subscription lasts out to this many radii, which damps churn at the edge."""

POSITION_LIFETIME = 2.0
"""Seconds without a pose after which a robot no longer counts as anyone's neighbour."""

# Seconds for which a silent robot that was last within reach keeps its subscription. On a lossy
# network DDS takes seconds to match a new one, so a dropout should not cost us the old.
_SILENCE = 30.0


@dataclass(slots=True)
class Contact:
    """A robot that we subscribe to. `shares` is what the caller decoded from `state`."""

    position: Point
    heard_at: float
    state: State | None = None
    state_at: float = -math.inf
    shares: Any = None


class Neighborhood:
    def __init__(self, parameters: NetworkParameters, name: str) -> None:
        self._radius = parameters.radius
        self._timeout = parameters.state_lifetime
        self._silence = max(_SILENCE, 2 * self._timeout)
        self.fixed = bool(parameters.neighbors)
        self._contacts = {
            other: Contact((0.0, 0.0, 0.0), -math.inf)
            for other in parameters.neighbors
            if other != name
        }
        self.subscriptions = frozenset(self._contacts)

    def hear_beacon(self, now: float, beacon: Beacon, own: Point) -> None:
        if self.fixed:
            return
        contact = self._contacts.get(beacon.sender)
        if contact is not None:
            contact.heard_at = now
            if now - contact.state_at > self._timeout:
                contact.position = beacon.position
        elif (distance := math.dist(own, beacon.position)) <= self._radius and self._make_room(
            own, distance
        ):
            self._contacts[beacon.sender] = Contact(beacon.position, now)
            self.subscriptions = frozenset(self._contacts)

    def hear_state(self, now: float, sender: str, state: State, shares: Any) -> None:
        contact = self._contacts.get(sender)
        if contact is None:
            return
        held = contact.state
        if (
            held is not None
            and held.boot == state.boot
            and (held.sequence - state.sequence) % 2**32 < 2**31
            and now - contact.state_at <= self._timeout
        ):
            return  # A repeat, or overtaken on the way.
        contact.position, contact.state, contact.shares = state.position, state, shares
        contact.heard_at = contact.state_at = now

    def survey(
        self, now: float, own: Point, pose_age: float
    ) -> list[tuple[str, Contact, State, bool]]:
        """End stale subscriptions. Give each fresh state, and whether it is a neighbour's."""
        fresh, gone = [], []
        for name, contact in self._contacts.items():
            distance = math.dist(own, contact.position)
            state = contact.state
            if not self.fixed and (
                distance > MARGIN * self._radius or now - contact.heard_at > self._silence
            ):
                gone.append(name)
            elif state is not None and now - contact.state_at <= self._timeout:
                linked = self.fixed or (
                    distance <= min(self._radius, state.radius)
                    and max(pose_age, state.pose_age) <= POSITION_LIFETIME
                )
                fresh.append((name, contact, state, linked))
        if gone:
            for name in gone:
                del self._contacts[name]
            self.subscriptions = frozenset(self._contacts)
        return fresh

    def position_of(self, name: str) -> Point | None:
        """None for a robot that does not know where it is, as a fixed neighbour need not."""
        contact = self._contacts.get(name)
        state = contact.state if contact else None
        return state.position if state and state.pose_age <= POSITION_LIFETIME else None

    def nearest(self, names: list[str], own: Point, count: int) -> tuple[str, ...]:
        if len(names) > count:
            names.sort(key=lambda name: math.dist(own, self._contacts[name].position))
        return tuple(names[:count])

    def _make_room(self, own: Point, distance: float) -> bool:
        if len(self._contacts) < MAX_NEIGHBORS:
            return True
        far, name = max((math.dist(own, c.position), n) for n, c in self._contacts.items())
        if far > MARGIN * distance:
            del self._contacts[name]
        return len(self._contacts) < MAX_NEIGHBORS
