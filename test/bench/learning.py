"""The accuracy figures of docs/benchmarks.md.

    python test/bench/learning.py DATA [PART ...] [--seed K] [--trials N] [--only TEXT]

DATA holds intel_lab/mote_locs.txt, the sensor positions of the Intel Berkeley Research Lab.
"""

import argparse
import functools
import itertools
import re
from pathlib import Path

import numpy as np
from scipy.stats import chi2

from coop_direction.sensing.records import CHANGED
from coop_direction.sim.batch.engine import Batch
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import load_scenario

UPDATES = ("decaying", "fusion")
report = functools.partial(print, flush=True)


def swarms(data):
    lab = {"layout": str(data / "intel_lab/mote_locs.txt"), "radius": 8.2}
    lab["sensors"] = "1,10,19,28,37,46"
    paper = {"robots": 40, "measure_prob": 1, "noise": 1}
    return {
        "lab": lab,
        "grid": {"robots": 12, "spacing": 2.5},
        "complete": {**paper, "graph": "complete"},
        "line": {**paper, "graph": "line"},
        "unequal": {**lab, "sensor_noise": "0.1,0.2,0.5,0.5,1,2"},
        "pair": {"robots": 6, "sensors": "0,5"},
        "lone": {"robots": 4, "sensors": "0"},
    }


def batches(arguments, names, variants, updates=UPDATES, duration=60):
    """A label and a batch for each combination whose label matches --only."""
    for update, name, keys in itertools.product(updates, names, variants):
        label = f"{update:9}{name:9}{keys or ''!s:44}"
        if re.search(arguments.only, label):
            keys = {"still": True, "seed": arguments.seed, "duration": duration, **keys}
            scenario = Scenario.load({**swarms(arguments.data)[name], **keys, "update": update})
            yield label, Batch(Roster(scenario), range(arguments.trials))


def advance(batch, seconds):
    while batch.world.time < seconds - 1e-9:
        batch.step()


def headings(batch):
    """Each trial's median heading error, in degrees."""
    estimates = np.nan_to_num(batch.estimates) @ (1, 1j)
    return np.median(np.abs(np.angle(estimates / (batch.truth @ (1, 1j)), deg=True)), axis=1)


def named(batch):
    """(trials, sensors): whether the first robot names the sensor as faulty."""
    sensors = np.arange(len(batch.roster.sensors))
    return (batch.rule.ledgers.named(np.s_[0])[..., None] == sensors).any(axis=-2)


def squared_errors(batch):
    return ((np.nan_to_num(batch.estimates) - batch.truth) ** 2).sum(axis=-1)


def coverage(batch):
    limits = chi2.ppf(0.95, len(batch.truth)) * batch.rule.variances.T
    return (squared_errors(batch) <= limits).mean()


def accuracy(label, batch):
    advance(batch, batch.roster.scenario.duration)
    errors = squared_errors(batch).mean()
    central = ((batch.central - batch.truth) ** 2).sum(axis=-1).mean()
    width = np.sqrt(len(batch.truth) * np.nanmedian(batch.rule.variances) / errors)
    changes = batch.rule.ledgers.table(np.s_[0])[0][..., CHANGED].any(axis=-1).sum()
    report(
        f"{label}{np.sqrt(errors / central):6.3f}x, covers {coverage(batch):.1%}, sd {width:.2f}x;",
        f"trials with a change: {changes}, that name a sensor: {named(batch).any(axis=1).sum()}",
    )


def constant(arguments):
    names = ("lab", "grid", "complete", "line", "unequal")
    for case in batches(arguments, names, [{}, {"loss": 0.3}]):
        accuracy(*case)


def links(arguments):
    variants = [{"link_noise": 0.1}, {"link_noise": 0.5}, {"one_way": 0.5}]
    for case in batches(arguments, ("lab", "grid"), variants, ["decaying"]):
        accuracy(*case)


def filtered(arguments):
    variants = [{"noise_correlation": 0.5}, {"noise_correlation": 0.9}]
    variants += [{"noise_window": 3}, {"noise_window": 10}]
    for case in batches(arguments, ("lab", "grid", "lone"), variants):
        accuracy(*case)


def flawed(arguments):
    stuck = [{"faults": [{"sensor": "0", "kind": "stuck", "start": at}]} for at in (0, 20)]
    for case in batches(arguments, ["lab"], [{"sensor_bias": 0.2}]):
        accuracy(*case)
    for case in batches(arguments, ["pair"], stuck):
        accuracy(*case)
    for label, batch in batches(arguments, ("lab", "grid"), [{"turn_rate": 1}]):
        shares = [advance(batch, seconds) or coverage(batch) for seconds in (20, 30, 45, 60)]
        report(label, "covers at 20, 30, 45, 60 s:", *(f"{share:.1%}" for share in shares))


