"""One trial's ground truth: where the robots are, what they read, and how they are doing."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from coop_direction.motion.states import State
from coop_direction.sensing.lidar import Scan, mount_at
from coop_direction.survey.samples import Finding
from coop_direction.world import graphs, kinematics
from coop_direction.world.anemometers import Anemometers
from coop_direction.world.arrival import Arrival
from coop_direction.world.claims import Claims, miss
from coop_direction.world.contacts import Contacts
from coop_direction.world.frames import Floats, Frame, named_faulty
from coop_direction.world.lidar import Lidars
from coop_direction.world.positioning import Positioning
from coop_direction.world.profiles import TURRETS
from coop_direction.world.puffs import Puffs
from coop_direction.world.roster import Roster
from coop_direction.world.sample_log import OnSamples, sensor_places
from coop_direction.world.scalars import ScalarResponse
from coop_direction.world.score import Outcome
from coop_direction.world.sensors import CentralServer, SensorBank
from coop_direction.world.spectrum import algebraic_connectivity, laplacian_of
from coop_direction.world.truth import Truth

FRAMES = 600
"""About how many frames a run records, however long it is."""

ASIDE = (State.HELD, State.RETIRED)
"""The states of a robot that an order has taken out of the swarm."""

_ROBOT_FRAMES = 300_000  # A huge swarm records fewer.


def frame_interval(roster: Roster) -> int:
    """Ticks between the frames of a record."""
    frames = max(10, min(FRAMES, _ROBOT_FRAMES // len(roster.ids)))
    return math.ceil(roster.ticks / frames)


class Observed(NamedTuple):
    """What the robots and eigen nodes have said, as in `Frame`."""

    estimates: Floats
    stepsizes: Floats
    connectivity: Floats
    messages: int
    bytes: int
    states: Sequence[str] = ()
    variances: Floats | None = None
    accusations: Sequence[
        Sequence[str]
    ] = ()  # For each robot, the sensors that it names as faulty.
    findings: Sequence[Finding | None] = ()
    covered: Sequence[float] = ()  # as in `Status`; only the outcome reads it


class World:
    """Each tick: take `positioning` and `read`, then `advance` or `place` the robots.

    `present` says which robots live, and `members` which of those are neither held nor retired.
    """

    def __init__(self, roster: Roster, trial: int = 0) -> None:
        self.roster = roster
        self.tick = 0
        scenario, count = roster.scenario, len(roster.ids)
        self._parameters = scenario.robot_parameters()
        self._random = np.random.default_rng([scenario.seed, trial, 2])
        turning = scenario.moves and self._parameters.base == "differential"
        yaws = self._random.uniform(-math.pi, math.pi, count) if turning else np.zeros(count)
        self.poses: Floats = np.column_stack([roster.start, yaws])
        self.positioning = Positioning(roster, self.poses, self._random)
        self._truth = Truth(scenario, trial)
        self._sensors = SensorBank(roster, [trial])
        self._lidars = None
        if scenario.has_lidars:
            self._lidars = Lidars(
                roster.floor,
                self._parameters,
                [scenario.seed, trial, 12],
                mount_at(self._parameters.scan_mount),
                TURRETS.get(scenario.profile or ""),
                roster.lidar_faults,
            )
        self._response = ScalarResponse(roster, self._truth, trial) if scenario.scalar else None
        self._anemometers = None
        if roster.anemometers and isinstance(air := self._truth.field, Puffs):
            seed = [scenario.seed, trial, 33]
            self._anemometers = Anemometers(air, len(roster.anemometers), seed)
        self._central = CentralServer(roster.noise, 1, scenario.dimensions)
        self._changes = bool(scenario.moves or roster.tracks or roster.deaths)
        self._graph: tuple[bytes, ...] | None = None
        self._connectivity: float | None = None
        self._connected_ticks = 0
        self._min_separation = math.inf
        self._mean_gradient = np.zeros(scenario.dimensions)
        self.arrival = Arrival(scenario.arrival_distance, self._parameters.safety_distance)
        self.contacts = Contacts(self._parameters, roster.floor)
        self.on_samples: OnSamples | None = None
        self._mount = complex(*scenario.gradient_parameters().mount) if scenario.scalar else 0j
        self.claims = Claims(scenario.radius)
        self._aside = np.zeros(count, dtype=bool)
        self._measure()

    @property
    def time(self) -> float:
        return self.tick / self.roster.scenario.rate

    @property
    def finished(self) -> bool:
        return self.tick >= self.roster.ticks

    def read(self) -> list[tuple[int, list[float]]]:
        """This tick's readings, each with its robot's index."""
        sensors = self.roster.sensors
        here = self.present[sensors]
        if self._response:
            taken, values = self._sensors.read(
                self._response.respond(self.poses[sensors], self.time)
            )
            taken = taken & here
        else:
            taken, values = self._sensors.read(self._true_gradients())
            taken = taken & here
            self._central.hear(taken, values)
            if (wheels := self.positioning.wheels) and values.shape[-1] > 1:
                # A robot turns its reading into the world's frame by the heading that it believes.
                turned = (values[..., 0] + 1j * values[..., 1]) * np.exp(
                    1j * wheels.heading_errors[sensors]
                )
                values = np.dstack([turned.real, turned.imag, values[..., 2:]])
        self.keep(sensors[taken[0]], values[taken])
        return list(zip(sensors[taken[0]].tolist(), values[taken].tolist(), strict=True))

    def winds(self) -> list[tuple[int, complex]]:
        """Call once a tick: what each anemometer reads, with its robot's index."""
        if not self._anemometers:
            return []
        robots = self.roster.anemometers
        felt = self._anemometers.read(self.poses[robots], self.time).tolist()
        return list(compress(zip(robots, felt, strict=True), self.present[robots]))

    def keep(self, robots: NDArray[np.intp], values: Floats) -> None:
        """Hand this tick's readings to `on_samples`, at the poses that the robots were told."""
        if self.on_samples and len(robots):
            places = sensor_places(self.positioning.poses[robots], self._mount)
            times = np.full(len(robots), self.time)
            self.on_samples(np.column_stack([robots, times, places, values]))

    def _true_gradients(self) -> Floats:
        """At the sensors. Their mean is what the swarm is to learn."""
        sensors = self.roster.sensors
        here = self.present[sensors]
        gradients = self._truth.gradients(self.poses[sensors, :3], self.time)
        if here.any() or self._truth.constant:
            self._mean_gradient = gradients[here if here.any() else ...].mean(axis=0)
        return gradients

    def scans(self) -> list[tuple[int, Scan]]:
        """Call once a tick: the lidar scans that are due, each with its robot's index."""
        return self._lidars.scans(self.poses, self.present) if self._lidars else []

    def advance(self, commands: Floats) -> None:
        """End the tick by moving the robots under (n, 4) body-frame commands."""
        scenario = self.roster.scenario
        poses = self.poses
        if self.roster.tracks:
            time = min((self.tick + 1) / scenario.rate, self.roster.tracks.duration)
            poses = np.column_stack([self.roster.tracks.at(time), poses[:, 3]])
        elif scenario.moves:
            commands = commands * (self.present[:, None] * (1 - scenario.wheel_slip))
            poses = kinematics.advance(poses, commands, 1 / scenario.rate, self._parameters)
            if scenario.current:
                poses[:, :2] += np.array(scenario.current) / scenario.rate
        self.place(poses)

    def place(self, poses: Floats) -> None:
        """End the tick with the robots where something else has moved them."""
        self.poses = poses
        self.tick += 1
        for index, at in self.roster.removals.items():
            if self.time >= at:
                poses[index] = np.nan
        self.positioning.update(poses, self.tick)
        if self._changes:
            self._measure()
        self._connected_ticks += self._connected

    def note_findings(self, findings: Sequence[Finding | None]) -> None:
        """Each robot's claim. A frame notes them too, so between frames this only times them."""
        self.claims.note(self.time, compress(findings, self._speakers))

    def note_states(self, states: Sequence[str]) -> None:
        """Each robot's state. A frame notes them too."""
        aside = [state in ASIDE for state in states]
        if aside and aside != self._aside.tolist():
            self._aside = np.array(aside)
            self._measure_members()

    @property
    def _speakers(self) -> NDArray[np.bool_]:
        """A robot that was left behind has old news, which counts only if there is no other."""
        return self.members if self.members.any() else self.present

    def frame(self, observed: Observed) -> Frame:
        self.note_states(observed.states)
        self.note_findings(observed.findings)
        claim = self.claims.standing
        if self._response:
            self._true_gradients()
        source = self._truth.source(self.time)
        absent = np.where(self.present, 0.0, np.nan)
        return Frame(
            time=self.time,
            poses=self.poses.copy(),
            links=self.links,
            estimates=observed.estimates + absent[:, None],
            stepsizes=observed.stepsizes + absent,
            connectivity=observed.connectivity + absent,
            true_connectivity=self.connectivity,
            truth=self._mean_gradient,
            central=self._central.estimates[0] + (0.0 if self._truth.constant else np.nan),
            source=np.full(3, np.nan) if source is None else source,
            messages=observed.messages,
            bytes=observed.bytes,
            states=self.states(observed),
            faulty=named_faulty(self.roster.names, compress(observed.accusations, self.present)),
            finding=claim.finding if claim else None,
        )

    def states(self, observed: Observed) -> tuple[str, ...]:
        """What each robot says it is doing. One that is gone says nothing."""
        return tuple(
            state if state and here else State.ABSENT.value
            for state, here in zip(observed.states, self.present.tolist(), strict=False)
        )

    def outcome(self, observed: Observed) -> Outcome:
        frame = self.frame(observed)
        states = frame.states
        living = [state for state in states if state not in (State.ABSENT, *ASIDE)]
        covered = [n for n in compress(observed.covered, self._speakers) if math.isfinite(n)]
        has_source = np.isfinite(frame.source).all()
        claim, peak = self.claims.standing, frame.source if has_source else None
        return Outcome(
            ticks=self.tick,
            estimates=frame.estimates,
            truth=frame.truth,
            central=frame.central if self._truth.constant and not self._response else None,
            present=self.present,
            variances=observed.variances,
            connectivity=frame.connectivity,
            true_connectivity=frame.true_connectivity,
            states=states,
            source_distance=self.arrival.source_distance,
            arrival_distance=self.arrival.distance if has_source else None,
            arrived=self.arrival.arrived if has_source else None,
            arrival_time=self.arrival.time,
            settled=living.count(State.SETTLED.value) / len(living) if living else None,
            contacts=self.contacts.count,
            min_separation=self._min_separation if self._min_separation < math.inf else None,
            connected_fraction=self._connected_ticks / self.tick if self.tick else None,
            covered=float(np.median(covered)) if covered else None,
            finding=frame.finding,
            findings=tuple(made.finding for made in self.claims.made),
            found_time=claim.time if claim else None,
            finding_error=(
                miss(claim.finding, self.roster.scenario, peak, self.time) if claim else None
            ),
        )

    @property
    def connectivity(self) -> float:
        """The true algebraic connectivity now."""
        if self._connectivity is None:
            self._connectivity = algebraic_connectivity(laplacian_of(self.links, self.present))
        return self._connectivity

    def _measure(self) -> None:
        positions = self.poses[:, :3]
        placed = np.isfinite(positions.sum(axis=1))
        self.present = placed.copy()
        for index, at in self.roster.deaths.items():
            self.present[index] &= self.time < at
        links = self.roster.links(positions)
        self.links = links[self.present[links].all(axis=1)]
        closest = math.inf
        if placed.sum() > 1:  # A dead robot is still in the way.
            distances, _ = cKDTree(positions[placed]).query(positions[placed], k=2)
            closest = float(distances[:, 1].min())
        self._min_separation = min(self._min_separation, closest)
        if self.roster.scenario.moves:
            self.contacts.note(positions[placed], closest)
        self._measure_members()

    def _measure_members(self) -> None:
        self.members = members = self.present & ~self._aside
        graph = (self.links.tobytes(), self.present.tobytes(), members.tobytes())
        if graph != self._graph:
            self._graph, self._connectivity = graph, None
            among = self.links[members[self.links].all(axis=1)]
            self._connected = graphs.is_connected(among, members)
        sensors = self.roster.sensors[members[self.roster.sensors]]
        self.arrival.note(self.time, self.poses[sensors, :3], self._truth.source(self.time))
