"""The robots of one swarm as an operator hears them, and the orders that can be given to them."""

import re
from collections.abc import Iterable

from coop_direction.doctor.snapshot import listed
from coop_direction.errors import InputError
from coop_direction.network.names import name_id, namespaces
from coop_direction.network.wire import NAME
from coop_direction.orders.order import Order, Verb, with_rendezvous
from coop_direction.robot.status import Entry, Status
from coop_direction.world.world import ASIDE

MAX_ROBOTS = 4000


class Roll:
    """`statuses` has the newest of each robot. `strangers` gives the swarm of any other robot."""

    def __init__(self, swarm: str) -> None:
        self.swarm = swarm
        self.statuses: dict[str, Status] = {}
        self.strangers: dict[str, str] = {}
        self.running: set[str] = set()  # in the ROS graph, which does not tell their swarm

    def hear(self, entries: Iterable[Entry]) -> None:
        for role, name, status, _ in entries:
            room = len(self.statuses) + len(self.strangers) < MAX_ROBOTS
            if role != "robot" or not (room or name in self.statuses):
                continue
            if status.swarm == self.swarm:
                self.statuses[name] = status
            else:
                self.strangers[name] = status.swarm

    @property
    def unheard(self) -> set[str]:
        """Robots that do not report, though they run or are some robot's neighbour."""
        neighbors = {name for status in self.statuses.values() for name in status.neighbors}
        return (neighbors | self.running - self.strangers.keys()) - self.statuses.keys()

    def find(self, word: str) -> str | None:
        """The robot that is meant by `/r1`, `r1` or the id `1`, if there is one."""
        names = self.statuses.keys() | self.unheard
        if (name := full_name(word)) in names:
            return name
        if word.startswith("/"):
            return None
        # Ids that differ only in what ROS does not allow are told apart by a suffix.
        (plain,) = namespaces([word])
        alike = {name for name in names if re.fullmatch(rf"{plain}(_\d+)*", name)}
        if plain in alike and len(alike) > 1:
            raise InputError(f"the id {word!r:.80} may mean {listed(alike)}; give the full name")
        return plain if plain in alike else None

    def resolve(self, verb: Verb, word: str) -> str:
        """As `find`, but a robot that is to be retired may be gone, and any other must be here."""
        if name := self.find(word):
            return name
        if verb is Verb.RETIRE:
            return name if NAME.fullmatch(name := full_name(word)) else namespaces([word])[0]
        known = listed(self.statuses.keys() | self.unheard, most=12)
        raise InputError(f"no robot is called {word!r:.80}; the robots are {known}")

    def addressed(self, order: Order, name: str) -> Order:
        """The order to one robot. A release tells it where the swarm is."""
        places = {
            other: complex(*status.position[:2])
            for other, status in self.statuses.items()
            if status.position and (other == name or status.state not in ASIDE)
        }
        order = order._replace(robot=name_id(name))
        return with_rendezvous(order, name, places) if order.verb is Verb.RELEASE else order


def full_name(word: str) -> str:
    return "/" + word.strip("/")
