"""The vectorised engine: all robots, and many trials, in each array operation.

On a graph that holds still, with no loss, it gives the agents' own numbers. It leaves out the
machinery around the update: robots find each other at once, with no beacons, and the learning
rate is exact, with no eigen nodes.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from coop_direction.learning.parameters import BUILT_IN
from coop_direction.learning.update import CARRIED_RECORDS
from coop_direction.motion.states import State
from coop_direction.network.messages import learning_budget
from coop_direction.network.parameters import MAX_NEIGHBORS
from coop_direction.sensing import records
from coop_direction.sensing.memory import RECENT
from coop_direction.sim.batch import updates
from coop_direction.sim.batch.ledger import history_length
from coop_direction.sim.batch.motion import Drivers
from coop_direction.sim.batch.radio import Radio
from coop_direction.sim.batch.rate import LearningRates
from coop_direction.sim.curves import Tracer
from coop_direction.world.frames import Floats, Frame
from coop_direction.world.roster import Roster
from coop_direction.world.sample_log import OnSamples
from coop_direction.world.score import Outcome
from coop_direction.world.sensors import CentralServer, SensorBank
from coop_direction.world.truth import Truth
from coop_direction.world.world import Observed, World, frame_interval

_WORKING_BYTES = 2e8


def obstacle(roster: Roster) -> str | None:
    """What in this scenario needs the agents, if anything."""
    scenario, parameters = roster.scenario, roster.scenario.robot_parameters()
    room = learning_budget(bytes(160)) - 2
    carried = len(roster.sensors)
    if parameters.update == "fusion":
        room = min(room, parameters.fusion_bytes - 2)
    else:
        room -= 8 * (2 + parameters.dimensions)
        carried = min(carried, CARRIED_RECORDS)
    size = records.record_size(parameters.dimensions, max(roster.names, key=len))
    reasons = {
        "orders": scenario.orders,
        "an update of your own": parameters.update not in BUILT_IN,
        "a controller of your own": parameters.controller,
        "scalar sensors": scenario.scalar,
        "deaths": scenario.deaths,
        "robots that drive among walls": scenario.moves and (scenario.map or parameters.map),
        "lidars": scenario.lidars,
        "odometry_error": parameters.drift_rate,
        "odometry_drift": scenario.odometry_drift,
        **dict.fromkeys(scenario.awkward_motion, True),
        "robot.neighbors": parameters.neighbors,
        "the safety filter under loss": scenario.moves
        and scenario.loss
        and parameters.safety_filter,
        "more records than one message holds": carried * size > room,
        f"over {MAX_NEIGHBORS} neighbours": _largest_degree(roster) > MAX_NEIGHBORS,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


class Batch:
    """Trials that share their graph. Robots that drive make their own, so they run one trial.

    `estimates` is (trials, robots, dimensions), and NaN where a robot has no information.
    Without `error_bars`, the paper's protocol keeps no records, and is many times faster.
    """

    def __init__(self, roster: Roster, trials: Sequence[int], error_bars: bool = True) -> None:
        scenario, parameters = roster.scenario, roster.scenario.robot_parameters()
        if scenario.moves and len(trials) > 1:
            raise ValueError("a batch of robots that drive holds one trial")
        self.roster = roster
        self.world = World(roster, trials[-1])
        self.radio = Radio(roster, trials)
        self.learning_rates = np.zeros(len(roster.ids))
        self._truth = Truth(scenario)
        self.unless_constant = 0.0 if self._truth.constant else np.nan
        self._sensors = SensorBank(roster, trials)
        self._central = CentralServer(roster.noise, len(trials), scenario.dimensions)
        self._drivers = Drivers(roster) if scenario.moves else None
        self._rates: LearningRates | None = None
        self._gradients = np.zeros((1, scenario.dimensions))
        self._no_commands = np.zeros((len(roster.ids), 4))
        self.rule: updates.BatchRule
        if parameters.update == "fusion":
            self.rule = updates.Fusion(roster, trials)
        elif parameters.power is not None:
            self.rule = updates.PowerLaw(roster, trials, error_bars)
        else:
            self.rule = updates.Auto(roster, trials)
            self._rates = LearningRates(roster) if parameters.link_noise else None

    @property
    def estimates(self) -> Floats:
        return self.rule.estimates.swapaxes(0, 1)

    @property
    def truth(self) -> Floats:
        """The mean true gradient at the sensing robots, when they last read."""
        return self._gradients.mean(axis=0)

    @property
    def central(self) -> Floats:
        """(trials, dimensions): a server that has heard every reading."""
        return self._central.estimates

    def step(self) -> None:
        world, sensors = self.world, self.roster.sensors
        self.radio.listen(world.links)
        positions = world.poses[:, :3]
        gradients = self._truth.gradients(positions[sensors], world.time)
        taken, readings = self._sensors.read(gradients)
        present = np.asarray(world.present)
        here = present[sensors]
        if here.all():
            self._gradients = gradients
        else:
            taken = taken & here
            self._gradients = gradients[here] if here.any() else self._gradients
        self._central.hear(taken, readings)
        if world.on_samples:
            world.keep(sensors[taken[-1]], readings[-1, taken[-1]])
        if self._rates:
            self.learning_rates = self._rates.at(world.tick, self.radio)
        self.rule.step(
            updates.BatchTick(self.radio, taken, readings, positions, present, self.learning_rates)
        )
        if self._drivers:
            self._drivers.survey(world.time, world.poses, taken[0], readings[0])
            world.advance(self._drivers.commands(world.time, world.poses, self.rule, self.radio))
            world.note_findings(self._drivers.findings())
        else:
            world.advance(self._no_commands)

    def frame(self) -> Frame:
        """The last trial, now."""
        central = self.central[-1] + self.unless_constant
        return dataclasses.replace(
            self.world.frame(self._observed()), truth=self.truth, central=central
        )

    def outcomes(self) -> list[Outcome]:
        shared = self.world.outcome(self._observed())
        absent = np.where(shared.present, 0.0, np.nan)[:, None]
        return [
            dataclasses.replace(
                shared,
                estimates=estimates + absent,
                truth=self.truth,
                variances=variances,
                central=central if self._truth.constant else None,
            )
            for estimates, variances, central in zip(
                self.estimates, self.rule.variances.T, self.central, strict=True
            )
        ]

    def _observed(self) -> Observed:
        unknown = np.full(len(self.roster.ids), np.nan)
        parked = (State.PARKED.value,) * len(unknown)
        states = self._drivers.states(self.rule) if self._drivers else parked
        return Observed(
            self.rule.last_estimates,
            self.rule.stepsizes[:, -1],
            unknown,
            0,
            0,
            states,
            accusations=self.rule.accusations(),
            findings=self._drivers.findings() if self._drivers else (),
        )


def run(
    roster: Roster,
    trials: range,
    on_frame: Callable[[Frame], None] | None = None,
    on_ticks: Callable[[int], object] | None = None,
    tracer: Tracer | None = None,
    on_samples: OnSamples | None = None,
) -> Iterator[Outcome]:
    """Each trial's outcome. `on_frame` and `on_samples` see the last trial."""
    size, interval = batch_size(roster), frame_interval(roster)
    for first in range(0, len(trials), size):
        chosen = trials[first : first + size]
        batch = Batch(roster, chosen)
        world = batch.world
        world.on_samples = on_samples if chosen[-1] == trials[-1] else None
        while not world.finished:
            batch.step()
            shown = world.tick % interval == 0 or world.finished
            if on_frame and shown and chosen[-1] == trials[-1]:
                on_frame(batch.frame())
            if tracer and world.tick in tracer.points:
                living = batch.estimates[:, world.present]
                tracer.note(world.tick, living, batch.truth, batch.central + batch.unless_constant)
                tracer.note_world(world, len(chosen))
            if on_ticks:
                on_ticks(len(chosen))
        yield from batch.outcomes()


def batch_size(roster: Roster) -> int:
    """As many trials as fit the working memory."""
    if roster.scenario.moves:
        return 1
    columns = len(records.empty_row(roster.scenario.dimensions))
    history = 4 * (history_length(roster) + 4 * RECENT) * len(roster.sensors) * columns
    heard = 24 * len(roster.ids) * (_largest_degree(roster) + 20) * columns
    return int(min(max(_WORKING_BYTES // (history + heard), 1), 200))


def _largest_degree(roster: Roster) -> int:
    return int(np.bincount(roster.links().ravel(), minlength=1).max())
