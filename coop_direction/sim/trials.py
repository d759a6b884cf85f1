"""Runs all of a scenario's trials and sums them up."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

from joblib import Parallel, delayed

from coop_direction.errors import InputError
from coop_direction.sim.batch import engine as batch
from coop_direction.sim.curves import Tracer
from coop_direction.sim.loop import Loop
from coop_direction.world.frames import Frame
from coop_direction.world.roster import Roster
from coop_direction.world.sample_log import OnSamples
from coop_direction.world.score import Outcome, summarize

ENGINES = ("auto", "agents", "batch")
LARGE = 500

OnFrame = Callable[[Frame], None]
OnTicks = Callable[[int], object]


def simulate(
    roster: Roster,
    on_frame: OnFrame | None = None,
    on_ticks: OnTicks | None = None,
    workers: int = 1,
    engine: str = "auto",
    tracer: Tracer | None = None,
    on_samples: OnSamples | None = None,
) -> dict[str, Any]:
    """The summary. `on_frame` and `on_samples` see the last trial, and `on_ticks` counts all."""
    engine = choose_engine(roster, engine)
    if engine == "batch":
        trials = range(roster.scenario.trials)
        outcomes = batch.run(roster, trials, on_frame, on_ticks, tracer, on_samples)
    else:
        outcomes = _agent_trials(roster, on_frame, on_ticks, workers, tracer, on_samples)
    return {**summarize(roster, outcomes), "engine": engine}


def choose_engine(roster: Roster, engine: str = "auto") -> str:
    """`auto` takes the batch for a large swarm, or for many trials of robots that do not drive."""
    if engine not in ENGINES:
        raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r:.80}")
    scenario = roster.scenario
    pays = len(roster.ids) > LARGE or (scenario.trials > 1 and not scenario.moves)
    if engine == "agents" or (engine == "auto" and not pays):
        return "agents"
    obstacle = batch.obstacle(roster)
    if obstacle and engine == "batch":
        raise InputError(f"engine: the batch cannot simulate {obstacle}; use agents")
    if obstacle:
        logging.getLogger(__name__).warning(
            "Running the agents, which is slower: the batch cannot simulate %s.", obstacle
        )
    return "agents" if obstacle else "batch"


def _agent_trials(
    roster: Roster,
    on_frame: OnFrame | None,
    on_ticks: OnTicks | None,
    workers: int,
    tracer: Tracer | None,
    on_samples: OnSamples | None,
) -> Iterator[Outcome]:
    last = roster.scenario.trials - 1
    if last:
        with Parallel(n_jobs=workers) as parallel:
            for first in range(0, last, 2 * workers):
                trials = range(first, min(first + 2 * workers, last))
                jobs = (
                    delayed(_one_trial)(roster, t, tracer and Tracer(roster, tracer.measures))
                    for t in trials
                )
                for outcome, traced in parallel(jobs):
                    if tracer:
                        tracer.extend(traced)
                    yield outcome
                if on_ticks:
                    on_ticks(len(trials) * roster.ticks)
    yield _one_trial(roster, last, tracer, on_frame, on_ticks, on_samples)[0]


def _one_trial(
    roster: Roster,
    trial: int,
    tracer: Tracer | None,
    on_frame: OnFrame | None = None,
    on_ticks: OnTicks | None = None,
    on_samples: OnSamples | None = None,
) -> tuple[Outcome, Tracer | None]:
    loop = Loop(roster, trial)
    loop.world.on_samples = on_samples

    def show(frame: Frame) -> None:
        if tracer:
            tracer.note_frame(frame, loop.world)
        if on_frame:
            on_frame(frame)

    return loop.run(show if tracer or on_frame else None, on_ticks), tracer
