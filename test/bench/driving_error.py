"""The error of a driving swarm's estimate, beside a central mean over the best fixed window.

    python test/bench/driving_error.py [--seed K] [--worlds N] [--trials N] [--only TEXT]

Each seed draws a hill or a ridge, a speed, three to six sensors among twelve robots, and their
noise. The swarm keeps its shape and steers by the true mean gradient, so its path depends neither
on guidance nor on the estimate. It turns slowly, and so swings across a ridge. It stops one radius
from the source, or after a minute.

The central mean has every reading at once. Its window is the one that, in hindsight, gives the
least error in that world. An error is the rms distance from the present mean gradient at the
sensors, as a share of the rms length of that gradient.
"""

import argparse
import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import chi2

from coop_direction.sensing.records import VERDICT, Floats, Verdict, squared
from coop_direction.sim.batch import updates
from coop_direction.sim.batch.radio import Radio
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.sensors import SensorBank
from coop_direction.world.truth import Truth

RULES = {"decaying": updates.Auto, "fusion": updates.Fusion}
RADIUS = 2.5  # m
TURN_RATE = 0.5  # rad/s
FIRST_SCORED = 30  # tick
WINDOWS = np.unique(np.geomspace(1, 600, 30).round().astype(int))  # ticks


class Drive(NamedTuple):
    keys: dict[str, Any]
    offsets: Floats  # (ticks, 3), from where the robots start
    gradients: Floats  # (ticks, sensors, 2)


class Score(NamedTuple):
    error: float
    central: float
    covered: float  # by the 95% region of `variance`
    covered_by_noise: float  # by that of `noise`
    muted: float  # share of the time for which some sensor is left out
    disputed: float
    named: float  # share of the trials in which a sensor is ever named


def draw(shape: str, unit: bool, seed: int) -> Drive:
    random = np.random.default_rng(seed)
    if shape == "hill":
        width, bearing = random.uniform(4, 10), random.uniform(-math.pi, math.pi)
        at = random.uniform(1.5, 2.5) * width * np.array([math.cos(bearing), math.sin(bearing)])
        field: dict[str, Any] = {"kind": "gaussian"}
    else:
        width, bearing = 0.3 * 5 ** random.random(), random.uniform(-math.pi, math.pi)
        upwind = np.array([math.cos(bearing), math.sin(bearing)])
        at = random.uniform(12, 40) * upwind + random.uniform(-6, 6) * upwind[::-1] * (1, -1)
        field = {"kind": "plume", "wind": (-upwind).tolist()}
    keys = {
        "seed": seed,
        "robots": 12,
        "radius": RADIUS,
        "sensors": random.choice(12, random.integers(3, 7), replace=False).tolist(),
        "measure_prob": random.choice([0.2, 0.5, 1.0]),
        "unit_readings": unit,
        "field": {**field, "sources": [{"at": at.tolist(), "width": width, "strength": 10}]},
    }
    offsets, gradients = steer(Roster(Scenario.load(keys)), at, random.uniform(0.2, 0.7))
    noise = 0.05 * 10 ** random.random() * math.sqrt(squared(gradients).mean())
    return Drive({**keys, "noise": noise}, offsets, gradients)


def steer(roster: Roster, source: Floats, speed: float) -> tuple[Floats, Floats]:
    truth, places = Truth(roster.scenario), roster.start[roster.sensors, :3]
    offset, heading, step = np.zeros(3), None, 1 / roster.scenario.rate
    offsets, gradients = [], []
    while len(offsets) * step < 60 and math.dist((places + offset).mean(0)[:2], source) > RADIUS:
        offsets.append(offset)
        gradients.append(truth.gradients(places + offset, 0.0))
        uphill = math.atan2(*gradients[-1].mean(axis=0)[::-1])
        heading = uphill if heading is None else heading
        turn = math.remainder(uphill - heading, math.tau)
        heading += min(max(turn, -TURN_RATE * step), TURN_RATE * step)
        offset = offset + speed * step * np.array([math.cos(heading), math.sin(heading), 0.0])
    return np.array(offsets), np.array(gradients)


