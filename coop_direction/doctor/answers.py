"""Who has answered an order, judged from what the robots say of themselves."""

from collections.abc import Iterable, Mapping

from coop_direction.network.names import name_id
from coop_direction.orders.order import Order, Verb, label_of
from coop_direction.robot.status import Status


class Answers:
    """Every robot is expected to answer, unless it is retired or the order retires it."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.took: set[str] = set()
        self.refused: dict[str, str] = {}  # with the cause
        self.silent: set[str] = set()

    @property
    def complete(self) -> bool:
        """A robot that refuses what another took will still get it from its neighbours."""
        return not self.silent and bool(self.took) != bool(self.refused)

    @property
    def refusal(self) -> str | None:
        """Why the order was refused, if no robot took it."""
        return None if self.took else "; ".join(sorted(set(self.refused.values()))[:3]) or None

    def note(self, statuses: Mapping[str, Status], unheard: Iterable[str] = ()) -> None:
        """The newest status of each robot, and the robots that are known but do not report."""
        label = self.order.label
        for name, status in statuses.items():
            if label in status.orders_taken:
                self.took.add(name)
                self.refused.pop(name, None)
            elif status.order_refused == label and name not in self.took:
                self.refused[name] = status.refusal or "no cause was given"
        retired = {label for status in statuses.values() for label in status.retired}
        expected = {name for name in (*statuses, *unheard) if self._expects(name, retired)}
        self.silent = expected - self.took - self.refused.keys()

    def _expects(self, name: str, retired: set[str]) -> bool:
        order = self.order
        if order.verb.names_a_robot and order.robot == name_id(name):
            return order.verb is not Verb.RETIRE
        return label_of(name_id(name)) not in retired
