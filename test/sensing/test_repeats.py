"""A localiser that reports in steps drives, and one that has frozen still stops the robot."""

import cmath

import pytest
from tracked_robot import TrackedRobot, backwards, frozen, in_steps

AMCL = {"position_source": "pose", "position_error": 0.3, "pose_period": 0.1}


def stepping(**options):
    robot = TrackedRobot("burger", **{**AMCL, **options})
    robot.tracker = in_steps()
    return robot


def watched(robot, seconds):
    for _ in range(round(seconds / 0.2)):
        assert robot.run(0.2).covered
    return robot


@pytest.mark.parametrize("grip", [1.0, 0.75])
def test_a_robot_drives_by_a_pose_that_comes_in_steps(grip):
    robot, smooth = stepping(), TrackedRobot("burger", **AMCL)
    robot.grip = smooth.grip = grip
    for leg in range(4):
        robot.direction = smooth.direction = cmath.rect(1, 1.3 * leg)
        start = robot.place
        assert abs(watched(robot, 6).place - smooth.run(6).place) < 0.15
        assert ((robot.place - start) / robot.direction).real > 0.5
    assert robot.doubted_at is None


def test_the_position_is_reckoned_between_the_steps():
    robot = stepping().run(4)
    for _ in range(20):
        believed = robot.run(0.1).agent.trust.believed(robot.now)[0]
        assert abs(complex(*believed[:2]) - robot.place) < 0.08


def test_a_frozen_localiser_stops_the_robot_within_its_margins_and_for_good():
    robot = stepping().run(6)
    robot.tracker, start = frozen(robot.agent.trust.reported), robot.place
    assert watched(robot, 2.2).doubt == "frozen"
    assert abs(watched(robot, 15).place - start) < 0.55
    assert (robot.doubt, robot.agent.trust.doubts) == ("frozen", 1)


def test_a_localiser_that_reported_every_move_gets_no_excuse_for_a_repeat():
    robot = TrackedRobot("burger", **AMCL).run(6)
    robot.tracker = frozen(robot.pose)
    assert robot.run(1).doubt == "frozen"


@pytest.mark.parametrize("options", [{"position_error": 0.1}, {"position_source": "odom"}])
def test_steps_are_excused_only_in_a_localiser_whose_error_covers_them(options):
    assert stepping(**options).run(8).doubted_at is not None


def test_steps_that_go_the_wrong_way_stop_the_robot():
    robot = stepping().run(20)
    steps, mirror = robot.tracker, backwards(robot.pose)
    robot.tracker = lambda pose: steps(mirror(pose))
    assert robot.run(6).doubt


def test_a_held_base_resumes_since_the_probe_is_long_enough_for_a_step():
    robot = stepping().run(6)
    robot.override = (0.0, 0.0, 0.0, 0.0)
    assert robot.run(3).doubt == "frozen"
    robot.override = None
    assert watched(robot, 20).travels(3)


def test_a_repeat_does_not_hide_a_tilt_or_a_silence():
    robot = stepping().run(6)
    assert robot.agent.trust.believed(robot.now + 1)[1] >= 1
    robot.tracker, robot.tilt = frozen(robot.agent.trust.reported), 1.2
    assert robot.run(0.2).doubt == "tilted"
