"""The simulated operator, who gives a scenario's orders to agents in a loop or to real nodes."""

import logging
from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csgraph

from coop_direction.network.names import name_id
from coop_direction.orders.order import Order, Verb, with_rendezvous
from coop_direction.world import graphs
from coop_direction.world.schedule import ScheduledOrder
from coop_direction.world.world import World


class Operator:
    """It sees where the robots believe that they are, as a person at a screen does."""

    def __init__(self, world: World, trial: int = 0) -> None:
        scenario = world.roster.scenario
        self._world = world
        self._random = np.random.default_rng([scenario.seed, trial, 31])
        self._waiting = deque(sorted(scenario.orders, key=lambda order: order.at))
        self._serial = -1
        # A robot says that it is held only some time after the order.
        self._ordered_aside = np.zeros(len(world.roster.ids), dtype=bool)

    def due(self) -> Iterator[ScheduledOrder]:
        """The orders whose time has come, each once."""
        while self._waiting and self._waiting[0].at <= self._world.time + 1e-9:
            yield self._waiting.popleft()

    def write(self, asked: ScheduledOrder) -> Order:
        """The order to send now. Of two at one time, the second is the newer."""
        world, verb = self._world, asked.verb
        index = world.roster.index(asked.robot, "orders") if verb.names_a_robot else None
        self._serial = max(round(1000 * world.time), self._serial + 1)
        order = Order(verb, int(self._random.integers(1, 2**32)), self._serial, place=asked.place)
        if index is None:
            return order
        self._ordered_aside[index] = verb is not Verb.RELEASE
        order = order._replace(robot=name_id(world.roster.names[index]))
        return self._with_rendezvous(order, index) if verb is Verb.RELEASE else order

    def parts(self) -> list[list[int]]:
        """The living robots that can pass an order on to each other, each part shuffled."""
        world = self._world
        linked = world.members & ~self._ordered_aside
        adjacency = graphs.adjacency(len(linked), world.links[linked[world.links].all(axis=1)])
        labels = csgraph.connected_components(adjacency, directed=False)[1]
        parts: dict[int, list[int]] = {}
        for index in self._random.permutation(np.flatnonzero(world.present)).tolist():
            parts.setdefault(labels[index], []).append(index)
        return list(parts.values())

    def _with_rendezvous(self, release: Order, index: int) -> Order:
        world = self._world
        names, poses = world.roster.names, world.positioning.poses
        shown = world.members & ~self._ordered_aside
        shown[index] = world.present[index]
        places = {names[other]: complex(*poses[other, :2]) for other in np.flatnonzero(shown)}
        return with_rendezvous(release, names[index], places)


def tell_refusal(time: float, asked: ScheduledOrder, cause: str) -> None:
    logging.getLogger(__name__).warning(
        "At %g s the swarm refused the order %s: %s", time, asked.words, cause
    )
