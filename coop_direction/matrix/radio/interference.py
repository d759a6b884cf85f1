"""Seeded faults on one agent's outgoing packets: loss, delay, repeats, reordering, outages."""

import heapq
import math
import random
from collections.abc import Iterable

from coop_direction.matrix.parameters import SolverParameters


class Interference:
    """Times are seconds since the agent started."""

    def __init__(self, parameters: SolverParameters, agent: int) -> None:
        outages = parameters.outage_times()
        self.death = outages.get(frozenset([agent]), math.inf)
        self._breaks = {
            peer: time for ends, time in outages.items() if agent in ends for peer in ends
        }
        self._parameters = parameters
        self._random = random.Random(f"{parameters.seed} {agent}").random
        self._in_the_air: list[tuple[float, int, bytes]] = []

    def carry(self, now: float, sent: Iterable[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
        """Takes new packets, and gives those that arrive now."""
        faults, draw, air = self._parameters, self._random, self._in_the_air
        for peer, payload in sent:
            if now < self._breaks.get(peer, math.inf) and draw() >= faults.loss:
                for _ in range(1 + (draw() < faults.repeat)):
                    heapq.heappush(air, (now + draw() * faults.delay, peer, payload))
        arrived = []
        while air and air[0][0] <= now:
            arrived.append(heapq.heappop(air)[1:])
        return arrived
