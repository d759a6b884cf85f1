"""False positions stop a robot, honest ones do not, and it resumes only on a true one."""

import cmath

import pytest
from tracked_robot import BASES, TrackedRobot, backwards, flipped, frozen, jumped, restarted

from coop_direction.network.pose import Pose

SLOW = pytest.mark.slow
every_base = pytest.mark.parametrize(
    "base", ["burger", "holonomic", pytest.param("fast", marks=SLOW)]
)
HELD = (0.0, 0.0, 0.0, 0.0)


def under_way(base, **options):
    robot = TrackedRobot(base, **options).run(6)
    assert abs(robot.place) > 2 * robot.limits.max_speed
    return robot


@every_base
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (frozen, "frozen"),
        (jumped, "leap"),
        (flipped, "leap"),
        (restarted, "reset"),
        (backwards, "wrong_way"),
    ],
)
def test_a_false_position_stops_the_robot_within_a_second_and_for_good(base, fault, cause):
    robot = under_way(base)
    robot.tracker = fault(robot.pose)
    assert robot.run(1).doubt == cause
    assert not any(robot.command)
    stopped = robot.run(0.5).place
    for _ in range(10):
        assert abs(robot.run(1).place - stopped) < 0.1
        assert robot.doubt == cause
    believed, _, slack = robot.agent.trust.believed(robot.now)
    assert abs(complex(*believed[:2]) - robot.place) <= slack


@every_base
@pytest.mark.parametrize("fault", [frozen, jumped, restarted])
@pytest.mark.parametrize("lasts", [3.3, *(pytest.param(s, marks=SLOW) for s in (0.1, 1.5, 9))])
def test_it_resumes_when_the_position_is_true_again(base, fault, lasts):
    robot = under_way(base)
    robot.tracker = fault(robot.pose)
    robot.run(lasts).tracker = lambda pose: pose
    assert robot.travels(12)


@every_base
def test_a_frozen_tracker_with_jitter_is_found_and_never_creeps(base):
    robot = under_way(base, noise=0.15 * BASES[base].get("position_error", 0.02))
    robot.tracker = frozen(robot.pose)
    stopped = robot.run(1.5).place
    assert robot.doubted_at <= 7.2
    assert abs(robot.run(20).place - stopped) < 0.1
    assert robot.agent.trust.doubts == 1


@every_base
def test_a_frozen_position_with_a_live_heading_never_creeps(base):
    robot = under_way(base)
    first = robot.pose
    robot.tracker = lambda pose: first._replace(yaw=pose.yaw)
    stopped = robot.run(1.5).place
    assert abs(robot.run(20).place - stopped) < 0.1
    assert robot.doubt == "frozen"


@every_base
@pytest.mark.parametrize("angle", [0.1, 0.8, 2.5])
def test_a_mirrored_frame_stops_the_robot_before_it_strays(base, angle):
    robot = TrackedRobot(base, yaw=0.0)
    robot.direction = cmath.rect(1, angle)
    robot.tracker = lambda pose: Pose(pose.x, -pose.y, 0.0, -pose.yaw)
    assert robot.run(12).doubt in ("mirrored", "wrong_way")
    assert robot.agent.trust.doubts == 1
    assert abs(robot.place.imag) < 0.15


@every_base
def test_a_tilted_body_stands_until_it_is_upright_in_the_same_place(base):
    robot = under_way(base)
    robot.tilt = 1.2
    assert robot.run(0.2).doubt == "tilted"
    assert "tilted" in robot.agent.trust.accept(robot.now)
    robot.run(3).tilt = 0.2
    assert robot.travels()


def test_a_start_far_outside_the_arena_never_moves_and_keeps_its_origin_clear():
    robot = TrackedRobot("burger", arena=(-1.5, -1.5, 1.5, 1.5))
    robot.tracker = lambda pose: pose._replace(x=pose.x + 48_000)
    assert (robot.run(5).doubt, robot.place) == ("outside", 0)
    assert robot.agent.pose.position == (0, 0, 0)
    robot.tracker = lambda pose: pose
    assert robot.travels()


