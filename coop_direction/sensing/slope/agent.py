"""One robot's part in making the swarm a gradient sensor, with no I/O.

About once a second it makes a sample of its own scalar, fits the field to that and the samples
of the nearest other sensors, and shares them all. The result is a reading for its robot, with the
size of the reading's error. That error is stated because it hardly changes from one reading or
neighbour to the next, so averaging cannot reveal or reduce it.

A gas has no slope to fit, so with `gas` it only tells its robot the sensor's level. Either way it
passes on the wind, if it is told of any.

Tell it what arrived, then call `tick` and send what it returns. `now` is local time in seconds
and never falls.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from coop_direction.network.gate import Gate
from coop_direction.network.pose import Pose
from coop_direction.network.wire import MAX_MAGNITUDE, Kind, Sender
from coop_direction.sensing.slope import messages
from coop_direction.sensing.slope.contrary import Contrary
from coop_direction.sensing.slope.gas import GasSampler
from coop_direction.sensing.slope.group import Group
from coop_direction.sensing.slope.messages import PERIOD, Head, Sample, Whereabouts
from coop_direction.sensing.slope.parameters import SlopeParameters
from coop_direction.sensing.slope.probe import Probe
from coop_direction.sensing.slope.sampler import Sampler
from coop_direction.sensing.slope.surface import LEAST_WIDTH, Slope, Surface
from coop_direction.sensing.slope.wisps import Wisps
from coop_direction.sensing.wind import Anemometer

NEEDS_MOTION = "needs_motion"
"""The `state` of a node whose inputs are sound, and which has no slope until its robot moves."""

GAS, WIND_ONLY = "gas", "wind_only"
"""The `state` of a node that samples a gas, and of one that has only an anemometer."""

WISPS = "the scalar comes in wisps, as a gas does in moving air: set gas: true"

_PATIENCE = 3.5  # long gaps between a sensor's own samples, for which another is awaited
_GAP_KEPT = 0.95  # of a long gap at each sample, since readings may come irregularly
_SAME_FIX = 0.02  # seconds; the jitter of working out a fix's time from its age
_SAMPLE, _WHEREABOUTS = (Kind.SAMPLE,), (Kind.WHEREABOUTS,)


class Reading(NamedTuple):
    """`error` is a standard deviation on each axis."""

    gradient: complex
    error: float


class Output(NamedTuple):
    """What to send. None means nothing on that topic this tick."""

    sample: bytes | None = None
    reading: Reading | None = None
    probe: complex | None = None  # as `Probe.velocity`


class GradientAgent:
    """It works in the frame of its own odometry, and alone, until it hears from its robot.

    A node that has wind and has never had a scalar misses none, unless it `expects_scalar`. One
    that has never had wind misses none, unless it `expects_wind`.
    """

    def __init__(self, parameters: SlopeParameters, name: str, boot: int) -> None:
        self.parameters = parameters
        self.name = name
        self.gate = Gate(parameters, boot)
        self.peers: frozenset[str] = frozenset()
        self.in_world = self.expects_scalar = self.expects_wind = False
        self._sender = Sender(name, parameters.swarm, boot)
        sampler = GasSampler if parameters.gas else Sampler
        self._sampler = sampler(parameters, boot, self.gate.dropped)
        self._anemometer = Anemometer(self.gate.dropped)
        self._wisps = Wisps(parameters.baseline)
        self._mount = complex(*parameters.mount)
        self._pose: Pose | None = None
        self._group = Group(name)
        self._due = self._sampled_at = self._fitted_at = -math.inf
        self._gap = PERIOD
        self._readings = 0
        self._contrary = Contrary()
        self._start_afresh()

    def sense_scalar(self, now: float, value: float) -> None:
        self._sampler.sense_value(now, value)
        place = self._sampler.position
        if not self.parameters.gas and place is not None and abs(value) <= MAX_MAGNITUDE:
            self._wisps.add(now, value, place)  # before the screen, which sets wisps aside

    def sense_wind(self, now: float, felt: complex, in_body: bool = True) -> None:
        """Where the air goes, m/s, as felt on the robot: in the body's frame, or the world's."""
        self._anemometer.sense(now, felt, in_body)

    def sense_odometry(self, now: float, pose: Pose) -> bool:
        """Whether the pose was taken."""
        if not all(abs(value) <= MAX_MAGNITUDE for value in pose):
            self.gate.dropped["bad_pose"] += 1
            return False
        if not self.in_world:
            self._locate(now, pose)
        return not self.in_world

    def sense_whereabouts(self, now: float, whereabouts: Whereabouts) -> None:
        if not self.in_world:
            self.in_world = True
            self._sampler.restart()
            self._anemometer.restart()
            self._start_afresh()
        pose, age, neighbors = whereabouts
        if now - age > self._sampler.fix_at + (_SAME_FIX if pose == self._pose else 0.0):
            self._locate(now - age, pose)
        if not self.parameters.gas and self.peers != (peers := frozenset(neighbors)):
            self.peers = peers

    def hear_whereabouts(self, now: float, payload: bytes) -> None:
        found = self.gate.admit(payload, _WHEREABOUTS, messages.decode_whereabouts, self.name)
        if found is not None:
            self.sense_whereabouts(now, found)

    def hear_sample(self, now: float, peer: str, payload: bytes) -> None:
        found = self.gate.admit(payload, _SAMPLE, messages.decode_message, peer)
        if found is None or peer not in self.peers:
            return
        head, samples = found
        if head.wispy:
            self._wisps.hear_suspicion(now, peer)
        if not head.gas:  # Those levels lie on no surface.
            self._group.hear(now, samples)

    def tick(self, now: float) -> Output:
        self.gate.next_tick()
        if now < self._due:
            return Output()
        self._due = now + PERIOD - min(0.5 / self.parameters.rate, 0.05)
        if self.parameters.gas:
            own = self._sampler.take()
            self._readings += len(own) * self.in_world
            return Output(self._message(now, {self.name: own} if own else {}))
        position = self._sampler.position
        samples = self._group.take(now, position or 0j, _PATIENCE * self._gap)
        if own := self._sampler.take():
            gap = min(now - self._sampled_at, self.parameters.window) if self._slope else PERIOD
            self._gap = max(gap, _GAP_KEPT * self._gap)
            self._sampled_at = now
            samples = {self.name: own, **samples}
        reading = self._fit(now, samples) if samples else None
        if self._wisps.seen(now):  # The slope of wisps is noise, however clear it seems.
            return Output(self._message(now, samples), None, 0j)
        self._readings += reading is not None
        working = now - self._fitted_at <= _PATIENCE * self._gap and self.in_world
        probe = self._probe.velocity(position) if working and position is not None else 0j
        return Output(self._message(now, samples), reading, probe)

    def status(self, now: float, wind_fault: str | None = None) -> dict[str, str]:
        """Values for diagnostics. The `warning` says why there are no readings, or poor ones.

        `wind_fault` is why wind that does arrive cannot be given to `sense_wind`.
        """
        parameters, anemometer = self.parameters, self._anemometer
        values = {"readings": str(self._readings)}
        values["sensors"] = str(self._slope.sensors if self._slope else 0)
        values["mount"] = " ".join(map(str, parameters.mount))
        values["scalar_type"] = parameters.scalar_type
        for key in ("calibrated", "gas", "resistance"):
            values[key] = str(getattr(parameters, key)).lower()
        wind = anemometer.latest if now - anemometer.known_at <= parameters.window else None
        values["wind"] = "none" if wind is None else f"{wind.real:.2f} {wind.imag:.2f}"
        fault = self._fault(now)
        if self._wind_only or parameters.gas:
            values["state"] = WIND_ONLY if self._wind_only else GAS
        elif not fault and not self._measured:
            values["state"], fault = NEEDS_MOTION, self._why_unmeasured()
        if warning := "; ".join(filter(None, [fault, wind_fault or self._wind_fault(now)])):
            values["warning"] = warning
        return values

    @property
    def _wind_only(self) -> bool:
        has_wind = self.expects_wind or self._anemometer.felt_at > -math.inf
        return has_wind and not self.expects_scalar and self._sampler.value_at == -math.inf

    def _wind_fault(self, now: float) -> str | None:
        anemometer, window = self._anemometer, self.parameters.window
        if anemometer.felt_at == -math.inf:
            return "no wind has come from the anemometer" if self.expects_wind else None
        if now - anemometer.felt_at > window:
            return "the anemometer has fallen silent"
        if anemometer.fixes_too_rare:
            return "positions come too seldom to take the robot's own motion out of the wind"
        return None

    def _message(self, now: float, samples: dict[str, list[Sample]]) -> bytes | None:
        wind = self._anemometer.take(now)
        if not self.in_world or (not samples and wind is None):
            return None
        faulty = self._sampler.fault is not None and not self._wind_only
        faulty |= self.name in self._contrary.names
        shared = ((name, sample) for name, each in samples.items() for sample in each)
        head = Head(faulty, self.parameters.gas, wind, self._wisps.suspected(now))
        return self._sender.pack(Kind.SAMPLE, messages.encode_samples(shared, head))

    def _fault(self, now: float) -> str | None:
        parameters, sampler = self.parameters, self._sampler
        if now - sampler.fix_at > parameters.window:
            return "no position from the robot" if self.in_world else "no odometry"
        if (parameters.gas or self._wind_only) and not self.in_world:
            return "no position from the robot"
        if self._wind_only:
            return None
        if now - sampler.value_at > parameters.window:
            return f"no scalar of type {parameters.scalar_type}"
        if self._wisps.seen(now):
            return WISPS
        if sampler.fault:
            return sampler.fault
        if names := ", ".join(sorted(self._contrary.names)):
            return f"the scalar of {names} runs against the others, and is left out"
        if self._probe.exhausted and not self._probe.has_seen:
            return "no slope shows above the scalar's noise"
        return None

    def _why_unmeasured(self) -> str:
        if self._slope is None:
            return "the scalar has not changed yet"
        if self._slope.sensors == 1:
            return "no neighbour shares a scalar, and the path is too short or too straight"
        if self.parameters.calibrated:
            return "the sensors stand in a line, and the slope across it is not known"
        return (
            "the slope cannot be told from the sensors' offsets until the robots move; "
            "if the sensors agree, set calibrated"
        )

    def _start_afresh(self) -> None:
        parameters = self.parameters
        self._surface = Surface(parameters)
        self._probe = Probe(LEAST_WIDTH * parameters.baseline)
        self._slope: Slope | None = None
        self._measured = False

    def _locate(self, time: float, pose: Pose) -> None:
        self._pose = pose
        self._anemometer.sense_pose(time, pose)
        position = complex(pose.x, pose.y)
        if self._mount:
            position += self._mount * cmath.rect(1.0, pose.yaw)
        if not self._sampler.sense_position(time, position):
            self._start_afresh()

    def _fit(self, now: float, samples: dict[str, list[Sample]]) -> Reading | None:
        self._fitted_at = now
        try:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                for back in range(max(map(len, samples.values())), 0, -1):
                    self._step(now, {n: s[-back] for n, s in samples.items() if len(s) >= back})
        except (ArithmeticError, np.linalg.LinAlgError):  # from a neighbour's absurd numbers
            self.gate.dropped["bad_sample"] += 1
            self._start_afresh()
        slope = self._slope
        self._probe.consider(slope)
        self._measured = slope is not None and (self._measured or slope.measured)
        if slope is None or not self._measured or self._pose is None:
            return None
        turn = 1.0 if self.in_world else cmath.rect(1.0, -self._pose.yaw)
        return Reading(slope.gradient * turn, slope.deviation)

    def _step(self, now: float, samples: dict[str, Sample]) -> None:
        if self._contrary.examine(samples):
            self._surface = Surface(self.parameters)
        if trusted := {n: s for n, s in samples.items() if n not in self._contrary.names}:
            self._slope = self._surface.update(now, trusted, _PATIENCE * self._gap)
