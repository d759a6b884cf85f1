"""TurtleBot 3 Burgers that have only their odometry.

    python test/bench/odometry.py FIRST LAST [CASE ...]

Four follow a lamp that is carried round the edge of their arena for ten minutes. A run ends early
once all have stopped for good, or have stood within 2 cm for a whole round of the lamp.

`first run` is that of docs/guide/robots.md. It is complete when all three have come within 0.75 m
of the arena's end.
"""

import argparse
import cmath
import itertools
import math
import statistics
import tempfile
from pathlib import Path

import numpy as np

from coop_direction.sensing.position.limits import Doubt
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

ROUND = 100  # seconds in which the lamp goes round
BURGERS = {"profile": "turtlebot3_burger", "radius": 2.5}
CASES = {
    "lamp": {"wheel_error": 0.03, "odometry_error": 0.03},
    "lamp, no allowance": {"wheel_error": 0.03, "odometry_error": 0.0},
    "lamp, lidars": {"wheel_error": 0.03, "odometry_error": 0.01, "lidars": True},
    "lamp, lidars, worse": {"wheel_error": 0.09, "odometry_error": 0.03, "lidars": True},
    "lamp, lidars, no allowance": {"wheel_error": 0.03, "odometry_error": 0.0, "lidars": True},
    "first run": {"wheel_error": 0.01},
}


def write_inputs(folder):
    rows = ["time,x,y,value"]
    for time, x, y in itertools.product(range(0, 601, 5), range(-6, 7), range(-6, 7)):
        lamp = cmath.rect(2.0, math.tau * time / ROUND)
        rows.append(f"{time},{x},{y},{1000 / (9 + abs(complex(x, y) - lamp) ** 2):.3f}")
    (folder / "lamp.csv").write_text("\n".join(rows))
    (folder / "row.csv").write_text("id,x,y\nr1,0,1\nr2,0,0\nr3,0,-1\n")


def scenario(case, seed, folder):
    keys = {**BURGERS, **CASES[case], "seed": seed}
    if case == "first run":
        keys |= {"layout": str(folder / "row.csv"), "sensors": ["r1"], "noise": 0, "duration": 60}
        return Scenario.load({**keys, "robot": {"arena": [-1, -2, 4, 2]}})
    robot = {"arena": [-2.5, -2.5, 2.5, 2.5], "odometry_error": keys.pop("odometry_error")}
    keys |= {"robots": 4, "sensors": list("0123"), "spacing": 1, "noise": 1, "duration": 600}
    return Scenario.load({**keys, "field": {"file": str(folder / "lamp.csv")}, "robot": robot})


def run(case, seed, folder):
    loop = Loop(Roster(scenario(case, seed, folder)))
    world, arena = loop.world, np.array(loop.roster.parameters(0).arena)
    if case == "first run":
        world.poses[:, 3] = 0.0  # They start facing along x.
        world.positioning.__init__(loop.roster, world.poses, np.random.default_rng(seed))
    way, moved_at, edge, stopped, stood = 0.0, 0.0, math.inf, False, world.poses[:, :2]
    while not (world.finished or stopped or world.time > moved_at + ROUND):
        before = world.poses
        loop.step()
        places = world.poses[:, :2]
        way += np.linalg.norm(places - before[:, :2], axis=1).mean()
        if np.abs(places - stood).max() > 0.02:
            stood, moved_at = places, world.time
        edge = min(edge, (places - arena[:2]).min(), (arena[2:] - places).min())
        stopped = all(r.navigator.doubt is Doubt.DRIFTED for r in loop.robots.values())
    return {
        "apart": world.outcome(loop.observed()).min_separation,
        "edge": edge,
        "way": way,
        "drifted": any(robot.navigator.doubt for robot in loop.robots.values()),
        "complete": world.poses[:, 0].min() > arena[2] - 0.75,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("cases", nargs="*", default=CASES)
    given = parser.parse_args()
    print("| Case | Touched | Nearest, m | At the edge | Stopped for drift | Median way, m |")
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name))
        for case in given.cases:
            runs = [run(case, seed, Path(name)) for seed in range(given.first, given.last + 1)]
            apart, edge, way, drifted, complete = zip(*(r.values() for r in runs), strict=True)
            print(
                f"| {case} | {sum(gap < 0.3 for gap in apart)} of {len(runs)} | {min(apart):.2f} "
                f"| {sum(room < 0.15 for room in edge)} | {sum(drifted)} "
                f"| {statistics.median(way):.1f} |"
                + f" {sum(complete)} complete"
                * (case == "first run"),
                flush=True,
            )


if __name__ == "__main__":
    main()
