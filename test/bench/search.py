"""Six robots with scalar sensors search a hall of 30 by 20 m, from 13 to 27 m away.

    search.py CASE FIRST LAST [--lawnmower] [--log FILE]    a rerun with the same file carries on
    search.py CASE SEED --plot FILE                         the paths of one run

With `--lawnmower` the same robots drive fixed lanes in place of their own legs, as wide as they
can, and close in on what they feel in the same way.
"""

import argparse
import math
import random
import time
from pathlib import Path
from unittest import mock

import numpy as np
from seed_log import results_of

from coop_direction.orders.order import Order, Verb
from coop_direction.sim.loop import Loop
from coop_direction.survey import touring
from coop_direction.survey.plan import SWATH, Leg
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import load_scenario

HALL = (0, 0, 30, 20)
DEPOT = Path(__file__).parents[3] / "shared/faults/scenarios/background.yaml"
NEAR = 1.5  # metres within which a claim counts
LIMITS = {
    "narrow": 600,
    "counts": 600,
    "radio": 600,
    "depot": 900,
    "none": 900,
    "empty-depot": 2400,
    "empty-building": 1200,
    "three": 1200,
}
REST = 60  # seconds for which a swarm with no source must stand
_SLOW = {"response_time": [2, 5], "gain_error": 0.05, "sensor_bias": 2}
_SENSORS = {
    "narrow": _SLOW | {"noise": 0.1},
    "three": _SLOW | {"noise": 0.1},
    "none": _SLOW | {"noise": 0.05, "sensor_drift": 0.01},
    "counts": {"counts": True, "gain_error": 0.05},
    "radio": {"noise": 1, "sensor_step": 1, "sensor_bias": 3},
}


def scenario(case: str, seed: int) -> Scenario:
    if case.endswith(("depot", "building")):
        keys = {"seed": seed, "duration": LIMITS[case]}
        keys |= {"field": {"gradient": [0, 0]}} if case.startswith("empty") else {}
        return load_scenario(DEPOT if case.endswith("depot") else "building", keys)
    choose = random.Random(f"{case} {seed}")
    start, places = complex(3, choose.uniform(3, 17)), []
    while len(places) < (3 if case == "three" else 1):
        place = complex(choose.uniform(3, 27), choose.uniform(3, 17))
        if 13 <= abs(place - start) <= 27 and all(abs(place - other) > 7 for other in places):
            places.append(place)
        elif choose.random() < 0.01:  # The first ones may leave no room for the rest.
            places.clear()
    sources = [{"at": [place.real, place.imag]} for place in places]
    field = {"sources": [source | {"width": 2, "strength": 10} for source in sources]}
    if case == "counts":
        hot = sources[0] | {"width": 0.5, "strength": 200}
        field = {"kind": "inverse_square", "background": 2.5, "sources": [hot]}
    elif case == "radio":
        beacon = sources[0] | {"width": 0.5, "strength": -40}
        field = {"kind": "radio", "exponent": 2.4, "shadowing": 4, "fading": 4, "sources": [beacon]}
    elif case == "none":
        field = {"gradient": [0, 0]}
    keys = {"robots": 6, "center": [start.real, start.imag], "sensing": "scalar", "field": field}
    keys |= {"seed": seed, "duration": LIMITS[case], "robot": {"arena": HALL}}
    return Scenario.load(keys | _SENSORS[case])


class Lawnmower:
    """Passes along the hall from the nearer side. A pass that was broken off is taken up again."""

    def __init__(self) -> None:
        self._corners: list[complex] = []

    def __call__(self, ground, gaps, spent, sensors, terms, scope, odds) -> Leg:
        edge, (_, _, length, width) = 0.8 * SWATH * terms.scale, HALL
        if not self._corners:
            low = edge + scope.widest * (len(sensors.ids) - 1) / 2
            near, far = sorted((low, width - low), key=lambda y: abs(y - sensors.middle.imag))
            xs = (sensors.middle.real, length - edge, length - edge, edge, edge)
            self._corners = list(map(complex, xs, (near, near, far, far, near)))
        if abs(self._corners[0] - sensors.middle) < terms.scale / 2 and len(self._corners) > 1:
            del self._corners[0]
        way = abs(self._corners[0] - sensors.middle) + 2 * terms.scale
        lanes = tuple(sensors.ids[index] for index in np.argsort(sensors.places[:, 1]))
        return Leg(self._corners[0], sensors.time + way / terms.speed, 1j * scope.widest, lanes)


