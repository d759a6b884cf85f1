"""Rounds, bytes and tracking error of the eigen node's methods beside power iteration.

    python test/bench/swarm_spectrum.py still --robots 1000 --methods partitioned power
    python test/bench/swarm_spectrum.py moving --robots 100

A round is one tick. Robots stand on a jittered unit grid with radius 1.5; moving ones circle
their places while the grid breathes by 12% once a minute.
"""

import argparse
import gc
import json
import sys
import time
import types
from pathlib import Path

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from eigen_swarm import EigenSwarm, disc_links, scattered
from power_iteration import ROUND_BYTES, fewest_rounds, least_error

RADIUS = 1.5
ORBIT = 0.15
RATE = 10


class Circling:
    def __init__(self, count, seed, speed):
        random = np.random.default_rng([seed, 1])
        self.count = count
        self._places = scattered(count, seed)
        self._phases = random.uniform(0, 2 * np.pi, count)
        self._turns = random.choice([-1, 1], count) * random.uniform(0.5, 1.5, count)
        self._step = speed * RADIUS / ORBIT / RATE

    def links(self, tick):
        return disc_links(self.positions(tick), RADIUS)

    def positions(self, tick):
        angles = self._phases + self._turns * self._step * tick
        offsets = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        spacing = 1 + 0.12 * np.sin(2 * np.pi * tick / RATE / 60)
        moved = spacing * self._places + ORBIT * offsets
        return moved if self._step else self._places

    def laplacian(self, tick):
        links = self.links(tick)
        half = scipy.sparse.coo_matrix((np.ones(len(links)), links.T), (self.count, self.count))
        return laplacian(half + half.T).tocsr()

    def connectivity(self, tick):
        return eigsh(self.laplacian(tick).tocsc(), k=2, sigma=-0.01)[0].max()

    def largest(self):
        return eigsh(self.laplacian(0), k=1)[0][0]


def footprint(root):
    """Bytes of all that an object refers to, without code and classes."""
    seen, stack, total = set(), [root], 0
    while stack:
        item = stack.pop()
        if id(item) not in seen and not isinstance(
            item, (type, types.ModuleType, types.FunctionType)
        ):
            seen.add(id(item))
            total += sys.getsizeof(item)
            stack += gc.get_referents(item)
    return total


def agents(graph, method, arguments):
    sensors = dict.fromkeys(range(0, graph.count, 10), 1)
    options = {"sensors": sensors, "seed": arguments.seed, "loss": arguments.loss}
    swarm = EigenSwarm(graph.count, [], method=method, radius=RADIUS, **options)
    return swarm.place(graph.positions(0))


def still(graph, method, arguments):
    """Rounds from a cold start until every robot is within 1%."""
    truth = graph.connectivity(0)
    if method == "power":
        rounds = fewest_rounds(graph.laplacian(0), truth, graph.largest())
        return {
            "rounds": rounds,
            "bytes_a_node": rounds * ROUND_BYTES,
            "largest_message": ROUND_BYTES,
        }
    swarm = agents(graph, method, arguments)
    while not (error := np.abs(swarm.read("algebraic_connectivity") / truth - 1).max()) < 0.01:
        if swarm.ticks >= 5000:
            return {"rounds": None}
        swarm.step()
    return {
        "rounds": swarm.ticks,
        "bytes_a_node": round(swarm.bytes / graph.count),
        "largest_message": swarm.largest,
        "memory_a_node": round(np.median([footprint(a) for a in list(swarm.agents.values())[:30]])),
        "error": float(error),
    }


def moving(graph, method, arguments):
    """Mean relative error over robots and the last minute; no value counts as 100%."""
    ticks = round(arguments.duration * RATE)
    samples = {
        tick: graph.connectivity(tick) for tick in range(max(0, ticks - 60 * RATE), ticks, RATE)
    }
    errors = []
    if method == "power":
        error = least_error([graph.laplacian(tick) for tick in range(ticks)], samples)
        return {"error": error, "bytes_a_second": ROUND_BYTES * RATE}
    swarm, started = agents(graph, method, arguments), time.process_time()
    for tick in range(ticks):
        swarm.place(graph.positions(tick))
        swarm.step()
        if tick in samples:
            errors.append(np.abs(swarm.read("algebraic_connectivity") / samples[tick] - 1))
    truths = np.array(list(samples.values()))
    return {
        "error": float(np.nan_to_num(errors, nan=1.0).mean()),
        "without_value": float(np.isnan(errors).mean()),
        "error_of_a_constant": float(np.abs(np.median(truths) / truths - 1).mean()),
        "bytes_a_second": round(swarm.bytes / graph.count / arguments.duration),
        "cpu_us_a_tick": round(1e6 * (time.process_time() - started) / graph.count / ticks),
    }


def idle(graph, method, arguments):
    """The cost of a settled swarm: the agents, their link reporters and this script's radio."""
    swarm = agents(graph, method, arguments).run(40)
    swarm.messages = swarm.bytes = 0
    started = time.process_time()
    swarm.run(20)
    node_seconds = 20 * graph.count
    return {
        "cpu_us_a_tick": round(1e6 * (time.process_time() - started) / node_seconds / RATE),
        "messages_a_second": round(swarm.messages / node_seconds, 1),
        "bytes_a_second": round(swarm.bytes / node_seconds),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=("still", "moving", "idle"))
    parser.add_argument("--robots", type=int, nargs="+", default=[30, 100])
    parser.add_argument("--methods", nargs="+", default=["gossip", "partitioned", "power"])
    parser.add_argument("--speed", type=float, default=0.02, help="of circling, radii a second")
    parser.add_argument("--duration", type=float, default=90, help="of a moving run, s")
    parser.add_argument("--loss", type=float, default=0, help="power iteration is spared it")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    case = {"still": still, "moving": moving, "idle": idle}[arguments.case]
    speed = arguments.speed if case is moving else 0
    for count in arguments.robots:
        for method in arguments.methods:
            if case is idle and method == "power":
                continue
            result = case(Circling(count, arguments.seed, speed), method, arguments)
            print(json.dumps({"robots": count, "method": method, **result}), flush=True)


if __name__ == "__main__":
    main()