def score(drive: Drive, update: str, trials: range) -> Score:
    roster = Roster(Scenario.load({**drive.keys, "update": update}))
    rule, radio = RULES[update](roster, trials), Radio(roster, trials)
    bank, links, truths = SensorBank(roster, trials), roster.links(), drive.gradients.mean(axis=1)
    present, limit = np.ones(len(roster.ids), dtype=bool), chi2.ppf(0.95, 2)
    heard, looks, named = [], [], np.zeros(len(trials), dtype=bool)
    for tick, (offset, gradients) in enumerate(zip(drive.offsets, drive.gradients, strict=True)):
        radio.listen(links)
        taken, readings = bank.read(gradients)
        heard.append(np.column_stack([taken.sum(1), (taken[..., None] * readings).sum(1)]))
        places = roster.start[:, :3] + offset
        rule.step(updates.BatchTick(radio, taken, readings, places, present, 0.0 * present))
        if tick >= FIRST_SCORED and tick % 3 == 0:
            errors = squared(np.nan_to_num(rule.estimates) - truths[tick])
            beliefs = [belief for belief in rule.beliefs() if belief]
            table, ages = rule.ledgers.table(np.s_[0])
            verdicts = (table[..., VERDICT] * (ages < np.inf)).max(axis=-1)
            named |= verdicts > Verdict.DOUBTED
            looks.append(
                [
                    errors.mean(),
                    (errors <= limit * rule.variances).mean(),
                    np.mean(
                        [squared(b.estimate - truths[tick]) <= limit * b.noise for b in beliefs]
                    ),
                    (verdicts > Verdict.HEALTHY).mean(),
                    np.mean([belief.disputed for belief in beliefs]),
                ]
            )
    error, *shares = np.mean(looks, axis=0)
    errors = np.array([error, best_window(np.array(heard), truths)])
    return Score(*np.sqrt(errors / squared(truths[FIRST_SCORED:]).mean()), *shares, named.mean())


def best_window(heard: Floats, truths: Floats) -> float:
    """The least mean squared error. `heard` is (ticks, trials): a count, then a sum of readings."""
    totals = np.cumsum([0 * heard[0], *heard], axis=0)
    ticks = np.arange(FIRST_SCORED, len(heard), 3)
    sums = totals[ticks + 1] - totals[np.maximum(ticks + 1 - WINDOWS[:, None], 0)]
    means = sums[..., 1:] / np.maximum(sums[..., :1], 1)
    return float(squared(means - truths[ticks, None]).mean(axis=(1, 2)).min())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1000, help="the first; tune below 1000")
    parser.add_argument("--worlds", type=int, default=20)
    parser.add_argument("--trials", type=int, default=4, help="in each world")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    given = parser.parse_args()
    print("Errors and their ratio are medians over the worlds, and the rest are means.")
    print(f"{'':24}error central ratio worst | covered by noise | muted disputed named")
    for shape, unit, update in itertools.product(("hill", "ridge"), (False, True), RULES):
        label = f"{shape:6}{'unit' if unit else 'gradient':9}{update:9}"
        if not re.search(given.only, label):
            continue
        drives = [draw(shape, unit, given.seed + world) for world in range(given.worlds)]
        scores = np.array([score(drive, update, range(given.trials)) for drive in drives])
        middle, mean = Score(*np.median(scores, axis=0)), Score(*scores.mean(axis=0))
        ratios = scores[:, 0] / scores[:, 1]
        print(
            f"{label}{middle.error:5.3f} {middle.central:7.3f} {np.median(ratios):5.2f}",
            f"{ratios.max():5.2f} | {mean.covered:7.0%} {mean.covered_by_noise:8.0%} |",
            f"{mean.muted:5.1%} {mean.disputed:8.1%} {mean.named:5.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
