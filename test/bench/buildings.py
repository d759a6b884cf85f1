"""How often the swarm of `building` finds its source: there, and in Nav2's depot.

    python test/bench/buildings.py FIRST LAST --log FILE [--depot nav2_bringup/maps/depot.yaml]

Each seed runs every case. A run ends early once the swarm has stayed within the arrival distance
for 30 s, or all have been settled for as long. Results are appended to the log, and a run that is
in it already is not repeated.
"""

import argparse
import json
import math
import statistics
import time
from pathlib import Path

from coop_direction.motion.states import State
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import as_plain, load_scenario

STAY = 300  # ticks


def cases(depot):
    (source,) = as_plain(load_scenario("building"))["field"]["sources"]
    places = {"building": ({}, source)}
    if depot:
        start = {"map": depot, "center": [3, 7.5], "duration": 400}
        places["depot"] = (start, {**source, "at": [28.5, 3]})
    for place, (start, source) in places.items():
        for name, kind, known in (
            ("map", "diffusion", True),
            ("lidar alone", "diffusion", False),
            ("Gaussian, map", "gaussian", True),
        ):
            field = {"kind": kind, "sources": [source]}
            yield f"{place}, {name}", {**start, "field": field, "known_map": known}


def run(overrides, seed):
    started, stayed = time.process_time(), 0
    loop = Loop(Roster(load_scenario("building", {**overrides, "seed": seed})))
    world, source = loop.world, overrides["field"]["sources"][0]["at"]
    while not world.finished and stayed < STAY:
        loop.step()
        near = math.dist(world.poses[:, :2].mean(axis=0), source) <= world.arrival.distance
        settled = all(robot.pilot.state is State.SETTLED for robot in loop.robots.values())
        stayed = stayed + 1 if near or settled else 0
    outcome = loop.world.outcome(loop.observed())
    return {
        "arrived": bool(outcome.arrived),
        "states": sorted({robot.pilot.state.value for robot in loop.robots.values()}),
        "finding_error": outcome.finding_error,
        "distance": round(outcome.source_distance, 2),
        "arrival_time": outcome.arrival_time,
        "contacts": outcome.contacts,
        "connected": outcome.connected_fraction,
        "ended": loop.world.time,
        "cpu": round(time.process_time() - started, 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--only", help="one case, such as 'building, map'")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--depot")
    given = parser.parse_args()
    given.log.touch()
    results = [json.loads(line) for line in given.log.read_text().splitlines()]
    done = {(result["case"], result["seed"]) for result in results}
    chosen = {case: keys for case, keys in cases(given.depot) if given.only in (None, case)}
    for seed in range(given.first, given.last + 1):
        for case, overrides in chosen.items():
            if (case, seed) not in done:
                results.append({"case": case, "seed": seed, **run(overrides, seed)})
                with given.log.open("a") as log:
                    print(json.dumps(results[-1]), file=log)
    print(
        "| Case | Seeds | Arrived | Not arrived, yet a robot said `settled` "
        "| Median time, s | Contacts | Least connected |"
    )
    for case in chosen:
        if runs := [result for result in results if result["case"] == case]:
            times = [run["arrival_time"] for run in runs if run["arrived"]] or [float("nan")]
            arrived, contacts = (sum(run[key] for run in runs) for key in ("arrived", "contacts"))
            astray = sum("settled" in run["states"] and not run["arrived"] for run in runs)
            connected = min(run["connected"] for run in runs)
            print(
                f"| {case} | {len(runs)} | {arrived} | {astray} | {statistics.median(times):.0f} "
                f"| {contacts} | {connected:.1%} |"
            )


if __name__ == "__main__":
    main()
