"""A built-in scenario over many seeds: both updates, with loss, and with no cooperation."""

import argparse
import math
import sys

import numpy as np
from joblib import Parallel, delayed

from coop_direction.motion.states import State
from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

CASES = {
    "decaying": {},
    "decaying-loss": {"loss": 0.3},
    "fusion": {"update": "fusion"},
    "fusion-loss": {"update": "fusion", "loss": 0.3},
    "alone": {"update": "fusion", "loss": 1},
    "alone-all-sensing": {"update": "fusion", "loss": 1, "sensors": list(range(12))},
}


def trial(name, case, seed):
    loop = Loop(Roster(load_scenario(name, {**CASES[case], "seed": seed})))
    accused, settled_at = False, math.nan
    while not loop.world.finished:
        loop.step()
        robots = loop.robots.values()
        if not all(robot.state is State.SETTLED for robot in robots):
            settled_at = math.nan
        elif math.isnan(settled_at):
            settled_at = loop.time
        accused |= any(robot.belief and robot.belief.faulty for robot in robots)
    end = loop.world.outcome(loop.observed())
    row = (end.arrived, end.source_distance, end.min_separation, end.contacts)
    row += (end.connected_fraction, settled_at, accused)
    print(case, seed, *(f"{value:.4g}" for value in row), file=sys.stderr, flush=True)
    return row


def summary(case, rows):
    arrived, miss, separation, contacts, connected, settled_at, accused = np.array(rows).T
    settled = settled_at[np.isfinite(settled_at)]
    return (
        f"{case:18} arrived {arrived.sum():.0f}/{len(rows)}, "
        f"miss median {np.median(miss):.2f} worst {miss.max():.2f} m, "
        f"least separation {separation.min():.2f} m, {contacts.sum():.0f} contacts, "
        f"connected {connected.mean():.2%}, all settled in {len(settled)}"
        + (f" (median {np.median(settled):.0f} s)" if len(settled) else "")
        + f", a sensor called faulty in {accused.sum():.0f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="source-seeking")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    for case in arguments.cases:
        rows = Parallel(arguments.workers)(
            delayed(trial)(arguments.scenario, case, seed) for seed in seeds
        )
        print(summary(case, rows), flush=True)


if __name__ == "__main__":
    main()
