"""One real agent on a base with a delay and inertia, whose tracker a test can spoil."""

import cmath
import math
import random
from collections import deque

from coop_direction.network.pose import Pose
from coop_direction.robot.agent import RobotAgent
from coop_direction.robot.parameters import RobotParameters
from coop_direction.sensing.position.trust import PositionTrust

BURGER = {
    "base": "differential",
    "max_speed": 0.22,
    "max_turn_rate": 2.84,
    "max_acceleration": 0.5,
    "position_error": 0.1,
    "latency": 0.2,
}
FAST = {"base": "differential", "max_speed": 0.9, "max_acceleration": 2.0, "max_turn_rate": 2.5}
BASES = {"burger": BURGER, "fast": FAST, "holonomic": {}}
STEP = 0.05


# Each makes a tracker that goes wrong at the pose that it is given.
def frozen(first):
    return lambda _: first


def jumped(_):
    return lambda pose: pose._replace(y=pose.y + 1.8)


def restarted(first):
    return lambda pose: Pose(pose.x - first.x, pose.y - first.y, 0.0, pose.yaw - first.yaw)


def backwards(first):
    return lambda pose: pose._replace(x=2 * first.x - pose.x, y=2 * first.y - pose.y)


def flipped(_):
    return lambda pose: pose._replace(yaw=pose.yaw + math.pi)


def in_steps(way=0.25, turn=0.2):
    """A localiser that repeats its pose until the robot has moved or turned enough, like AMCL."""
    told = None

    def tracker(pose):
        nonlocal told
        if (
            told is None
            or math.dist(pose[:2], told[:2]) > way
            or abs(math.remainder(pose.yaw - told.yaw, math.tau)) > turn
        ):
            told = pose
        return told

    return tracker


FAULTS = {"frozen": frozen, "leap": jumped, "reset": restarted}


class TrackedRobot:
    """`place` and `yaw` are the truth. `tracker` turns the true pose into the reported one.

    `fit` scores a pose against the map, and `allow` cuts down the moves that test the position.
    """

    def __init__(self, base, /, yaw=0.6, seed=0, noise=0.0, pose_period=STEP, **parameters):
        self.limits = RobotParameters(drive=True, **{**BASES[base], **parameters})
        self.agent = RobotAgent(self.limits, "/r1", 1)
        self.agent.surveyor.tick = lambda *_: None  # `direction` is a steering wheel, not a field.
        self.fit, self.allow, self.reverses = lambda _: None, lambda move: move, True
        trust = PositionTrust(self.limits.position_limits, True, lambda pose: self.fit(pose))
        self.agent.trust, self.agent.navigator.trust, amend = trust, trust, trust.amend
        trust.amend = lambda now, velocity: self.allow(amend(now, velocity))
        self.place, self.yaw, self.tilt, self.now = 0j, yaw, 0.0, 0.0
        self.tracker = lambda pose: pose
        self.direction, self.current, self.grip = 1 + 0j, 0j, 1.0
        self.override, self.enabled = None, True
        self.command = (0.0, 0.0, 0.0, 0.0)
        self.doubted_at = None
        self._noise, self._random = noise, random.Random(seed)
        self._pose_steps, self._steps = round(pose_period / STEP), 0
        self._on_the_way = deque([self.command] * round(self.limits.latency / STEP / 2))
        self._velocity, self._turn = 0j, 0.0

    @property
    def pose(self):
        return Pose(self.place.real, self.place.imag, 0.0, math.remainder(self.yaw, math.tau))

    @property
    def doubt(self):
        return self.agent.status(self.now).position_doubt

    @property
    def covered(self):
        """Whether the robot is where its neighbours are told that it may be."""
        believed, _, slack = self.agent.trust.believed(self.now)
        return abs(complex(*believed[:2]) - self.place) <= slack + self.limits.position_error

    def travels(self, seconds=5):
        start = self.place
        return abs(self.run(seconds).place - start) > 2 * self.limits.max_speed and not self.doubt

    def run(self, seconds):
        for _ in range(round(seconds / STEP)):
            self._step()
        return self

    def _step(self):
        agent, now = self.agent, self.now
        agent.hear_enable(now, self.enabled)
        if self._steps % self._pose_steps == 0 and (pose := self.tracker(self.pose)):
            x, y = (value + self._random.gauss(0, self._noise) for value in pose[:2])
            agent.sense_pose(now, pose._replace(x=x, y=y), self.tilt)
        if self._steps % 2 == 0:
            reading = self.direction + complex(*(self._random.gauss(0, 0.02) for _ in "xy"))
            agent.sense_gradient([reading.real, reading.imag])
            self.command = agent.tick(now).command
        if self.doubted_at is None and agent.trust.doubt:
            self.doubted_at = now
        self._on_the_way.append(self.command)
        arrived = self._on_the_way.popleft()
        x, y, _, turn = self.override or arrived
        x = x if self.reverses else max(x, 0.0)
        share = STEP / (STEP + self.limits.latency / 2)
        self._velocity += share * (self.grip * complex(x, y) - self._velocity)
        self._turn += share * (self.grip * turn - self._turn)
        heading = cmath.rect(1, self.yaw + self._turn * STEP / 2)
        self.place += STEP * (self._velocity * heading + self.current)
        self.yaw += STEP * self._turn
        self._steps += 1
        self.now = self._steps * STEP
