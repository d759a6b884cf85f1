"""What an operator can ask of a swarm, or of one robot. Places are x + iy in the world's frame."""

import enum
from collections.abc import Mapping
from typing import NamedTuple


class Verb(enum.IntEnum):
    GO, HOME, SEEK, NEXT, HOLD, RELEASE, RETIRE = range(7)

    @property
    def word(self) -> str:
        return self.name.lower()

    @property
    def names_a_robot(self) -> bool:
        return self >= Verb.HOLD


class Order(NamedTuple):
    """`id` is a random 32-bit number, by which a repeat is known. `robot` is a `name_id`.

    Of two orders to the swarm, or to one robot, that with the higher `serial` stands. An operator
    gives its clock in milliseconds, so that orders to the two parts of a split swarm compare too.

    An operator gives the `place` of `go`, and for `release` may give one where the swarm is,
    with the robot's distance from there as `radius`. Robots fill in the rest: the place of `home`,
    the finding that `next` keeps, with its `radius`, and the id of the order that this `replaces`.
    """

    verb: Verb
    id: int
    serial: int = 0
    robot: int = 0
    place: complex | None = None
    radius: float = 0.0
    replaces: int = 0

    @property
    def label(self) -> str:
        return label_of(self.id)

    @property
    def words(self) -> str:
        if self.verb is Verb.GO and self.place is not None:
            return f"go {self.place.real:g} {self.place.imag:g}"
        return self.verb.word


def label_of(number: int) -> str:
    """An order's id or a robot's `name_id`, as diagnostics give it."""
    return f"{number:08x}"


def with_rendezvous(release: Order, name: str, places: Mapping[str, complex]) -> Order:
    """Says where the swarm is. `places` has the released robot, and those that are not held."""
    others = [place for other, place in places.items() if other != name]
    if not others or name not in places:
        return release
    nearest = min(others, key=lambda place: abs(place - places[name]))
    return release._replace(place=nearest, radius=abs(nearest - places[name]))