def test_the_operator_can_accept_a_position_that_leapt():
    robot = under_way("burger")
    robot.tracker = jumped(None)
    assert not robot.travels()
    assert robot.agent.trust.accept(robot.now) is None
    assert robot.travels()
    assert "no fresh position" in robot.agent.trust.accept(robot.now + 1)


def test_a_position_that_its_source_took_back_cannot_be_accepted():
    robot = under_way("burger")
    trust = robot.agent.trust
    trust.withdraw()
    assert "no fresh position" in trust.accept(robot.now)
    assert trust.accept(robot.run(0.2).now) is None


@every_base
@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=SLOW) for s in (1, 2, 3))])
@pytest.mark.parametrize("trouble", ["slip", "current", "corrections", "coarse", "noise", "gaps"])
def test_an_honest_position_causes_no_stop(base, trouble, seed):
    error = BASES[base].get("position_error", 0.02)
    robot = TrackedRobot(base, seed=seed, noise=error / 2.5 * (trouble == "noise"))
    for leg in range(8):
        turned = cmath.rect(1, 2.1 * leg + seed)
        robot.direction = cmath.rect(1, 1.3 * (leg // 2) * (seed + 1))
        if trouble == "slip":
            robot.grip = 0.55 + 0.15 * (leg % 4)
        elif trouble == "current" and leg % 4 == 1:
            robot.current = 0.4 * robot.limits.max_speed * turned
        elif trouble == "corrections":
            by, yaw = 4 * error * turned * (leg % 2), 0.2 * (leg % 2)
            robot.tracker = lambda p, by=by, yaw=yaw: Pose(
                p.x + by.real, p.y + by.imag, 0, p.yaw + yaw
            )
        elif trouble == "coarse":
            robot.tracker = lambda p: p._replace(x=p.x - p.x % error, y=p.y - p.y % error)
        elif trouble == "gaps":
            robot.tracker = lambda _: None
            robot.run(0.25 * leg).tracker = lambda pose: pose
        robot.run(4)
    assert robot.doubted_at is None


@every_base
def test_a_correction_that_is_spread_over_a_second_causes_no_stop(base):
    robot = under_way(base)
    by = 3 * robot.limits.position_error
    robot.tracker = lambda pose: pose._replace(y=pose.y + by * min(robot.now - 6, 1))
    assert robot.run(4).doubted_at is None


@every_base
@pytest.mark.parametrize("override", [HELD, (-0.2, 0.0, 0.0, 0.4)])
@pytest.mark.parametrize("seconds", [4, pytest.param(30, marks=SLOW)])
def test_a_base_that_was_held_or_driven_by_someone_else_resumes(base, override, seconds):
    robot = under_way(base)
    robot.override = override
    assert robot.run(seconds).doubt
    robot.override = None
    assert robot.travels(14)


@every_base
def test_a_robot_that_was_carried_while_disabled_resumes(base):
    robot = under_way(base, require_enable=True)
    robot.enabled = False
    robot.run(1).tilt = 1.0
    robot.run(1).place += 2j
    robot.yaw, robot.tilt = 2.0, 0.0
    robot.run(1).enabled = True
    assert robot.travels()


def test_odometry_that_restarts_during_a_pause_is_still_a_reset():
    robot = under_way("burger", require_enable=True)
    robot.enabled = False
    robot.tracker = restarted(robot.run(2).pose)
    robot.run(1).enabled = True
    assert not robot.travels()
    assert robot.doubt == "reset"


@every_base
@pytest.mark.parametrize("period", [1, pytest.param(10, marks=SLOW)])
def test_slow_positions_are_reckoned_between_and_still_checked(base, period):
    robot = TrackedRobot(base, pose_period=period, position_timeout=2.5 * period)
    robot.grip = 0.85
    for _ in range(12):
        believed, age, slack = robot.run(0.45 * period).agent.trust.believed(robot.now)
        lag = robot.limits.max_speed * robot.limits.latency
        assert abs(complex(*believed[:2]) - robot.place) <= slack + lag
        assert age == 0
    assert robot.doubted_at is None
    assert robot.place.real > 2 * period * robot.limits.max_speed
    robot.tracker = frozen(robot.agent.trust.reported)
    assert robot.run(2 * period + 0.1).doubt == "frozen"
