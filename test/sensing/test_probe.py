"""A probe keeps to what the base and the guard allow, and leaves the robot where it was."""

import itertools

import numpy as np
import pytest
from tracked_robot import BURGER, TrackedRobot, in_steps

from coop_direction.network.pose import Pose
from coop_direction.robot.parameters import RobotParameters
from coop_direction.sensing.position.probe import Answer, Swing, stride

STOP = (0.0, 0.0, 0.0, 0.0)


def limits_of(**parameters):
    return RobotParameters(drive=True, **{**BURGER, **parameters}).position_limits


def swung(limits, direction, allow=lambda move, x: move, follows=1.0):
    """A whole swing on an exact base: its answer, its commands, and the poses that they led to."""
    swing, sent, path = Swing(limits, direction), [STOP], [np.zeros(4)]
    for tick in itertools.count():
        now = tick * limits.period
        assert now < 20
        move = swing.steer(now, Pose(*follows * path[-1]), now, stepwise=False)
        sent.append(allow(move, path[-1][0]))
        swing.note(now, sent[-1])
        path.append(path[-1] + limits.period * np.array(sent[-1]))
        if swing.done:
            return swing.answer(), np.array(sent), np.array(path)


def after_a_hold(**options):
    robot = TrackedRobot("burger", **options).run(6)
    robot.override = STOP
    assert robot.run(1).doubt == "frozen"
    robot.override = None
    return robot


@pytest.mark.parametrize("direction", [None, (-1.0, 0.0, 0.0)])
@pytest.mark.parametrize(("share", "rate"), [(1, 10), (0.1, 10), (1, 50), (1, 2)])
def test_a_swing_keeps_within_the_accelerations_and_ends_where_it_began(direction, share, rate):
    limits = limits_of(max_acceleration=0.5 * share, max_turn_acceleration=3.2 * share, rate=rate)
    answer, sent, path = swung(limits, direction)
    changes = np.abs(np.diff(sent, axis=0)).max(axis=0) / limits.period
    assert changes[0] <= limits.acceleration + 1e-9
    assert changes[3] <= limits.turn_acceleration + 1e-9
    size = stride(limits) if direction else 0.3
    assert np.abs(path).max() == pytest.approx(size, rel=0.02)
    assert np.abs(path[-1]).max() <= size / 100
    assert answer is Answer.RIGHT


@pytest.mark.parametrize(
    ("room", "follows", "expected"),
    [
        (0.0, 1, Answer.REFUSED),
        (0.0, 0, Answer.REFUSED),
        (0.02, 1, Answer.REFUSED),
        (0.05, 1, Answer.RIGHT),
        (0.05, 0, Answer.NONE),
    ],
)
def test_a_leg_counts_for_as_much_of_it_as_the_guard_allowed(room, follows, expected):
    def allow(move, x):
        return (max(move[0], -2 * (room + x)), *move[1:])

    answer, _, path = swung(limits_of(), (-1.0, 0.0, 0.0), allow, follows)
    assert answer is expected
    assert abs(path[-1][0]) < 0.001


@pytest.mark.parametrize("behind", [-0.19, -0.1, 0.0, 0.1, 0.19])
def test_a_heading_that_comes_in_steps_answers_a_turn_wherever_its_last_step_was(behind):
    limits, tracker = limits_of(position_source="pose", position_error=0.3), in_steps()
    swing, yaw, now = Swing(limits, None), 0.0, 0.0
    tracker(Pose(0.0, 0.0, 0.0, behind))
    while not swing.done:
        move = swing.steer(now, tracker(Pose(0.0, 0.0, 0.0, yaw)), now, stepwise=True)
        swing.note(now, move)
        yaw, now = yaw + 0.7 * limits.period * move[3], now + limits.period
    assert swing.answer() is Answer.RIGHT


@pytest.mark.parametrize("axis", [0, 3], ids=["behind", "to the left"])
def test_a_probe_that_is_refused_one_side_takes_the_other(axis):
    robot = after_a_hold()
    start, sign = (robot.run(0.5).place.real, robot.yaw), 1 if axis else -1

    def allow(move):
        gone = robot.yaw - start[1] if axis else robot.place.real - start[0]
        return STOP if sign * move[axis] > 0 and sign * gone > -0.005 else move

    robot.allow = allow
    assert robot.travels(20)


def test_a_probe_that_is_refused_altogether_passes_once_there_is_room():
    robot = after_a_hold()
    robot.allow = lambda move: (0.0, 0.0, 0.0, move[3])
    assert robot.run(35).doubt == "frozen"
    robot.allow = lambda move: move
    assert robot.travels(15)


def test_a_base_that_does_not_reverse_is_trusted_by_its_forward_leg():
    robot = after_a_hold()
    robot.reverses, robot.grip = False, 0.6
    assert robot.travels(12)


def test_a_base_that_does_not_reverse_creeps_three_strides_at_most_and_resumes_after_a_thaw():
    robot = TrackedRobot("burger").run(6)
    first, robot.reverses = robot.pose, False
    robot.tracker = lambda pose: first._replace(yaw=pose.yaw)
    stopped = robot.run(1.5).place
    for _ in range(60):
        believed, _, slack = robot.run(1).agent.trust.believed(robot.now)
        assert abs(complex(*believed[:2]) - robot.place) <= slack
    assert abs(robot.place - stopped) < 3.1 * stride(robot.agent.trust.limits)
    robot.tracker = lambda pose: pose
    assert robot.travels(15)


def test_later_lines_average_a_noisy_position():
    limits, random = limits_of(), np.random.default_rng(0)
    swing, x, now, answers = Swing(limits, (-1.0, 0.0, 0.0)), 0.0, 0.0, []
    while len(answers) < 40:
        move = swing.steer(now, Pose(*random.normal((x, 0), 0.04), 0.0, 0.0), now, stepwise=False)
        swing.note(now, move)
        x, now = x + limits.period * move[0], now + limits.period
        if swing.done:
            answers.append(swing.answer())
            swing.again()
    assert answers.count(Answer.RIGHT) >= 32
