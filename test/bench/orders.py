"""How long an order takes to reach all of six robots that sweep abreast, at 30% loss.

    orders.py FIRST LAST

It is given to the robot at one end of the line, so it has five links to cross.
"""

import sys

import numpy as np

from coop_direction.orders.order import Order, Verb
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

SPREAD = 45  # seconds after which the robots are in their lanes
ORDERS = 10  # that are given in each run, one after the other


def delays(seed: int) -> list[float]:
    keys = {"seed": seed, "loss": 0.3, "orders": [], "field": {"gradient": [0, 0]}}
    loop, found = Loop(Roster(load_scenario("search", keys))), []
    while loop.time < SPREAD:
        loop.step()
    for number in range(1, ORDERS + 1):
        order, given = Order(Verb.SEEK, number), loop.time
        loop.robots[int(loop.world.poses[:, 1].argmin())].take_order(given, order)
        while any(
            order.label not in r.status(loop.time).orders_taken for r in loop.robots.values()
        ):
            loop.step()
        found.append(loop.time - given)
    return found


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:])
    times = np.concatenate([delays(seed) for seed in range(first, last + 1)])
    print(f"{len(times)} orders: median {np.median(times):.1f} s, at most {times.max():.1f} s")
