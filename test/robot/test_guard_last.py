"""Whatever a robot sends to its base is what the guard returned."""

import math

import numpy as np
import pytest
from tracked_robot import TrackedRobot

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.guard import Guard
from coop_direction.motion.steering import Command, PositionTest, Surroundings
from coop_direction.network.pose import Pose
from coop_direction.sensing.lidar import Scan


@pytest.mark.parametrize("base", ["burger", "holonomic"])
def test_every_command_is_the_guards_own_through_a_doubt_and_its_probe(base, monkeypatch):
    allowed, allow = [], Guard.allow
    monkeypatch.setattr(Guard, "allow", lambda *given: allowed.append(allow(*given)) or allowed[-1])
    robot, probed = TrackedRobot(base), False
    for tick in range(200):
        robot.grip = float(not 30 <= tick < 50)
        assert robot.run(0.1).command is allowed[-1]
        probed |= bool(robot.doubt) and any(robot.command)
    assert probed
    assert not robot.doubt
    turns = np.array(allowed)[:, 3]
    ramps = np.abs(np.diff(turns))[np.array(allowed)[1:].any(axis=1)]  # A stop is at once.
    assert ramps.max() <= 0.1 * robot.limits.max_turn_acceleration + 1e-9


def test_a_probe_keeps_the_guards_margin_from_a_leg_behind_the_robot():
    robot = TrackedRobot("burger", yaw=0.0).run(3)
    robot.grip = 0.0
    robot.run(1.5)
    assert robot.doubt == "frozen"
    robot.grip, leg, nearest = 1.0, robot.place - 0.21, math.inf
    for _ in range(200):
        offset = (leg - robot.place) * np.exp(-1j * robot.yaw)
        ranges = np.full(360, 3.0)
        ranges[round(np.angle(offset, deg=True)) + np.arange(-2, 3)] = abs(offset)
        robot.agent.sense_scan(robot.now, Scan(ranges, 0.0, math.tau / 360, 0.12, 3.5))
        nearest = min(nearest, abs(leg - robot.run(0.1).place))
    assert nearest > 0.18
    assert not robot.doubt


def test_a_probe_stays_in_the_arena_where_the_robot_should_be_as_well_as_where_it_is_reported():
    limits = MotionParameters(drive=True, arena=(-1, -1, 1, 1))
    reported, move = Pose(0.0, 0.0, 0.0, 0.0), Command(0.1)

    def allowed(elsewhere):
        guard = Guard(limits, "/r1")
        around = Surroundings(0.0, reported, 0.0, False, None, None, (), None)
        guard.look(around._replace(test=PositionTest(move, elsewhere)))
        return guard.allow((0.0, 0.0, 0.0)).x

    assert allowed(reported) == pytest.approx(0.1)
    assert allowed(Pose(0.9, 0.0, 0.0, 0.0)) == 0
