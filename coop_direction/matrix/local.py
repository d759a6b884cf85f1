"""The in-process transport: perfect links, or a simulated radio if any fault or graph is set."""

import itertools
from collections.abc import Sequence

from coop_direction.errors import InputError, RunError
from coop_direction.matrix.agent import Progress, Solution, assemble, run_agent
from coop_direction.matrix.checks import symmetric_matrix
from coop_direction.matrix.lockstep import Traffic, run_lockstep
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import Part, deal
from coop_direction.matrix.radio.interference import Interference
from coop_direction.matrix.radio.station import Station, default_names
from coop_direction.network.parameters import RadioParameters
from coop_direction.spectrum.lobpcg.operations import Array


def solve(matrix: object, start: Array | None = None, **parameters: object) -> Solution:
    """Eigenpairs of a dense or sparse symmetric matrix. Keywords are `SolverParameters`.

    `start` has up to k first guesses as its columns.
    """
    settings = SolverParameters.load(parameters)
    return solve_locally(deal(symmetric_matrix(matrix), settings), settings, start=start)


def solve_locally(
    parts: Sequence[Part],
    parameters: SolverParameters,
    progress: Progress | None = None,
    start: Array | None = None,
) -> Solution:
    if start is not None and len(start) != parts[0].size:
        raise InputError(f"start has {len(start)} rows, the matrix {parts[0].size}")
    extras = [
        (
            None if s.agent else progress,
            None if start is None else start.reshape(s.size, -1)[s.rows],
        )
        for s in parts
    ]
    if parameters.on_radio:
        adjacent, names = parameters.adjacent(len(parts)), default_names(len(parts))
        stations = [
            Station(part, parameters, RadioParameters(), names, adjacent[part.agent], 0, *extra)
            for part, extra in zip(parts, extras, strict=True)
        ]
        return simulate_radio(stations, parameters)
    traffic = Traffic()
    programs = {s.agent: run_agent(s, parameters, *extras[s.agent]) for s in parts}
    return assemble(run_lockstep(programs, traffic), traffic)


def simulate_radio(stations: Sequence[Station], parameters: SolverParameters) -> Solution:
    """In simulated time, in which a hop takes one tick and computing takes none."""
    faults = [Interference(parameters, station.agent) for station in stations]
    tick = max(0.01, parameters.delay / 4)
    for now in itertools.count(0.0, tick):
        alive = [station for station in stations if now < faults[station.agent].death]
        sent = [(s.agent, faults[s.agent].carry(now, s.tick(now))) for s in alive]
        for agent, arrivals in sent:
            for peer, payload in arrivals:
                stations[peer].hear(now + tick, agent, payload)
        if (solution := verdict(stations, alive)) is not None:
            return solution
    raise AssertionError


def verdict(stations: Sequence[Station], alive: Sequence[Station]) -> Solution | None:
    """The solution once every station has its part. Raises `RunError` if that cannot be."""
    outcomes = [station.outcome for station in stations if station.outcome is not None]
    if len(outcomes) == len(stations):
        traffic = Traffic(
            sum(station.traffic.messages for station in stations),
            sum(station.traffic.bytes for station in stations),
        )
        return assemble(outcomes, traffic)
    if any(station.outcome is None and station.failure is None for station in alive):
        return None
    # An agent that is cut off blames all the others; the larger side has the shorter story.
    failures = [station.failure for station in alive if station.failure is not None]
    dead = ", ".join(f"agent {station.agent}" for station in stations if station.outcome is None)
    raise RunError(min(failures, key=len, default=f"no answer from {dead}: dead"))
