"""Joins a robot to its operator: takes or refuses orders, and says what they mean for the robot."""

import math
import struct
import zlib
from collections.abc import Sequence

from coop_direction.motion.floor import FloorPlan
from coop_direction.motion.goals import objection
from coop_direction.motion.guidance.atlas import Atlas
from coop_direction.motion.states import State
from coop_direction.motion.steering import Peer, Summons
from coop_direction.network.names import name_id
from coop_direction.network.wire import MAX_MAGNITUDE
from coop_direction.orders.book import MAX_FINDINGS, MAX_NAMED, Book
from coop_direction.orders.order import Order, Verb, label_of
from coop_direction.robot.parameters import RobotParameters
from coop_direction.robot.status import Status
from coop_direction.survey.samples import Finding

_ANSWERS = 8  # the newest orders that diagnostics acknowledge
_REFUSAL_LIFETIME = 10.0  # seconds for which diagnostics tell of a refusal
_DETOUR = 3.0  # times the straight line, which a released robot is given time for
_STOOD_DOWN = {Verb.HOLD: State.HELD, Verb.RETIRE: State.RETIRED}


class Liaison:
    def __init__(self, parameters: RobotParameters, name: str, floor: FloorPlan | None) -> None:
        self._parameters, self._floor, self._tag = parameters, floor, name_id(name)
        self.book = Book()
        self._atlas = Atlas(parameters, floor)
        self._own: complex | None = None
        self._awaited: dict[int, float] = {}  # since when, by the id of each open `release`
        self._refused: tuple[Order, str] | None = None
        self._refused_at = -math.inf

    @property
    def kept(self) -> tuple[Finding, ...]:
        """The findings that the swarm was told to leave, in order."""
        orders = sorted(self.book.kept.values(), key=lambda order: order.serial)
        return tuple(
            Finding(order.place.real, order.place.imag, order.radius)
            for order in orders
            if order.place is not None
        )

    @property
    def stood_down(self) -> State | None:
        """Whether an order has taken this robot out of the swarm, and how."""
        order = self.book.named.get(self._tag)
        return order and _STOOD_DOWN.get(order.verb)

    @property
    def retired(self) -> list[int]:
        return [tag for tag, order in self.book.named.items() if order.verb is Verb.RETIRE]

    @property
    def excused(self) -> int:
        """How many robots the swarm may be without: held, retired, or on their way back."""
        orders = self.book.named.values()
        return sum(order.verb in _STOOD_DOWN or order.place is not None for order in orders)

    @property
    def order(self) -> int:
        """The id of the order to the swarm, or 0."""
        return self.book.swarm.id if self.book.swarm else 0

    @property
    def away(self) -> bool:
        return self.book.swarm is not None and self.book.swarm.verb in (Verb.GO, Verb.HOME)

    def summons(self, own: complex, home: complex | None, peers: Sequence[Peer]) -> Summons | None:
        """Where orders send the robot. `home` is where it started, if it started with its swarm."""
        self._own, order, release = own, self.book.swarm, self.book.named.get(self._tag)
        if release and release.verb is Verb.RELEASE and release.place is not None:
            # At the end of its link it would hold the swarm back, and draw its middle aside.
            members = [complex(*p.position[:2]) for p in peers if p.linked and p.share.keeps_links]
            if min(abs(place - own) for place in (release.place, *members)) > self._parameters.room:
                return Summons(release.place)
            self._close(release)
        if order is None or not self.away:
            return None
        if order.place is None and home is not None:  # Any robot's start leads all to their own.
            self.book.merge([order := order._replace(place=home)])
        return Summons(own if order.place is None else order.place, order.verb is Verb.HOME)

    def waits(self, now: float) -> bool:
        """Whether a released robot is still expected. It knows only where the swarm was."""
        others = [order for tag, order in self.book.named.items() if tag != self._tag]
        releases = [o for o in others if o.verb is Verb.RELEASE and o.place is not None]
        self._awaited = {order.id: self._awaited.get(order.id, now) for order in releases}
        for order in releases:
            way = _DETOUR * order.radius + self._parameters.radius
            if now - self._awaited[order.id] > way / self._parameters.max_speed:
                self._close(order)
        return bool(releases)

    def report(self, now: float, status: Status) -> Status:
        """The status, with all that orders add to it."""
        status = status._replace(
            findings=(*self.kept, *status.findings),
            order=self.book.swarm.words if self.book.swarm else "",
            orders_taken=tuple(map(label_of, list(self.book.taken)[-_ANSWERS:])),
            retired=tuple(map(label_of, self.retired)),
            motion=self.stood_down.meaning if self.stood_down else status.motion,
        )
        if self._refused is None or now - self._refused_at > _REFUSAL_LIFETIME:
            return status
        order, cause = self._refused
        if order.id in self.book.taken:  # A neighbour has taken it since.
            return status
        warnings = filter(None, [status.warning, f"refused the order {order.words}: {cause}"])
        return status._replace(
            order_refused=order.label, refusal=cause, warning="; ".join(warnings)
        )

    def take(self, now: float, order: Order, finding: Finding | None) -> str | None:
        """Why the order is refused, if it is. `finding` is the one that `next` would keep."""
        if order.id in self.book.taken:
            return None
        if cause := self._objection(order, finding):
            return self._refuse(now, order, cause)
        if order.verb is Verb.NEXT and finding:
            order = order._replace(place=complex(finding.x, finding.y), radius=finding.radius)
        self.book.issue(order)
        return None

    def take_goal(self, now: float, frame: str, place: complex, stamp: float) -> str | None:
        """A goal as RViz sends it. All robots make the same id of it, so it is taken once."""
        last = self.book.swarm
        stamp = stamp if 0 < stamp < 2**32 else 0.0
        # With no stamp, only the standing order tells a repeat from a new order to the same place.
        if not stamp and last and (last.verb, last.place) == (Verb.GO, place):
            return None
        since = stamp or (last.id if last else 0)
        number = zlib.crc32(struct.pack("<3d", place.real, place.imag, since))
        order = Order(Verb.GO, number, round(1000 * stamp), place=place)
        world = self._parameters.world_frame
        if frame.lstrip("/") not in ("", world.lstrip("/")):
            return self._refuse(
                now, order, f"its frame {frame!r:.80} is not the swarm's, {world!r}"
            )
        return self.take(now, order, None)

    def _close(self, release: Order) -> None:
        """A release with no place tells all that nobody is on the way any more."""
        self.book.merge([release._replace(serial=release.serial + 1, place=None)])

    def _refuse(self, now: float, order: Order, cause: str) -> str:
        self._refused, self._refused_at = (order, cause), now
        return cause

    def _objection(self, order: Order, finding: Finding | None) -> str | None:
        if not self.book.has_room_for(order):
            return (
                f"a swarm keeps at most {MAX_FINDINGS} findings, and orders to {MAX_NAMED} robots"
            )
        if order.verb is Verb.NEXT and finding is None:
            return "the swarm has no new finding to leave; to go on looking, order seek"
        if order.verb is Verb.GO and order.place is not None:
            x, y = order.place.real, order.place.imag
            if not (abs(x) <= MAX_MAGNITUDE and abs(y) <= MAX_MAGNITUDE):
                return f"({x:g}, {y:g}) is no place within {MAX_MAGNITUDE:g} m"
            if cause := objection(self._parameters, self._floor, order.place):
                return f"({x:g}, {y:g}) {cause}"
            if self._own is not None and not self._atlas.joins(self._own, order.place):
                return f"the map shows no way to ({x:g}, {y:g}) that is wide enough"
        return None
