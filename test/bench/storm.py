"""Drives the real agents through a seeded storm of faults, then checks that they recover.

A trial is calm, then stormy, then calm again. Everything follows from the seed, so a failure
replays exactly.
"""

import functools
import gc
import heapq
import itertools
import random
import sys
import types
from collections.abc import Callable

import numpy as np
from scipy.sparse import csgraph

from coop_direction.network.clock import ForwardClock
from coop_direction.sim.loop import Hear, Loop
from coop_direction.world.graphs import adjacency
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

STORM_BEGINS, STORM_ENDS, TRIAL_ENDS = 5.0, 20.0, 40.0
MAX_ERROR = 0.3
"""Of any robot at the end. The target has length 1, and a missed turn leaves an error of 1.4."""

MAX_MISS = 40.0
"""Of its squared error, in variances. An honest error bar misses by this once in 10⁸ or so."""

MAX_GROWTH = 2.0
"""Of a robot's memory, over that of the largest robot before the storm."""

_EVENTS_A_SECOND = 1.0


def storm_scenario(seed: int) -> Scenario:
    """A small still swarm. In half of the seeds the target turns while the storm is on."""
    choose = random.Random(seed)
    robots = choose.randint(3, 9)
    return Scenario(
        robots=robots,
        still=True,
        spacing=choose.choice([1.8, 2.5]),
        sensors=tuple(map(str, choose.sample(range(robots), choose.randint(1, 3)))),
        measure_prob=0.5,
        noise=0.2,
        noise_correlation=random.Random(f"noise {seed}").choice([0.0, 0.0, 0.5]),
        turn_at=choose.uniform(STORM_BEGINS, STORM_ENDS),
        turn_by=choose.choice([0.0, 90.0]),
        update=choose.choice(["decaying", "fusion"]),
        eigen={"method": choose.choice(["auto", "auto", "partitioned"])},
        duration=TRIAL_ENDS,
        seed=seed,
    )


class Storm(Loop):
    """Loss, delay, repeats, reordering, one-way links, splits, crashes, restarts, clock jumps."""

    def __init__(self, seed: int) -> None:
        super().__init__(Roster(storm_scenario(seed)))
        self.log: list[str] = []
        self._random = choose = random.Random(f"storm {seed}")
        self._loss, self._repeats = choose.uniform(0, 0.6), choose.uniform(0, 0.3)
        self._delay = choose.choice([0.0, 0.3, 1.0, 4.0])
        self._everyone = range(len(self.robots))
        self._offsets = [choose.uniform(-1e5, 1e5) for _ in self._everyone]
        self._clocks = [ForwardClock(functools.partial(self._wall, i)) for i in self._everyone]
        self._blocked: set[tuple[int, int]] = set()
        self._down: set[int] = set()
        self._in_flight: list[tuple[float, int, int, Hear, tuple[object, ...]]] = []
        self._order = itertools.count()

    @property
    def stormy(self) -> bool:
        return STORM_BEGINS <= self.world.time < STORM_ENDS

    def clock(self, index: int) -> float:
        return self._clocks[index]()

    def running(self) -> list[int]:
        return [index for index in self._everyone if index not in self._down]

    def carry(self, sender: int, receiver: int, hear: Hear, *message: object) -> None:
        if not self.stormy:
            super().carry(sender, receiver, hear, *message)
        elif (sender, receiver) not in self._blocked and self._random.random() >= self._loss:
            for _ in range(1 + (self._random.random() < self._repeats)):
                due = self.time + self._delay * self._random.random() ** 2
                heapq.heappush(self._in_flight, (due, next(self._order), receiver, hear, message))

    def step(self) -> None:
        while self._in_flight and self._in_flight[0][0] <= self.world.time:
            _, _, receiver, hear, message = heapq.heappop(self._in_flight)
            hear(self.clock(receiver), *message)
        if not self.stormy:
            for index in sorted(self._down):
                self._note(self._restart, index)
        elif self._random.random() < _EVENTS_A_SECOND / self.roster.scenario.rate:
            events = [
                self._split,
                self._one_way,
                self._heal,
                self._crash,
                self._restart,
                self._jump,
            ]
            self._note(self._random.choice(events), self._random.choice(self._everyone))
        super().step()

    def _wall(self, index: int) -> float:
        return self.time + self._offsets[index]

    def _note(self, event: Callable[[int], None], index: int) -> None:
        self.log.append(f"{self.world.time:5.1f} s  {event.__name__[1:]} {index}")
        event(index)

    def _split(self, index: int) -> None:
        pairs = itertools.permutations(self._everyone, 2)
        self._blocked |= {(a, b) for a, b in pairs if (a < index) != (b < index)}

    def _one_way(self, index: int) -> None:
        for other in self._everyone:
            self._blocked.add(self._random.choice([(index, other), (other, index)]))

    def _heal(self, _: int) -> None:
        self._blocked.clear()

    def _crash(self, index: int) -> None:
        self._down.add(index)

    def _restart(self, index: int) -> None:
        self._down.discard(index)
        self.boot(index)

    def _jump(self, index: int) -> None:
        self._offsets[index] += self._random.choice([-1, 1]) * 10 ** self._random.uniform(-1, 4)


def weather(storm: Storm) -> list[str]:
    """Run the trial, and say what went wrong."""
    sizes = {}
    world = storm.world
    while not world.finished:
        storm.step()
        for robot in storm.robots.values():
            belief = robot.belief
            if belief and not np.isfinite([*belief.estimate, belief.variance]).all():
                return [f"{robot.name} has a non-finite estimate at {world.time:.1f} s"]
        if world.time in (STORM_BEGINS, STORM_ENDS, TRIAL_ENDS):
            sizes[world.time] = max(
                footprint(storm.robots[index], storm.eigens[index]) for index in storm.robots
            )
    failures = _unrecovered(storm)
    if max(sizes.values()) > MAX_GROWTH * sizes[STORM_BEGINS]:
        failures.append(f"memory grew: bytes by time {sizes}")
    return failures


def _unrecovered(storm: Storm) -> list[str]:
    outcome = storm.world.outcome(storm.observed())
    count = len(storm.robots)
    values = np.linalg.eigvalsh(csgraph.laplacian(adjacency(count, storm.roster.links()).toarray()))
    failures = []
    for index, name in enumerate(storm.roster.names):
        error = np.linalg.norm(outcome.estimates[index] - outcome.truth)
        if not error < MAX_ERROR:
            failures.append(f"{name} ends {error:.2f} from the target")
        belief = storm.robots[index].belief
        if belief and not (belief.live and error**2 < MAX_MISS * belief.variance):
            failures.append(f"{name} ends {error:.2f} from the target, with {belief}")
        if belief and belief.faulty:
            failures.append(f"{name} names healthy sensors: {belief.faulty}")
        found = storm.eigens[index].spectrum
        if found is None or not np.allclose(
            [found.size, found.algebraic_connectivity, found.max_eigenvalue],
            [count, values[1], values[-1]],
            rtol=0.01,
        ):
            failures.append(f"{name} ends with {found}, not {values[1]:.6f} and {values[-1]:.6f}")
    return failures


def footprint(*roots: object) -> int:
    """The bytes that these objects keep alive, not counting code."""
    code = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.CodeType)
    seen: set[int] = set()
    waiting, total = list(roots), 0
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, code):
            seen.add(id(item))
            total += sys.getsizeof(item)
            waiting += gc.get_referents(item)
    return total
