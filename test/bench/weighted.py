"""The eigen nodes' weighted λ₂ and its gradient, beside dense LAPACK's on the true positions.

    python test/bench/weighted.py --robots 6 12 30 --loss 0 0.3 --seeds 100 10

Whole robots and eigen nodes run, with a radius of 3 m. Each robot goes at 0.3 m/s to one random
waypoint after another, turning at 1 m/s². In `mill` its waypoints lie within 1.2 m of its place on
a grid of 1.8 m. In `roam` they lie anywhere in a square of 3.2 m² a robot, so the swarm is often
about to split. Every node counts at every tick after the first 2 s at which the swarm is whole,
and one with no value is a miss. λ₂ is simple where λ₃ is at least a fifth greater.
"""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from eigen_swarm import weighted_truth

from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

RADIUS, SPEED, PITCH, RATE = 3.0, 0.3, 1.8, 10


def tracks(world, count, seed, duration):
    random = np.random.default_rng([seed, count])
    grid = PITCH * np.column_stack(np.divmod(np.arange(count), np.ceil(np.sqrt(count))))
    middle, half = (grid, 1.2) if world == "mill" else (grid.mean(axis=0), PITCH * count**0.5 / 2)
    place, velocity, goal, frames = grid.copy(), np.zeros_like(grid), grid.copy(), []
    for _ in range(round(duration * RATE) + 1):
        frames.append(place.copy())
        there = np.linalg.norm(goal - place, axis=1) < 0.1
        goal[there] = (middle + random.uniform(-half, half, grid.shape))[there]
        change = SPEED * (goal - place) / np.linalg.norm(goal - place, axis=1)[:, None] - velocity
        velocity += change / np.maximum(1, RATE * np.linalg.norm(change, axis=1))[:, None]
        place += velocity / RATE
    return np.array(frames)


def trial(path, seed, options):
    """Relative errors of λ₂; those of the gradient's direction; the bytes a node sends a second."""
    loop = Loop(Roster(Scenario(tracks=[str(path)], radius=RADIUS, seed=seed, **options)))
    errors, angles, sent = [], [], np.zeros(len(loop.eigens))
    for index, eigen in loop.eigens.items():

        def counted(now, tick=eigen.tick, index=index):
            payloads = tick(now)
            sent[index] += sum(map(len, payloads))
            return payloads

        eigen.tick = counted
    while not loop.world.finished:
        values, gradients = weighted_truth(loop.world.poses[:, :3], RADIUS)
        loop.step()
        if loop.time < 2 or values[1] < 1e-9:
            continue
        for eigen, gradient in zip(loop.eigens.values(), gradients, strict=True):
            answer = eigen.weighted()
            errors.append(abs(answer.connectivity / values[1] - 1) if answer else np.inf)
            if values[2] >= 1.2 * values[1]:
                told = complex(*answer.gradient[:2]) if answer else 0
                off = np.angle(told / complex(*gradient[:2]), deg=True) if told else 180
                angles.append(abs(off))
    return errors, angles, sent.max() / loop.time


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--worlds", nargs="+", default=["mill", "roam"])
    parser.add_argument("--robots", type=int, nargs="+", default=[6, 12, 30])
    parser.add_argument("--loss", type=float, nargs="+", default=[0, 0.3])
    parser.add_argument("--position-noise", type=float, default=0)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 10], metavar=("FIRST", "COUNT"))
    parser.add_argument("--duration", type=float, default=60)
    given = parser.parse_args()
    for world, count, loss in itertools.product(given.worlds, given.robots, given.loss):
        options = {"loss": loss, "position_noise": given.position_noise}
        options["robot"] = {"position_error": max(0.02, 3 * given.position_noise)}
        results = []
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(given.seeds[0], sum(given.seeds)):
                np.save(
                    path := Path(folder, f"{seed}.npy"), tracks(world, count, seed, given.duration)
                )
                results.append(trial(path, seed, options))
        errors, angles = (np.concatenate([each[part] for each in results]) for part in (0, 1))
        print(
            f"{world}, {count} robots, loss {loss:g}: within 10% {np.mean(errors < 0.1):.1%}, "
            f"within 20% {np.mean(errors < 0.2):.1%}, median {np.median(errors):.1%}, no value "
            f"{np.isinf(errors).mean():.1%}; gradient off by {np.median(angles):.1f}°, "
            f"{np.percentile(angles, 90):.1f}° at the 90th percentile; "
            f"at most {max(each[2] for each in results):.0f} bytes a second",
            flush=True,
        )


if __name__ == "__main__":
    main()
