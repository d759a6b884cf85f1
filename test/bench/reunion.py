"""Kills the one robot that joins the parts of a swarm, and times their finding each other.

Each seed draws two or three arms of one to three robots round that robot, the base, the speed,
the loss, the sensors and the way to go. The time runs from the death until the living are
connected and have stayed so for five seconds, which are not counted.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np

from coop_direction.sim.loop import Loop
from coop_direction.world.graphs import is_connected
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

LIMIT, HOLD = 30.0, 5.0


def draw(seed, folder):
    random = np.random.default_rng(seed)
    arms, turn = random.integers(2, 4), random.uniform(0, math.tau)
    places = [(0.0, 0.0)]
    for arm in range(arms):
        angle, distance = turn + math.tau * arm / arms + random.uniform(-0.15, 0.15), 0.0
        for _ in range(random.integers(1, 4)):
            distance += random.uniform(2.1, 2.7)
            places.append((distance * math.cos(angle), distance * math.sin(angle)))
    layout = Path(folder) / "layout.csv"
    layout.write_text("x,y\n" + "".join(f"{x:.3f},{y:.3f}\n" for x, y in places))
    return {
        "layout": str(layout),
        "seed": seed,
        "sensors": random.permutation(len(places))[: random.integers(1, 4)].tolist(),
        "loss": random.choice([0, 0.3]),
        "deaths": [{"robot": 0, "at": random.uniform(3, 6)}],
        "duration": 6 + LIMIT + HOLD,
        "robot": {
            "base": str(random.choice(["holonomic", "differential"])),
            "max_speed": random.choice([0.22, 0.3, 0.5]),
        },
    }


def trial(seed):
    """Seconds apart, and contacts. None if the swarm did not hang on that robot when it died."""
    with tempfile.TemporaryDirectory() as folder:
        loop = Loop(Roster(load_scenario(None, draw(seed, folder))))
    world = loop.world
    while world.present[0]:
        loop.step()
    died = apart = world.time
    if is_connected(world.links, world.present):
        return None
    while not world.finished and world.time < apart + HOLD:
        loop.step()
        if not is_connected(world.links, world.present):
            apart = world.time
    return apart - died, world.contacts.count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="how many that split to count")
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    rows, seed = [], arguments.first
    while len(rows) < arguments.seeds:
        if row := trial(seed):
            rows.append(row)
            print(f"seed {seed}: apart for {row[0]:.1f} s, {row[1]} contacts", flush=True)
        seed += 1
    times, contacts = np.array(rows).T
    print(
        f"rejoined within {LIMIT:g} s in {(times <= LIMIT).sum()} of {len(rows)}: median "
        f"{np.median(times):.1f} s, longest {times.max():.1f} s; {contacts.sum():.0f} contacts"
    )


if __name__ == "__main__":
    main()
