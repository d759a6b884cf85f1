"""The guard alone, under wishes that try to drive into walls."""

import math

import numpy as np
import pytest
from floor_plans import floor_with

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.guard import Guard
from coop_direction.motion.steering import STOP, Surroundings
from coop_direction.network.pose import Pose
from coop_direction.sensing.lidar import Lidar, Scan
from coop_direction.world.kinematics import advance
from coop_direction.world.lidar import Lidars

FLOOR = floor_with(3, 3, [(1.5, 0, 1.55, 1.2), (0.6, 2.2, 0.65, 2.25), (2.1, 1.9, 2.6, 2.4)])


def around(now, pose, sweep=None):
    return Surroundings(now, Pose(*pose), 0.0, True, None, None, (), None, sweep=sweep)


@pytest.mark.parametrize("base", ["holonomic", "differential"])
@pytest.mark.parametrize("by", ["map", "lidar"])
def test_no_wish_brings_the_body_to_a_wall(base, by):
    limits = MotionParameters(drive=True, base=base, max_speed=0.6, radius=4)
    guard = Guard(limits, "/r1", FLOOR if by == "map" else None)
    lidars, lidar = Lidars(FLOOR, limits, [1]), Lidar(0.7, 0.0, 0.15)
    poses, random, clearances = np.array([[0.7, 0.7, 0.0, 0.0]]), np.random.default_rng(4), []
    for tick in range(600):
        if tick % 40 == 0:
            angle = random.uniform(0, math.tau)
        lidar.locate(tick / 10, Pose(*poses[0]))
        for _, scan in lidars.scans(poses, np.ones(1, bool)) if by == "lidar" else ():
            lidar.hear(tick / 10, scan)
        guard.look(around(tick / 10, poses[0].tolist(), lidar.sweep))
        command = guard.allow((math.cos(angle), math.sin(angle), 0.0))
        poses = advance(poses, np.array([command]), 0.1, limits)
        clearances.append(FLOOR.clearance(*poses[0, :2], 1.0))
    assert 0.15 < min(clearances) < 0.25
    assert max(clearances) > 0.6


def test_a_robot_that_its_map_puts_in_a_wall_stands_and_says_so():
    guard = Guard(MotionParameters(drive=True), "/r1", FLOOR)
    for tick in range(30):
        guard.look(around(tick / 10, (-5.0, 1.0, 0.0, 0.0)))
        assert guard.allow((0.3, 0.0, 0.0)) == STOP
    assert "not in the map's free space" in guard.warning()


def test_a_fast_robot_can_always_stop_within_its_lidars_range():
    guard = Guard(MotionParameters(drive=True, max_speed=4, radius=50), "/r1")
    lidar = Lidar(0.7, 0.0, 0.15)
    lidar.locate(0.0, Pose(0.0, 0.0, 0.0, 0.0))
    lidar.hear(0.0, Scan(np.full(360, math.inf), 0.0, math.tau / 360, 0.1, 2.0))
    for tick in range(80):
        guard.look(around(tick / 10, (0.0, 0.0, 0.0, 0.0), lidar.sweep))
        speed = guard.allow((4.0, 0.0, 0.0)).x
        assert speed**2 / 2 < 2.0
    assert speed > 0.5
