"""The simulations of Leonard and Olshevsky's section 3, on the simulator's vectorised engine.

One node reads at every tick, and estimates start uniformly in [0, 5]. The paper gives neither
the truth nor the noise: here μ = 0 and σ = 1, with no link noise.
"""

import itertools
import math
import multiprocessing
import signal
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coop_direction.sim.batch.engine import Batch
from coop_direction.theory.claims import (
    METHODS,
    PAPER_ROBOTS,
    PRINTED,
    STATED_TICKS,
    THRESHOLD,
    Run,
    Runs,
)
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

GRAPHS = ("complete", "star", "line", "lollipop")
_SIZES = 5
_RATE = 10.0
_PATIENCE = 30  # A run gives up after this many times its likely length.
_LOOKS = 100  # The error is looked at each time that the tick has grown by one part in this.


class Job(NamedTuple):
    """It runs until every trial has crossed the threshold, and for at least `ticks`."""

    graph: str
    method: str
    robots: int
    ticks: int

    @property
    def likely_ticks(self) -> int:
        thin = self.graph in ("line", "lollipop")
        crossing = {
            PRINTED: 8 * self.robots**2.7 if thin else 80 * self.robots,
            "auto": 4 * self.robots + 20,
            "fusion": self.robots + 10,
        }
        return max(self.ticks, round(crossing[self.method]))

    @property
    def effort(self) -> int:
        """For the order of work and the progress bar. Ticks that pass records on cost more."""
        return self.likely_ticks * (1 if self.method == PRINTED else 15)


def plan(robots: int) -> list[Job]:
    """The longest first. Only the largest graphs run on, to draw their error over time."""
    sizes = sorted({max(2, round(robots * step / _SIZES)) for step in range(1, _SIZES + 1)})
    jobs = []
    for graph, method, size in itertools.product(GRAPHS, METHODS, sizes):
        ticks = STATED_TICKS["star"] * (size / PAPER_ROBOTS) ** 2
        if method == PRINTED and graph in ("line", "lollipop"):
            ticks = max(ticks, STATED_TICKS["line"] * (size / PAPER_ROBOTS) ** 3)
        jobs.append(Job(graph, method, size, round(ticks) if size == robots else 0))
    return sorted(jobs, key=lambda job: -job.effort)


def run_all(
    jobs: list[Job], trials: int, seed: int, workers: int, show: Callable[[float], object]
) -> Runs:
    """`show` is told several times a second what share of the work is done."""
    context = multiprocessing.get_context("spawn")
    done = context.RawArray("d", len(jobs))
    efforts = np.array([job.effort for job in jobs])
    # Workers inherit this, so that on Ctrl-C they stay quiet and the parent ends them.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        pool = context.Pool(workers, _start_worker, [done])
    finally:
        signal.signal(signal.SIGINT, handler)
    with pool:
        tasks = [(slot, job, trials, seed) for slot, job in enumerate(jobs)]
        results = pool.starmap_async(_work, tasks, chunksize=1)
        while not results.ready():
            results.wait(0.2)
            show(float(efforts @ done[:] / efforts.sum()))
    runs: dict[tuple[str, str], dict[int, Run]] = {
        key: {} for key in itertools.product(GRAPHS, METHODS)
    }
    for job, run in zip(jobs, results.get(), strict=True):
        runs[job.graph, job.method][job.robots] = run
    return runs


_done: Any = None  # In a worker: each job's share done, in memory shared with the parent.


def _start_worker(done: Any) -> None:
    global _done
    _done = done


def _work(slot: int, job: Job, trials: int, seed: int) -> Run:
    def on_tick(tick: int) -> None:
        _done[slot] = min(tick / job.likely_ticks, 1.0)

    run = run_one(job, trials, seed, on_tick)
    _done[slot] = 1.0
    return run


def run_one(
    job: Job, trials: int, seed: int, on_tick: Callable[[int], object] = lambda _: None
) -> Run:
    most = _PATIENCE * job.likely_ticks
    scenario = Scenario(
        graph=job.graph,
        robots=job.robots,
        target=(0.0,),
        initial=(0.0, 5.0),
        measure_prob=1.0,
        noise=1.0,
        update="fusion" if job.method == "fusion" else "decaying",
        stepsize="auto" if job.method == "fusion" else job.method,
        seed=seed,
        rate=_RATE,
        duration=most / _RATE,
    )
    batch = Batch(Roster(scenario), range(trials), error_bars=False)
    ticks, errors, crossings = [], [], np.full(trials, math.inf)
    look = 1
    for tick in range(1, most + 1):
        batch.step()
        if tick in (look, job.ticks):
            look = tick + 1 + tick // _LOOKS
            on_tick(tick)
            ticks.append(tick)
            errors.append(np.abs(batch.estimates).max(axis=(1, 2)))
            crossings[(errors[-1] < THRESHOLD) & (crossings > tick)] = tick
            if tick >= job.ticks and np.isfinite(crossings).all():
                break
    return Run(np.array(ticks, dtype=float), np.array(errors), crossings)
