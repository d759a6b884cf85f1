"""Two halves of a swarm pull apart for a minute, with examples/barrier.py and without.

    python test/bench/barrier.py --seeds 1000 100

A seed draws 6 to 16 robots on a grid that is jittered and turned, a holonomic or differential
base, and a loss of 0 or 30%. `keep_connected` is off.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))

from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.spectrum import weighted_connectivity


def scenario(seed, folder, most, duration, control):
    random = np.random.default_rng([seed, 20])
    count = int(random.integers(6, most + 1))
    rows, columns = np.divmod(np.arange(count), np.ceil(np.sqrt(count)))
    places = 1.6 * (rows + 1j * columns) + random.uniform(-0.4, 0.4, (count, 2)) @ (1, 1j)
    places = (places - places.mean()) * np.exp(2j * np.pi * random.random())
    layout = Path(folder, "layout.csv")
    layout.write_text("".join(f"{i},{p.real},{p.imag}\n" for i, p in enumerate(places.tolist())))
    return Scenario(
        layout=str(layout),
        seed=seed,
        duration=duration,
        loss=float(random.choice([0, 0.3])),
        controller="barrier:PullApart",
        control=control,
        robot={"keep_connected": False, "base": str(random.choice(["holonomic", "differential"]))},
    )


def trial(drawn):
    """When the swarm split, if it did; its least weighted λ₂; by how much it grew longer, m."""
    loop, least = Loop(Roster(drawn)), np.inf
    world = loop.world
    length = np.ptp(world.poses[:, 0])
    while not world.finished and least > 0:
        loop.step()
        value = weighted_connectivity(world.poses[:, :3], world.links, world.present, drawn.radius)
        least = min(least, value)
    return world.time if least == 0 else np.nan, least, np.ptp(world.poses[:, 0]) - length


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs=2, default=[1000, 100])
    parser.add_argument("--most", type=int, default=16, help="robots")
    parser.add_argument("--duration", type=float, default=60)
    parser.add_argument("--control", nargs="*", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    seeds = range(given.seeds[0], sum(given.seeds))
    for barrier in (True, False):
        control = dict(pair.split("=") for pair in given.control) | {"barrier": barrier}
        with tempfile.TemporaryDirectory() as folder:
            drawn = (scenario(seed, folder, given.most, given.duration, control) for seed in seeds)
            splits, least, growth = np.array([trial(each) for each in drawn]).T
        held = np.isnan(splits)
        print(f"barrier {barrier}: connected in {held.sum()} of {len(seeds)}", end="")
        if held.any():
            print(
                f"; least λ₂ {least[held].min():.3f}, in the median {np.median(least[held]):.3f}; "
                f"longer by {np.median(growth[held]):.1f} m",
                end="",
            )
        if not held.all():
            print(f"; split after {np.nanmedian(splits):.1f} s", end="")
            print(f", seeds {np.array(seeds)[~held].tolist()}" * barrier, end="")
        print(flush=True)


if __name__ == "__main__":
    main()