def run(case: str, seed: int, watch=lambda loop: None) -> dict:
    began, loop = time.process_time(), Loop(Roster(scenario(case, seed)))
    world, robots, keys = loop.world, list(loop.robots.values()), loop.roster.scenario
    sources = [source.at for source in keys.field.sources]
    middle, claims, rested = world.poses[:, :2].mean(axis=0), [], 0
    while not world.finished and rested < REST * keys.rate:
        before = world.poses
        loop.step()
        watch(loop)
        stands = all(robot.state == "no_signal" for robot in robots)
        rested = rested + 1 if stands and (world.poses == before).all() else 0
        if finding := robots[0].surveyor.finding:
            misses = [math.dist(finding[:2], source) for source in sources] or [math.inf]
            claims.append([loop.time, min(misses), finding.radius, int(np.argmin(misses))])
            if len(claims) >= len(sources):
                break
            robots[0].take_order(loop.time, Order(Verb.NEXT, len(claims)))
    outcome = world.outcome(loop.observed())
    straight = min((math.dist(middle, source) for source in sources), default=math.inf)
    return {
        "seed": seed,
        "found": len({source for _, miss, _, source in claims if miss < NEAR}) == len(sources),
        "claims": claims,
        "straight": straight / robots[0].parameters.max_speed,
        "end": loop.time,
        "at_rest": rested >= REST * keys.rate,
        "covered": robots[0].status(loop.time).covered,
        "contact": outcome.contacts > 0,
        "split": outcome.connected_fraction < 1,
        "cpu": round(time.process_time() - began, 1),
    }


def tally(case: str, results: list[dict]) -> None:
    def count(key: str) -> int:
        return sum(bool(result[key]) for result in results)

    print(f"{case}, {len(results)} seeds, {np.mean([r['cpu'] for r in results]):.0f} CPU s each")
    print(f"  contact in {count('contact')}, split in {count('split')}")
    if case == "none" or case.startswith("empty"):
        ends, shares = ([result[key] for result in results] for key in ("end", "covered"))
        print(f"  claimed in {count('claims')}, at rest in no_signal in {count('at_rest')}")
        print(f"  median stop {np.median(ends) - REST:.0f} s, least covered {min(shares):.1%}")
        return
    times = np.array([r["end"] if r["found"] else math.inf for r in results])
    ratios = times / [result["straight"] for result in results]
    _, misses, radii, _ = np.reshape([claim for r in results for claim in r["claims"]], (-1, 4)).T
    print(f"  found {count('found')}; missed", [r["seed"] for r in results if not r["found"]])
    print(f"  median {np.median(times):.0f} s, {np.median(ratios):.2f} times the straight line's")
    print(f"  of {len(misses)} claims {sum(misses >= NEAR)} are far, {sum(misses <= radii)} held")


def plot(case: str, seed: int, file: Path) -> None:
    from matplotlib.figure import Figure

    path = []
    print(run(case, seed, lambda loop: path.append(loop.world.poses[:, :2])))
    keys, figure = scenario(case, seed), Figure(figsize=(9, 6))
    axes = figure.add_subplot(aspect="equal")
    axes.plot(*np.transpose(path, (2, 0, 1)), linewidth=0.8)
    for source in keys.field.sources:
        axes.plot(*source.at, "k*")
    for edge in floor.edges() if (floor := keys.floor()) else ():
        axes.plot(edge.real, edge.imag, "k", linewidth=0.5)
    figure.savefig(file)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("case", choices=LIMITS)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int, nargs="?")
    parser.add_argument("--lawnmower", action="store_true")
    parser.add_argument("--log", type=Path, help="one line of JSON for each seed")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    case, log = arguments.case, arguments.log

    def each(seed: int) -> dict | None:
        legs = Lawnmower() if arguments.lawnmower else touring.next_leg
        with mock.patch.object(touring, "next_leg", legs):
            return plot(case, seed, arguments.plot) if arguments.plot else run(case, seed)

    if arguments.plot:
        each(arguments.first)
    else:
        tally(case, results_of(each, arguments.first, arguments.last, log))


if __name__ == "__main__":
    main()
