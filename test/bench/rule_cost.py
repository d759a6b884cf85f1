"""CPU time and bytes of one robot's update rule, as the swarm grows at constant density.

python test/bench/rule_cost.py
"""

import time

import numpy as np

from coop_direction.learning.factory import make_rule
from coop_direction.learning.rule import Heard, Tick
from coop_direction.world.graphs import adjacency
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

WARM_UP, TICKS = 60, 150


def measure(update, robots):
    roster = Roster(Scenario(robots=robots, update=update, still=True))
    rules = [make_rule(roster.parameters(i), name, i) for i, name in enumerate(roster.names)]
    neighbors = adjacency(robots, roster.links()).tolil().rows
    places, sensors = roster.start.tolist(), set(roster.sensors.tolist())
    random = np.random.default_rng(0)
    sent = [rule.encode(995) for rule in rules]
    sizes = []
    for tick in range(TICKS):
        if tick == WARM_UP:
            began = time.process_time()
        reads = (random.random(robots) < 0.2).tolist()
        readings = random.normal((1, 0), 0.5, (robots, 1, 2))
        for i, rule in enumerate(rules):
            heard = [Heard("", len(neighbors[j]), 0.1, rule.decode(sent[j])) for j in neighbors[i]]
            own = list(readings[i]) if reads[i] and i in sensors else []
            rule.step(Tick(tick / 10, heard, own, places[i], 0.03))
        sent = [rule.encode(995) for rule in rules]
        sizes += [max(map(len, sent))] * (tick >= WARM_UP)
    seconds = (time.process_time() - began) / (robots * (TICKS - WARM_UP))
    print(
        f"{update:9}{robots:4} robots: {1e6 * seconds:4.0f} µs, {np.mean(sizes):.0f} bytes a tick"
    )


if __name__ == "__main__":
    for name in ("decaying", "fusion"):
        for count in (20, 100, 200):
            measure(name, count)
