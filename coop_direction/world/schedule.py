"""An order as a scenario gives it."""

from dataclasses import dataclass

from coop_direction.errors import InputError
from coop_direction.network.wire import MAX_MAGNITUDE
from coop_direction.orders.order import Verb
from coop_direction.settings import Settings, setting

MAX_ORDERS = 1000


@dataclass(frozen=True, kw_only=True)
class ScheduledOrder(Settings):
    at: float = setting(0.0, "When it is given, s.", low=0)
    order: str = setting("", "What is ordered.", choices=tuple(verb.word for verb in Verb))
    to: tuple[float, ...] = setting(
        (), "`go`: the place, m.", lengths=(0, 2), low=-MAX_MAGNITUDE, high=MAX_MAGNITUDE
    )
    robot: str = setting("", "`hold`, `release`, `retire`: the robot's id.")

    def check(self) -> None:
        if self.verb is Verb.GO and not self.to:
            raise InputError("go needs to: [x, y], the place to go to")
        if self.to and self.verb is not Verb.GO:
            raise InputError(f"to is only for go, not for {self.order}")
        if self.verb.names_a_robot and not self.robot:
            raise InputError(f"{self.order} needs robot, the id of the robot to {self.order}")
        if self.robot and not self.verb.names_a_robot:
            raise InputError(
                f"robot is only for hold, release and retire: {self.order} is to the whole swarm"
            )

    @property
    def verb(self) -> Verb:
        return Verb[self.order.upper()]

    @property
    def place(self) -> complex | None:
        return complex(*self.to) if self.to else None

    @property
    def words(self) -> str:
        """As on the command line."""
        return " ".join(filter(None, [self.order, *(f"{n:g}" for n in self.to), self.robot]))
