"""One trial with the real agents and no ROS: all tick, then their messages are delivered."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from coop_direction.errors import InputError
from coop_direction.network.cells import Cell, cell_at, cells_around, level_of
from coop_direction.network.parameters import BEACON_PERIOD
from coop_direction.network.pose import Pose
from coop_direction.orders.order import Verb
from coop_direction.robot.agent import Output, RobotAgent
from coop_direction.sim.gradients import Gradients
from coop_direction.spectrum.agent import EigenAgent
from coop_direction.world.frames import Frame
from coop_direction.world.graphs import one_way_links
from coop_direction.world.operator import Operator, tell_refusal
from coop_direction.world.roster import Roster
from coop_direction.world.schedule import ScheduledOrder
from coop_direction.world.score import Outcome
from coop_direction.world.world import Observed, World, frame_interval

Hear = Callable[..., None]


class Loop:
    """Subclass `carry` and `clock` to put faults between the agents."""

    def __init__(self, roster: Roster, trial: int = 0) -> None:
        scenario = roster.scenario
        self.roster = roster
        self.world = World(roster, trial)
        self._operator = Operator(self.world, trial)
        self._trial = trial
        # The last trial alone speaks for all, since it runs in the caller's own process.
        self._may_warn = trial == scenario.trials - 1
        self._boots = np.random.default_rng([scenario.seed, trial, 4])
        self._eigen_parameters = scenario.eigen_parameters()
        self._indices = {name: index for index, name in enumerate(roster.names)}
        count = len(roster.ids)
        self._cut = (
            one_way_links(count, roster.links(), scenario.one_way, scenario.seed)
            if scenario.one_way
            else set()
        )
        self.robots: dict[int, RobotAgent] = {}
        self.eigens: dict[int, EigenAgent] = {}
        self.gradients = Gradients(roster, self.clock, self.carry) if scenario.scalar else None
        for index in range(count):
            self.boot(index)
        self._estimates = np.full((count, scenario.dimensions), np.nan)
        self._stepsizes = np.full(count, np.nan)
        self.time = 0.0

    def boot(self, index: int) -> None:
        """Start a robot and its eigen node afresh."""
        name = self.roster.names[index]
        first, second = self._boots.integers(2**32, size=2).tolist()
        parameters = self.roster.parameters(index, self._trial)
        self.robots[index] = RobotAgent(parameters, name, first, self.roster.briefing)
        self.eigens[index] = EigenAgent(self._eigen_parameters, name, second)
        if self.gradients:
            self.gradients.boot(index, first ^ second)

    def clock(self, index: int) -> float:
        """One robot's local time."""
        return self.time

    def carry(self, sender: int, receiver: int, hear: Hear, *message: object) -> None:
        """Take one message over the radio."""
        if (sender, receiver) not in self._cut:
            hear(self.clock(receiver), *message)

    def running(self) -> list[int]:
        return np.flatnonzero(self.world.present).tolist()

    def run(
        self,
        on_frame: Callable[[Frame], None] | None = None,
        on_tick: Callable[[int], object] | None = None,
    ) -> Outcome:
        interval = frame_interval(self.roster)
        while not self.world.finished:
            self.step()
            if on_frame and (self.world.tick % interval == 0 or self.world.finished):
                on_frame(self.world.frame(self.observed()))
            if on_tick:
                on_tick(1)
        return self.outcome()

    def outcome(self) -> Outcome:
        covered = [robot.status(self.clock(i)).covered for i, robot in self.robots.items()]
        return self.world.outcome(self.observed()._replace(covered=covered))

    def order(
        self,
        verb: Verb | str,
        to: Sequence[float] | complex | None = None,
        robot: str | int | None = None,
    ) -> str | None:
        """Give an order at once, to a robot by its id. Says why, if no robot took it."""
        place = (to.real, to.imag) if isinstance(to, complex) else to
        word = verb.word if isinstance(verb, Verb) else verb
        given = {"order": word, "to": place, "robot": robot}
        return self._give(ScheduledOrder.load({k: v for k, v in given.items() if v is not None}))

    def _give(self, asked: ScheduledOrder) -> str | None:
        """One robot of each part hears it, so the others depend on its being passed on."""
        parts = self._operator.parts()
        order = self._operator.write(asked)
        refusals = []
        for part in parts:
            # On the real topic all hear `next`, so it is enough that one has the finding.
            able = (
                i for i in part if order.verb is not Verb.NEXT or self.robots[i].surveyor.finding
            )
            index = next(able, part[0])
            refusals.append(self.robots[index].take_order(self.clock(index), order))
        return None if None in refusals else next(iter(refusals), "no robot is left to take it")

    def step(self) -> None:
        if self.world.tick == 0:
            self._introduce()
        self.time = self.world.time
        running = self.running()
        self._locate(running)
        for asked in self._operator.due():
            if refusal := self._give(asked):
                tell_refusal(self.time, asked, refusal)
        for index, scan in self.world.scans():
            self.robots[index].sense_scan(self.clock(index), scan)
        if self.gradients:
            self.gradients.sense_winds(self.world.winds())
            self.gradients.step({i: self.robots[i] for i in running}, self.world.read())
        else:
            for index, reading in self.world.read():
                self.robots[index].sense_gradient(reading)
        outputs = {index: self.robots[index].tick(self.clock(index)) for index in running}
        commands = np.zeros((len(self.robots), 4))
        for index, output in outputs.items():
            if failure := self.robots[index].pilot.failure:
                raise InputError(failure)
            belief = output.belief
            self._estimates[index] = np.nan if belief is None else belief.estimate
            self._stepsizes[index] = (belief and belief.stepsize) or np.nan
            if output.command is not None:
                commands[index] = output.command
        self._exchange(outputs)
        self.world.note_states([robot.state for robot in self.robots.values()])
        self.world.advance(commands)
        self.world.note_findings([robot.finding for robot in self.robots.values()])

    def observed(self) -> Observed:
        spectra = [eigen.spectrum for eigen in self.eigens.values()]
        gates = [agent.gate for agent in self.robots.values()]
        gates += [agent.gate for agent in self.eigens.values()]
        return Observed(
            self._estimates.copy(),
            self._stepsizes.copy(),
            np.array([np.nan if s is None else s.algebraic_connectivity for s in spectra]),
            sum(gate.messages for gate in gates),
            sum(gate.bytes for gate in gates),
            tuple(robot.state.value for robot in self.robots.values()),
            accusations=[r.belief.faulty if r.belief else () for r in self.robots.values()],
            variances=np.array(
                [r.belief.variance if r.belief else np.nan for r in self.robots.values()]
            ),
            findings=[robot.finding for robot in self.robots.values()],
        )

    def _introduce(self) -> None:
        """Beacon, state and degree each take a tick, so the first real tick has its graph."""
        rate = self.roster.scenario.rate
        running = self.running()
        for tick in range(-max(3, round(BEACON_PERIOD * rate)), 0):
            self.time = tick / rate
            self._locate(running)
            self._exchange({i: self.robots[i].introduce(self.clock(i)) for i in running})

    def _locate(self, running: list[int]) -> None:
        positioning = self.world.positioning
        poses = positioning.poses.tolist()
        for index in running if positioning.reported_tick == self.world.tick else ():
            self.robots[index].sense_pose(self.clock(index), Pose(*poses[index]))

    def _exchange(self, outputs: Mapping[int, Output]) -> None:
        gossip = {index: self._tick_eigen(index, output) for index, output in outputs.items()}
        for receiver in outputs:
            robot, eigen = self.robots[receiver], self.eigens[receiver]
            for sender, name in self._in_order(robot.subscriptions):
                if sender in outputs and (state := outputs[sender].state):
                    self.carry(sender, receiver, robot.hear_state, name, state)
            for sender, name in self._in_order(eigen.peers):
                for payload in gossip.get(sender, ()):
                    self.carry(sender, receiver, eigen.hear, name, payload)
        self._spread_beacons(outputs)

    @functools.cached_property
    def _in_order(self) -> Callable[[frozenset[str]], list[tuple[int, str]]]:
        # Sets iterate in an order that differs between processes, and a seed must replay.
        return functools.lru_cache(maxsize=2 * len(self._indices) + 2)(
            lambda names: sorted((self._indices[n], n) for n in names if n in self._indices)
        )

    def _tick_eigen(self, index: int, output: Output) -> list[bytes]:
        eigen, now = self.eigens[index], self.clock(index)
        if output.links is not None:
            eigen.hear_links(now, output.links)
        payloads = eigen.tick(now)
        if (spectrum := eigen.spectrum) is not None:
            self.robots[index].hear_learning_rate(now, spectrum.learning_rate)
            self.robots[index].hear_connectivity(now, spectrum.algebraic_connectivity)
        if cues := self.robots[index].cues:
            if (weighted := eigen.weighted()) is not None:
                cues.hear_connectivity(now, weighted.connectivity)
                cues.hear_gradient(now, weighted.gradient)
            elif self._may_warn and (why := eigen.unserved):
                self._may_warn = False
                logging.getLogger(__name__).warning("The weighted connectivity is off: %s", why)
        return payloads

    def _spread_beacons(self, outputs: Mapping[int, Output]) -> None:
        radius = self.roster.scenario.radius
        level = level_of(radius)
        places = {i: pose.position for i in outputs if (pose := self.robots[i].pose)}
        beacons: defaultdict[Cell, list[tuple[int, bytes]]] = defaultdict(list)
        for index, place in places.items():
            if beacon := outputs[index].beacon:
                beacons[cell_at(place, level)].append((index, beacon))
        if not beacons:
            return
        for receiver, place in places.items():
            hear = self.robots[receiver].hear_beacon
            for cell in sorted(cells_around(place, radius)):
                for sender, beacon in beacons.get(cell, ()):
                    if sender != receiver:
                        self.carry(sender, receiver, hear, beacon)
