"""The time that `analyze` predicts to reach an error, against the time that `simulate` takes.

Usage: prediction.py DATA_FOLDER. The lab layout is the Intel Berkeley Research lab's.
"""

import sys
from pathlib import Path

import numpy as np

from coop_direction.sim.batch.engine import Batch
from coop_direction.theory.analysis import analyze
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

TRIALS = 60
ERRORS = (0.8, 0.5, 0.3, 0.2, 0.1, 0.05, 0.03)
LONGEST = {"auto": 1500, "power:0.25": 10_000, "power:0.6": 10_000, "fusion": 1000}


def cases(data):
    lab = {
        "layout": str(data / "intel_lab/mote_locs.txt"),
        "radius": 8.2,
        "sensors": "1,10,19,28,37,46",
    }
    paper = {"measure_prob": 1, "noise": 1, "target": (1,)}
    return {
        "Intel lab": lab,
        "Intel lab, 30% loss": {**lab, "loss": 0.3},
        "grid of 12": {},
        "grid, unequal noise": {"sensor_noise": (0.2, 0.5, 1.5)},
        "grid, link noise": {"link_noise": 0.3},
        "complete 40": {**paper, "graph": "complete", "robots": 40},
        "star 20, from U[0,5]": {**paper, "graph": "star", "robots": 20, "initial": (0, 5)},
        "line 10": {**paper, "graph": "line", "robots": 10},
    }


def ratios(roster, longest):
    """Simulated over predicted time, for each error that is predicted to come soon enough."""
    predicted = {error: analyze(roster, error)["predicted_ticks"] for error in ERRORS}
    predicted = {e: ticks for e, ticks in predicted.items() if ticks and ticks <= longest}
    batch, curve = Batch(roster, range(TRIALS), error_bars=False), []
    for _ in range(max((2 * ticks + 20 for ticks in predicted.values()), default=0)):
        batch.step()
        curve.append(((np.nan_to_num(batch.estimates) - batch.truth) ** 2).sum(axis=2).mean())
    # Where the error falls slowly, the last crossing of a noisy curve would be a stray peak.
    smooth = np.array([np.mean(curve[t - t // 20 : t + t // 20 + 1]) for t in range(len(curve))])
    return {
        error: (np.flatnonzero(smooth > error**2).max(initial=-1) + 2) / ticks
        for error, ticks in predicted.items()
    }


def main():
    found = {method: [] for method in LONGEST}
    for name, case in cases(Path(sys.argv[1])).items():
        for method, longest in LONGEST.items():
            if method == "fusion" and "link_noise" in case:
                continue
            how = {"update" if method == "fusion" else "stepsize": method}
            roster = Roster(Scenario(**case, **how, still=True, duration=1e4))
            each = ratios(roster, longest // (5 if "loss" in case else 1))
            found[method] += each.values()
            shown = "  ".join(f"{error}: {ratio:.2f}" for error, ratio in each.items())
            print(f"{name:<22} {method:<11} {shown}", flush=True)
    for method, each in found.items():
        print(f"{method}: {min(each):.2f} to {max(each):.2f} over {len(each)} predictions")


if __name__ == "__main__":
    main()
