"""Our consensus step beside DISROPT's, on the same line graph with the same weights.

    python -m venv VENV && VENV/bin/pip install disropt mpi4py mpich
    python test/bench/consensus_step.py VENV

DISROPT runs one MPI rank a robot, and a waiting rank spins. It is at its best with no more ranks
than cores, so the larger graph measures this machine as much as it does DISROPT.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

STEPS = {2: 2000, 8: 100}
LOOPBACK = {"FI_TCP_IFACE": "lo", "FI_SOCKETS_IFACE": "lo", "UCX_TLS": "self,sm"}


def disropt_rank(job):
    from disropt.agents import Agent
    from disropt.algorithms import Consensus
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    weights = job["weights"][world.rank]
    neighbors = [j for j, weight in enumerate(weights) if weight and j != world.rank]
    agent = Agent(in_neighbors=neighbors, out_neighbors=neighbors, in_weights=weights)
    consensus = Consensus(agent, np.array(job["start"][world.rank]))
    world.Barrier()
    began = time.perf_counter()
    consensus.run(iterations=job["steps"])
    ends = world.gather(consensus.get_result().tolist())
    if world.rank == 0:
        print(json.dumps({"seconds": time.perf_counter() - began, "ends": ends}))


def compare(venv, robots, steps):
    from coop_direction.learning.factory import make_rule
    from coop_direction.learning.rule import Heard, Tick
    from coop_direction.sim.batch.engine import Batch
    from coop_direction.world.roster import Roster
    from coop_direction.world.scenario import Scenario

    keys = {"graph": "line", "stepsize": "power:0", "measure_prob": 0, "initial": (0, 5)}
    roster = Roster(Scenario(robots=robots, duration=steps / 10, **keys))
    neighbors = [[j for j in (i - 1, i + 1) if 0 <= j < robots] for i in range(robots)]
    weights = np.zeros((robots, robots))
    for i, others in enumerate(neighbors):
        weights[i, others] = [1 / (4 * max(len(others), len(neighbors[j]))) for j in others]
        weights[i, i] = 1 - weights[i].sum()

    batch = Batch(roster, [0], error_bars=False)
    job = {"weights": weights.tolist(), "start": batch.estimates[0].tolist(), "steps": steps}
    # The default launcher would listen on every interface.
    command = [venv / "bin/mpiexec.gforker", "-n", str(robots)]
    command += [venv / "bin/python", __file__, "--rank", json.dumps(job)]
    theirs = json.loads(subprocess.check_output(command, env={**os.environ, **LOOPBACK}))

    began = time.perf_counter()
    for _ in range(steps):
        batch.step()
    batch_seconds = time.perf_counter() - began

    rules = [make_rule(roster.parameters(i), name, i) for i, name in enumerate(roster.names)]
    began = time.perf_counter()
    for tick in range(steps):
        sent = [rule.encode(995) for rule in rules]
        ends = []
        for rule, others in zip(rules, neighbors, strict=True):
            heard = [Heard("", len(neighbors[j]), 0.1, rule.decode(sent[j])) for j in others]
            ends.append(rule.step(Tick(tick / 10, heard, [], None, None)).estimate)
    rule_seconds = time.perf_counter() - began

    gap = np.abs(np.array([ends, batch.estimates[0]]) - theirs["ends"]).max()
    assert gap < 1e-9
    times = {"DISROPT": theirs["seconds"], "rules": rule_seconds, "batch": batch_seconds}
    shown = ", ".join(f"{name} {1e6 * seconds / steps:,.0f}" for name, seconds in times.items())
    print(f"{robots} robots, µs a step of the whole graph: {shown}; results within {gap:.0e}")


if __name__ == "__main__":
    if sys.argv[1] == "--rank":
        disropt_rank(json.loads(sys.argv[2]))
    else:
        for count, length in STEPS.items():
            compare(Path(sys.argv[1]), count, length)