def turns(arguments):
    for label, batch in batches(
        arguments, ["lab"], [{"turn_at": 300, "turn_by": 90}], duration=330
    ):
        blamed = False
        for seconds in range(300, 331):
            advance(batch, seconds)
            blamed |= named(batch).any(axis=1)
            if seconds in (305, 310, 330):
                report(f"{label}{seconds - 300:2} s on: {spread(headings(batch))}")
        report(f"{label}trials that name a sensor: {blamed.sum()}")
    variant = {"turn_at": 300, "turn_rate": 1}
    for label, batch in batches(arguments, ["lab"], [variant], duration=600):
        errors, covered, blamed = [], [], False
        for seconds in range(350, 601, 2):
            advance(batch, seconds)
            errors.append(headings(batch))
            covered.append(coverage(batch))
            blamed |= named(batch).any(axis=1)
        report(
            f"{label}peak {spread(np.max(errors, axis=0))}; covers {np.mean(covered):.1%};",
            f"trials that name a sensor: {blamed.sum()}",
        )


def faults(arguments):
    kinds = [{"kind": kind} for kind in ("stuck", "reversed", "flipping", "spikes")]
    kinds += [{"kind": "stuck", "value": "0,5"}, {"kind": "spikes", "share": 0.02}]
    variants = [{"faults": [{"sensor": "19", "start": at, **k}]} for k in kinds for at in (0, 60)]
    for label, batch in batches(arguments, ["lab"], variants, duration=180):
        errors, found, healthy = [], [], False
        begins = batch.roster.scenario.faults[0].start
        for seconds in range(30, 181):
            advance(batch, seconds)
            errors.append(headings(batch))
            healthy |= np.delete(named(batch), 2, axis=1).any(axis=1)
            if seconds - begins in (30, 60, 120):
                found.append(int(named(batch)[:, 2].sum()))
        report(
            f"{label} peak {spread(np.max(errors, axis=0))}; named in 30, 60, 120 s: {found};",
            f"a healthy one: {healthy.sum()}",
        )


def fields(arguments):
    """Still swarms with a source put anywhere near them, where no sensor may be named."""
    random = np.random.default_rng(arguments.seed)
    blamed = 0
    for case in range(arguments.trials):
        source = {"at": random.uniform(-8, 8, 2).tolist(), "width": random.uniform(2, 12)}
        keys = {
            "robots": 16,
            "field": {"sources": [{**source, "strength": 30}]},
            "sensors": random.choice(16, random.integers(3, 9), replace=False).tolist(),
            "unit_readings": case % 2 == 1,
            "noise": random.choice([0, 0.1, 0.5]),
        }
        more = {"still": True, "update": "fusion", "measure_prob": 0.4, "duration": 60}
        batch = Batch(Roster(Scenario.load({**keys, **more})), [case])
        advance(batch, 60)
        if named(batch).any():
            blamed += 1
            report(case, keys)
    report(f"fields that name a sensor: {blamed} of {arguments.trials}")


def seeking(arguments):
    """Twelve robots drive to a source, and from 5 s on one of their three sensors is wrong."""
    for kind in ("reversed", "stuck"):
        if arguments.only not in kind:
            continue
        totals = np.zeros(3, dtype=int)
        for seed in range(arguments.seed, arguments.seed + arguments.trials):
            fault = {"sensor": ("0", "5", "10")[seed % 3], "kind": kind, "start": 5}
            keys = {"field": {"sources": [{"at": [10, 3]}]}, "faults": [fault], "duration": 120}
            batch = Batch(Roster(Scenario.load({**keys, "seed": seed})), [0])
            ever, rested = False, 0
            while not batch.world.finished and rested < 10:  # seconds with every robot settled
                advance(batch, batch.world.time + 1)
                ever |= named(batch)[0]
                outcome = batch.outcomes()[0]
                rested = (rested + 1) * (outcome.settled == 1)
            found = [outcome.arrived, named(batch)[0, seed % 3], np.delete(ever, seed % 3).any()]
            totals += found
            report(f"{kind}, seed {seed}: {outcome.source_distance:.2f} m away;", *found)
        report(f"{kind}: arrived, named it, named a healthy one: {totals} of {arguments.trials}")


def demo(arguments):
    """The coverage of source-seeking, at each second."""
    shares = []
    for seed in range(arguments.seed, arguments.seed + arguments.trials):
        batch = Batch(Roster(load_scenario("source-seeking", {"seed": seed})), [0])
        seconds = range(2, round(batch.roster.scenario.duration) + 1)
        shares.append([advance(batch, second) or coverage(batch) for second in seconds])
    by_time = np.mean(shares, axis=0)
    report(f"covers {by_time.mean():.1%} in all, {by_time[-1]:.1%} at the end; each second:")
    report(*(f"{share:.0%}" for share in by_time))


def spread(errors):
    return f"median {np.median(errors):.1f}°, worst {errors.max():.1f}°"


if __name__ == "__main__":
    every = (constant, links, filtered, flawed, turns, faults, fields, seeking, demo)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument(
        "--only", default="", help="a regular expression for the labels of the cases to run"
    )
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given)
