"""Gives one order to a live swarm, and waits for the robots' answers."""

import os
import time
from typing import NamedTuple

from coop_direction.doctor.answers import Answers
from coop_direction.doctor.roll import MAX_ROBOTS, Roll, full_name
from coop_direction.nodes import radio
from coop_direction.nodes.census import DISCOVERY, nodes_publishing
from coop_direction.nodes.diagnostics import PERIOD, hear_statuses
from coop_direction.nodes.lifecycle import Host, hosting
from coop_direction.nodes.orders import OrderOutput
from coop_direction.nodes.ticker import Ticker
from coop_direction.orders.order import Order, Verb

RATE = 5.0
"""Repeats a second."""

_ROLL_CALL = 2 * PERIOD  # seconds from the first report, in which every robot reports twice


class Dispatched(NamedTuple):
    """There are no `answers` if no robot was heard. `name` is the robot that the order is to."""

    roll: Roll
    answers: Answers | None
    name: str


def dispatch(order: Order, word: str, swarm: str, timeout: float) -> Dispatched:
    """`word` is what the operator called the robot, if the order is to one."""
    roll, name = Roll(swarm), ""
    answers: Answers | None = None
    with hosting([]) as host:
        node = host.guest(f"order_{os.getpid()}", "/swarm")
        output, ticker = OrderOutput(node, swarm), Ticker(node, RATE)
        hear_statuses(node, ticker, MAX_ROBOTS, roll.hear)
        started = first_heard = time.monotonic()
        while (waited := time.monotonic() - started) < timeout:
            _await_tick(host, ticker)
            roll.running = set(nodes_publishing(node, radio.STATE))
            if not roll.statuses:
                first_heard = time.monotonic()
                continue
            called = time.monotonic() - first_heard > _ROLL_CALL
            all_found = called and waited > DISCOVERY
            # A name is unknown only once discovery has had its time, or the answers need the rest.
            overdue = all_found or waited > max(timeout / 2, timeout - 3)
            if answers is None:
                if not order.verb.names_a_robot:
                    answers = Answers(order)
                elif overdue or _is_plain(roll, order, word, called):
                    name = roll.resolve(order.verb, word)
                    answers = Answers(roll.addressed(order, name))
                else:
                    continue
            answers.note(roll.statuses, roll.unheard)
            if not answers.complete:
                output.send(answers.order)
            elif all_found:
                break
    return Dispatched(roll, answers, name)


def _await_tick(host: Host, ticker: Ticker) -> None:
    last = ticker.ticks
    host.spin(until=lambda: ticker.ticks > last)
    if host.interrupted:
        raise KeyboardInterrupt


def _is_plain(roll: Roll, order: Order, word: str, called: bool) -> bool:
    """An id may turn out to be another robot's name, and a release needs everyone's place."""
    if called:
        return roll.find(word) is not None
    return order.verb is not Verb.RELEASE and full_name(word) in roll.statuses
