"""Runs the real agents in random worlds, and judges them by the ground truth.

    proving_ground.py SEED                     one world: its scenario, what happened, the verdict
    proving_ground.py FIRST LAST --log FILE    many; a rerun with the same file carries on

The scenario that one seed prints is a file for `coop-direction simulate`. Its floor plan,
if it has one, is saved under runs/.
"""

import argparse
import itertools
import json
import math
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import numpy as np
import yaml
from scipy.sparse import csgraph

from coop_direction.sim.loop import Loop
from coop_direction.survey.samples import Finding
from coop_direction.world.faults import LidarFault
from coop_direction.world.graphs import adjacency
from coop_direction.world.truth import Truth

sys.path.insert(0, str(Path(__file__).parents[1]))
from bench.worlds import Drawn, draw

LOOK = 5  # ticks between looks at what the robots claim
REST = 100  # ticks of standing still that count as rest, and end a world early
FAILURES = (
    "contact",
    "escape",
    "false_settled",
    "false_claim",
    "false_stop",
    "disobeyed",
    "missed_source",
)


class Trial(Loop):
    """`failures` maps each kind to its first instance, in words."""

    def __init__(self, drawn: Drawn) -> None:
        self.drawn = drawn
        super().__init__(self.drawn.roster())
        self.failures: dict[str, str] = {}
        self.log: list[str] = []
        self._scenario = scenario = self.roster.scenario
        self._limits = self.roster.parameters(0)
        self._truth = Truth(scenario)
        self._misled = {index for index, _ in self.roster.position_faults}
        self._spoilt = {self.roster.index(fault.sensor, "faults") for fault in scenario.faults}
        self.claims: list[tuple[float, float]] = []  # each finding's miss and radius, when made
        self._findings: set[Finding] = set()
        self._states = [""] * len(self.robots)
        self._trail: deque[np.ndarray] = deque(maxlen=REST // LOOK + 1)
        # A source that moves, or a current, leaves no place to rest.
        self._restless = bool({"moving", "current"} & {*self.drawn.traits})

    @property
    def should_arrive(self) -> bool:
        """A source in reach, a signal above the noise, and more sound sensors than faulty ones."""
        living = set(self.roster.sensors.tolist()) - self.roster.deaths.keys()
        outvoted = len(living - self._spoilt) <= len(living & self._spoilt)
        sourceless = {"far", "ramp", "flat"} & {*self.drawn.traits}
        return not (sourceless or outvoted or self._must_stop) and self.drawn.signal > 1

    @property
    def _must_stop(self) -> bool:
        """A false position, a lidar that stays of no use, or margins that drift has doubled."""
        blind = any(
            fault.end is None and self._blinds(fault) for fault in self._scenario.lidar_faults
        )
        drift = max(robot.navigator.drift.allowance for robot in self.robots.values())
        return bool(self._misled) or blind or drift > self._limits.safety_distance / 2

    def _blinds(self, fault: LidarFault) -> bool:
        late = fault.kind == "late" and fault.delay + 0.1 > self._limits.scan_timeout - 1e-6
        return late or fault.kind in ("blank", "silent")

    def _has_lidar(self, index: int) -> bool:
        """Whether a robot's lidar is of use, and has been for the last two seconds."""
        return not any(
            at in (index, None)
            and self._blinds(f)
            and f.start <= self.time < (f.end or math.inf) + 2
            for at, f in self.roster.lidar_faults
        )

    def judge(self) -> dict[str, str]:
        world = self.world
        while not world.finished and not (self._at_rest() and self._all_has_happened()):
            before = world.poses
            self.step()
            self._watch_bodies()
            self._watch_orders(before)
            if world.tick % LOOK == 0:
                self._watch_claims()
        outcome = world.outcome(self.observed())
        done = self._at_rest() or (self._restless and self.claims)
        if self.should_arrive and not (outcome.arrived and done):
            how = "did not claim and rest" if outcome.arrived else "did not arrive"
            states = " ".join(self._states[index] for index in self.running())
            self._fail("missed_source", f"{how}, {outcome.source_distance:.2f} m away: {states}")
        return self.failures

    def _fail(self, kind: str, words: str) -> None:
        self.failures.setdefault(kind, f"{self.world.time:.1f} s: {words}")

    def _all_has_happened(self) -> bool:
        starts = [*self.roster.deaths.values(), *(fault.start for fault in self._scenario.faults)]
        starts += [order.at for order in self._scenario.orders]
        return not self._misled and self.time > max(starts, default=0) + REST / self._scenario.rate

    def _at_rest(self) -> bool:
        living = self.running()
        if len(self._trail) <= REST // LOOK or any(self._states[i] != "settled" for i in living):
            return False
        path = np.linalg.norm(np.diff(self._trail, axis=0), axis=-1).sum(axis=0).max()
        return bool(path < 0.02 * self._limits.max_speed * REST / self._scenario.rate)

    def _watch_bodies(self) -> None:
        if self.world.contacts.count:
            self._fail("contact", "a body touched another, an obstacle or a wall")
        if arena := self._limits.arena:
            for index, (x, y, *_) in enumerate(self.world.poses.tolist()):
                if x <= arena[0] or x >= arena[2] or y <= arena[1] or y >= arena[3]:
                    self._fail("escape", f"robot {index} is outside the arena")

    def _watch_orders(self, before: np.ndarray) -> None:
        """A held robot stands, and a swarm is where it was sent by the time of the next order."""
        world, period = self.world, 1 / self._scenario.rate
        for order, sequel in itertools.pairwise(self._scenario.orders[:2]):
            if not order.at + REST * period / 2 < self.time < sequel.at:
                continue
            if order.order == "hold":
                index = self.roster.index(order.robot, "orders")
                if np.abs(world.poses[index] - before[index]).max() > 0:
                    self._fail("disobeyed", f"robot {index} moves while it is held")
            elif self.time + period >= sequel.at and not self._must_stop:
                living = self.running()
                goal = order.to or self.roster.start[living, :2].mean(axis=0)
                away = math.dist(world.poses[living, :2].mean(axis=0), goal)
                states = {self._states[index] for index in living}
                if away > self._limits.radius / 2 or states != {"standing_by"}:
                    self._fail("disobeyed", f"{away:.2f} m from the goal: {' '.join(states)}")

    def _watch_claims(self) -> None:
        self._trail.append(np.nan_to_num(self.world.poses[:, :2]))  # One may be lifted out.
        for index in self.running():
            robot = self.robots[index]
            status = robot.status(self.time)
            if status.state != self._states[index]:
                self._states[index] = status.state
                x, y = self.world.poses[index, :2]
                words = f"robot {index} at {x:.2f}, {y:.2f} is {status.state}. {status.warning}"
                self.log.append(f"{self.time:6.1f} s: {words}")
            if robot.trust.doubts and index not in self._misled:
                self._fail("false_stop", f"robot {index}: {status.position_doubt}")
            if status.drive == "stale scan" and self._has_lidar(index):
                self._fail("false_stop", f"robot {index}: {status.warning}")
        self._check_findings()
        if settled := [index for index in self.running() if self._states[index] == "settled"]:
            self._check_settled(settled)

    def _check_findings(self) -> None:
        source = self._truth.source(self.world.time)
        findings = {self.robots[index].finding for index in self.running()} - {None}
        for finding in findings - self._findings:
            miss = math.inf if source is None else math.dist(finding[:2], source[:2])
            self.claims.append((miss, finding.radius))
            if source is None or miss > 2 * self.world.arrival.distance:
                self._fail(
                    "false_claim", f"{miss:.2f} m off, with a radius of {finding.radius:.2f}"
                )
        self._findings |= findings

    def _check_settled(self, settled: list[int]) -> None:
        """The claim is false if its part's sensors are over twice `arrival_distance` away."""
        world, source = self.world, self._truth.source(self.world.time)
        _, parts = csgraph.connected_components(adjacency(len(self.robots), world.links))
        for part, index in {parts[index]: index for index in settled}.items():
            members = np.flatnonzero((parts == part) & world.members).tolist()
            sensors = [member for member in members if member in self.roster.sensors] or members
            sound = [sensor for sensor in sensors if sensor not in self._spoilt] or sensors
            centres = [world.poses[group, :2].mean(axis=0) for group in (sensors, sound)]
            away = math.inf if source is None else min(math.dist(c, source[:2]) for c in centres)
            if source is None or away > 2 * world.arrival.distance:
                self._fail("false_settled", f"robot {index}, {away:.2f} m from the source")


def attempt(seed: int) -> dict:
    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(draw(seed, Path(folder)))
        failures = trial.judge()
    return {
        "seed": seed,
        "failures": failures,
        "should_arrive": trial.should_arrive,
        "traits": trial.drawn.traits,
        "claims": [[length / trial.roster.scenario.radius for length in c] for c in trial.claims],
        "cpu": round(time.process_time() - start, 2),
    }


def troubled(seed: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return bool(draw(seed, Path(folder)).keys.keys() & {"wheel_error", "lidar_faults"})


def replay(seed: int) -> bool:
    trial = Trial(draw(seed, Path("runs", f"world-{seed}").absolute()))
    print(f"# {', '.join(trial.drawn.traits)}; signal {trial.drawn.signal:.2g} times the noise")
    print(yaml.safe_dump(trial.drawn.keys, default_flow_style=None, sort_keys=False), end="")
    failures = [f"FAILED {kind} at {words}" for kind, words in trial.judge().items()]
    print(*(f"# {line}" for line in [*trial.log, *(failures or ["passed"])]), sep="\n")
    return not failures


def tally(results: list[dict]) -> None:
    for result in results:
        for kind, words in result["failures"].items():
            print(f"seed {result['seed']}: {kind} at {words} [{', '.join(result['traits'])}]")
    print(f"{len(results)} worlds, {np.mean([result['cpu'] for result in results]):.1f} CPU s each")
    for kind in FAILURES:
        among = [r for r in results if kind != "missed_source" or r["should_arrive"]]
        among = [r for r in among if kind != "disobeyed" or "order" in " ".join(r["traits"])]
        print(f"{kind}: {sum(kind in result['failures'] for result in among)} of {len(among)}")
    sought = [result for result in results if result["should_arrive"]]
    for trait in ("scalar", "hidden", "order"):
        among = [r for r in sought if any(trait in each for each in r["traits"])]
        missed = sum("missed_source" in result["failures"] for result in among)
        print(f"missed_source, {trait}: {missed} of {len(among)}")
    claimed = [result["claims"] for result in results if result["claims"]]
    for name, index in (("first", 0), ("last", -1)) if claimed else ():
        misses, radii = np.array([claims[index] for claims in claimed]).T
        print(
            f"{name} claims of {len(claimed)} worlds: {np.mean(misses <= radii):.1%} hold the "
            f"source; median miss {np.median(misses):.2f} and radius {np.median(radii):.2f} radii"
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int, nargs="?")
    parser.add_argument(
        "--troubled", action="store_true", help="only worlds with wheel errors or lidar faults"
    )
    parser.add_argument("--log", type=Path, help="one line of JSON for each world")
    arguments = parser.parse_args()
    if arguments.last is None:
        return not replay(arguments.first)
    log, seeds = arguments.log, range(arguments.first, arguments.last + 1)
    seeds = list(filter(troubled, seeds) if arguments.troubled else seeds)
    lines = log.read_text().splitlines() if log and log.exists() else []
    results = {result["seed"]: result for result in map(json.loads, lines)}
    for seed in seeds:
        if seed not in results:
            results[seed] = attempt(seed)
            if log:
                with log.open("a") as file:
                    file.write(json.dumps(results[seed]) + "\n")
    tally([results[seed] for seed in seeds])
    return any(results[seed]["failures"] for seed in seeds)


if __name__ == "__main__":
    sys.exit(main())
