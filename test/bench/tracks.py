"""Learning and connectivity on recorded movement: a herd of goats and a school of fish.

    python test/bench/tracks.py DATA [--trials R] [--only error|connectivity] [--fish-radius PX]

DATA holds goats/*.csv (swarm-lab/trackdf) and fish/trajectories.npy (fjhheras/trajectorytools).
"""

import argparse
from pathlib import Path

import numpy as np

from coop_direction.report.record import Record
from coop_direction.report.series import Series
from coop_direction.sim.loop import Loop
from coop_direction.sim.trials import simulate
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario


def report_error(name, settings, trials):
    """At the last tick, over many trials of the vectorised engine."""
    for update in ("decaying", "fusion"):
        roster = Roster(Scenario(**settings, update=update, trials=trials))
        summary = simulate(roster, engine="batch")
        error, central = summary["rms_error"], summary["central_rms_error"]
        print(
            f"{name}, {update}: error {error:.4f}, central server {central:.4f}, "
            f"ratio {error / central:.2f}",
            flush=True,
        )


def report_connectivity(name, settings):
    """Every eigen node in every frame, against the true λ₂ of its own part. One trial is all."""
    roster, frames = Roster(Scenario(**settings)), []
    outcome = Loop(roster).run(frames.append)
    run = Series(Record("simulate", roster.ids, (), None, tuple(frames)))
    linked = run.present & (run.part_connectivity > 0)
    off = np.abs(run.connectivity[linked] / run.part_connectivity[linked] - 1)
    off = np.nan_to_num(off, nan=np.inf)  # A node with no value is a miss.
    split = np.array([frame.true_connectivity == 0 for frame in frames])[linked.nonzero()[0]]
    print(
        f"{name}: connected {outcome.connected_fraction:.0%} of the time, λ₂ off by a median of "
        f"{np.median(off):.1%}, within 10% in {np.mean(off < 0.1):.0%} of readings; while split, "
        f"{np.median(off[split]):.1%} and {np.mean(off[split] < 0.1):.0%}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--only", choices=("error", "connectivity"))
    parser.add_argument("--animals", nargs="+", default=["fish", "goats"])
    parser.add_argument("--fish-radius", type=float, default=400)
    options = parser.parse_args()
    cases = {
        "fish": {
            "tracks": [str(options.data / "fish")],
            "radius": options.fish_radius,
            "sensors": range(10),
        },
        "goats": {"tracks": [str(options.data / "goats")], "radius": 50},
    }
    for name in options.animals:
        settings = cases[name]
        if options.only != "connectivity":
            report_error(name, settings, options.trials)
        if options.only != "error":
            report_connectivity(name, settings)


if __name__ == "__main__":
    main()
