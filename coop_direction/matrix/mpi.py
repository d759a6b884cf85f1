"""The MPI transport. A rank runs a run of agents in lockstep and holds only their parts."""

import functools
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NoReturn

from coop_direction.errors import InputError, RunError
from coop_direction.matrix.agent import Progress, Solution, assemble, run_agent
from coop_direction.matrix.lockstep import Inboxes, Traffic, run_lockstep
from coop_direction.matrix.parameters import OWN_GROUP, SolverParameters
from coop_direction.matrix.part import Part
from coop_direction.spectrum.lobpcg.operations import Exchange

_DATA, _ALIVE = 1, 2
_SPIN = 0.002  # seconds of polling before a waiting rank starts to give up its core


def solve_over_mpi(
    deal: Callable[[], list[Part]], parameters: SolverParameters, progress: Progress | None = None
) -> Solution | None:
    """Call on every rank. Rank 0 alone calls `deal`, raises its errors and gets the solution."""
    world, failure = _join(3 * parameters.patience(0))
    office = _PostOffice(world, parameters)
    traffic = Traffic()
    try:
        if not (parts := office.scatter(deal)):
            return None
        programs = {s.agent: run_agent(s, parameters, None if s.agent else progress) for s in parts}
        outcomes = run_lockstep(programs, traffic, office.post, office.show_life)
        reports = office.gather((outcomes, traffic))
    except (RunError, KeyboardInterrupt, MemoryError, failure) as error:
        _abort(world, str(error) or f"rank {world.rank}: {type(error).__name__}")
    if world.rank:
        return None
    total = Traffic(sum(t.messages for _, t in reports), sum(t.bytes for _, t in reports))
    return assemble([outcome for outcomes, _ in reports for outcome in outcomes], total)


def _join(seconds: float) -> tuple[Any, type[Exception]]:
    """MPI's world and its error class. Only a signal can end a wait for a rank that never came."""
    signal.alarm(math.ceil(seconds))
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError):
        raise InputError("MPI needs mpi4py: install the package's `mpi` extra") from None
    finally:
        signal.alarm(0)
    return MPI.COMM_WORLD, MPI.Exception


def _abort(world: Any, cause: str) -> NoReturn:
    # An orderly exit would wait for ever for the rank that is gone.
    print(f"coop-direction eigen: {cause}", file=sys.stderr, flush=True)
    time.sleep(1)  # mpiexec drops output that it has not passed on by then.
    if OWN_GROUP in os.environ:
        os.killpg(0, signal.SIGKILL)
    world.Abort(1)
    raise SystemExit(1)


class _PostOffice:
    """Carries parcels between ranks, one message a pair and exchange, and never waits for ever.

    A waiting rank tells the others that it is alive, so only a dead one is ever blamed.
    """

    def __init__(self, world: Any, parameters: SolverParameters) -> None:
        self._world, self._parameters = world, parameters
        self._heard = dict.fromkeys(range(world.size), time.monotonic())
        self._shown = time.monotonic()
        self._signs: list[Any] = []
        self._seat(parameters.agents, 0)
        self._others = [] if world.rank else list(range(1, world.size))

    def scatter(self, deal: Callable[[], list[Part]]) -> list[Part]:
        """This rank's parts. Rank 0 lets go of the others', and of the matrix, on return."""
        mine = self._receive(0) if self._world.rank else self._deal_out(deal)
        self._listen()
        if mine:
            self._seat(mine[0].agents, mine[0].entries)
        return mine

    def _deal_out(self, deal: Callable[[], list[Part]]) -> list[Part]:
        bundles: dict[int, list[Part]] = {rank: [] for rank in range(self._world.size)}
        # Reading may take any time, and meanwhile the others must see that this rank lives.
        dealing = ThreadPoolExecutor(1).submit(deal)
        while not wait([dealing], timeout=0.05).done:
            self.show_life()
        if dealing.exception() is None:  # On bad input the others get nothing, and leave.
            self._seat(len(dealing.result()), dealing.result()[0].entries)
            for part, rank in zip(dealing.result(), self._hosts, strict=True):
                bundles[rank].append(part)
        mine = bundles.pop(0)
        self._swap(bundles, set())
        dealing.result()
        return mine

    def _seat(self, agents: int, entries: int) -> None:
        """Agents with near numbers hold near rows, so they stay together."""
        ranks = min(self._world.size, agents)
        self._hosts = [agent * ranks // agents for agent in range(agents)]
        self._others = [rank for rank in range(ranks) if rank != self._world.rank]
        self._patience = self._parameters.patience(entries)

    def post(self, inboxes: Inboxes, exchanges: Mapping[int, Exchange]) -> None:
        outgoing: dict[int, Inboxes] = {}
        for agent in inboxes.keys() - exchanges.keys():
            outgoing.setdefault(self._hosts[agent], {})[agent] = inboxes.pop(agent)
        senders = {self._hosts[peer] for item in exchanges.values() for peer in item.awaited}
        for bundle in self._swap(outgoing, senders - {self._world.rank}):
            for agent, parcels in bundle.items():
                inboxes[agent].update(parcels)

    def gather(self, report: Any) -> list[Any]:
        """Every rank's report, on rank 0. All ranks take part, so all end with nothing unread."""
        self._shown = math.inf
        farewells = {rank: None if rank else report for rank in self._others}
        reports = [report, *self._swap(farewells, set(self._others))]
        self._wait(self._others, lambda: all(request.Test() for request in self._signs))
        self._listen()
        return reports

    def show_life(self) -> None:
        if (now := time.monotonic()) > self._shown + self._patience / 8:
            self._shown = now
            self._signs = [request for request in self._signs if not request.Test()]
            self._signs += [self._world.isend(self._world.rank, to, _ALIVE) for to in self._others]

    def _swap(self, outgoing: Mapping[int, Any], senders: set[int]) -> list[Any]:
        sending = {rank: self._world.isend(item, rank, _DATA) for rank, item in outgoing.items()}
        received = [self._receive(rank) for rank in sorted(senders)]
        for rank, request in sending.items():
            self._wait([rank], request.Test)
        return received

    def _receive(self, rank: int) -> Any:
        message = self._wait([rank], functools.partial(self._world.improbe, rank, _DATA))
        request = message.irecv()
        item = self._wait([rank], lambda: (result := request.test())[0] and result)[1]
        self._heard[rank] = time.monotonic()
        return item

    def _wait(self, ranks: list[int], ready: Callable[[], Any]) -> Any:
        start = time.monotonic()
        while not (result := ready()):
            if (now := time.monotonic()) - start < _SPIN:
                continue
            time.sleep(1e-4)
            self.show_life()
            self._listen()
            for rank in ranks:
                if now - max(start, self._heard[rank]) > self._patience:
                    agents = [f"agent {a}" for a, host in enumerate(self._hosts) if host == rank]
                    raise RunError(
                        f"no word from rank {rank} ({', '.join(agents)}) for "
                        f"{self._patience:.3g} s: dead or cut off"
                    )
        return result

    def _listen(self) -> None:
        while message := self._world.improbe(tag=_ALIVE):
            self._heard[message.recv()] = time.monotonic()
