"""Gives a scenario's orders on the real topic, and repeats each until it is answered."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

from rclpy.node import Node

from coop_direction.doctor.answers import Answers
from coop_direction.doctor.snapshot import listed
from coop_direction.nodes.orders import OrderOutput
from coop_direction.robot.status import Status
from coop_direction.world.operator import Operator, tell_refusal
from coop_direction.world.schedule import ScheduledOrder
from coop_direction.world.world import World

_AT_ONCE = 4  # orders, since a robot acknowledges only its newest few
_PATIENCE = 10.0  # seconds for which an order is repeated


@dataclass(eq=False)
class _Open:
    asked: ScheduledOrder
    answers: Answers
    sent_at: float | None = None


class ScenarioOrders:
    """A robot takes an order that is new to it as the newest, whatever its serial.

    So two orders to the swarm, or to one robot, are never repeated side by side. The second waits
    until some robot has taken the first, which the robots then pass on by themselves.
    """

    def __init__(self, node: Node, world: World) -> None:
        self._world, self._operator = world, Operator(world)
        self._output = OrderOutput(node, world.roster.parameters(0).swarm)
        self._open: list[_Open] = []

    def update(self, statuses: Mapping[str, Status]) -> None:
        """Call every tick, with each robot's newest status in the roster's order."""
        for asked in self._operator.due():
            self._open.append(_Open(asked, Answers(self._operator.write(asked))))
        for order in [each for each in self._open if each.sent_at is not None]:
            order.answers.note(dict(compress(statuses.items(), self._world.present)))
            if self._is_done(order):
                self._open.remove(order)
                _tell_failure(order)
        firsts: dict[str, _Open] = {}
        for order in self._open:
            firsts.setdefault(order.asked.robot, order)
        under_way = sorted(firsts.values(), key=lambda order: order.sent_at is None)
        for order in under_way[:_AT_ONCE]:
            self._output.send(order.answers.order)
            if order.sent_at is None:
                order.sent_at = self._world.time

    def _is_done(self, order: _Open) -> bool:
        answers = order.answers
        rivals = sum(each.asked.robot == order.asked.robot for each in self._open) > 1
        answered = not answers.silent and bool(answers.took or answers.refused)
        late = self._world.time - (order.sent_at or 0.0) > _PATIENCE
        return answered or late or (rivals and bool(answers.took))


def _tell_failure(order: _Open) -> None:
    asked, answers = order.asked, order.answers
    if answers.refusal:
        tell_refusal(asked.at, asked, answers.refusal)
    elif not answers.took:
        logging.getLogger(__name__).warning(
            "The order %s at %g s had no answer from %s",
            asked.words,
            asked.at,
            listed(answers.silent) or "any robot",
        )
