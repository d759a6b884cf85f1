"""A leap is believed where there is evidence for it, and a baseless one of the same size is not."""

import cmath
import math

import pytest
from tracked_robot import TrackedRobot

from coop_direction.network.pose import Pose
from coop_direction.robot.parameters import RobotParameters
from coop_direction.sensing.position.limits import Doubt
from coop_direction.sensing.position.trust import PositionTrust

SPEED, TICK = 0.2, 0.1
BURGER = {"base": "differential", "max_speed": 0.22, "position_error": 0.1, "latency": 0.2}


class Run:
    """A robot that is told to drive along `yaw`, and whose position is off by `error`."""

    def __init__(self, source="pose", fits=None, **parameters):
        parameters = RobotParameters(drive=True, position_source=source, **BURGER, **parameters)
        self.trust = PositionTrust(parameters.position_limits, True, self._fit)
        self.now, self.place, self.error, self.yaw, self.turned = 0.0, 1 + 1j, 0j, 0.0, 0.0
        self.fits, self.fitted = fits, 0
        self.drive(TICK)

    def drive(self, seconds, drift=0j, grip=1.0, turn=0.0):
        for _ in range(round(seconds / TICK)):
            told = self.place + self.error
            self.trust.sense(self.now, Pose(told.real, told.imag, 0.0, self.yaw + self.turned))
            speed = 0.0 if self.trust.doubt else SPEED
            self.trust.note(self.now, (speed, 0.0, 0.0, turn))
            self.place += cmath.rect(grip * speed * TICK, self.yaw + turn * TICK / 2)
            self.yaw += turn * TICK
            self.error += drift * TICK
            self.now += TICK
        return self

    def leap(self, by):
        assert self.trust.doubt is None
        self.error += by
        return self.drive(TICK).trust.doubt

    def _fit(self, pose):
        """`fits` are those of the reported pose, and of any other."""
        self.fitted += 1
        reported = abs(complex(pose.x, pose.y) - self.place - self.error) < 0.01
        return self.fits and self.fits[not (reported and pose.yaw == self.yaw + self.turned)]


def drifted(**options):
    return Run(**options).drive(10).drive(6, drift=0.8j / 6)


@pytest.mark.parametrize("base", ["differential", "holonomic"])
@pytest.mark.parametrize("drift", [0.8j, 0.8, -0.5 - 0.6j])
def test_a_robot_goes_on_when_its_fix_snaps_back_from_a_drift(base, drift):
    robot = TrackedRobot("burger", noise=0.01, position_source="gps", datum=(45, 7), base=base)
    robot.run(6).tracker = lambda pose: pose._replace(
        x=pose.x + drift.real * (robot.now - 6) / 6, y=pose.y + drift.imag * (robot.now - 6) / 6
    )
    robot.run(6).tracker = lambda pose: pose
    assert robot.travels(3)
    assert robot.covered


@pytest.mark.parametrize("drifts", [True, False])
def test_a_snap_between_slow_fixes_is_not_taken_for_the_wrong_way(drifts):
    robot = TrackedRobot("burger", pose_period=1, position_source="gps", datum=(45, 7)).run(6)
    robot.tracker = lambda pose: pose._replace(x=pose.x + drifts * 0.6 * (robot.now - 6) / 6)
    robot.run(6.5).tracker = lambda pose: pose._replace(x=pose.x - (not drifts) * 0.6)
    assert robot.run(1).doubt == ("" if drifts else "wrong_way")


@pytest.mark.parametrize("later", [0, 5])
def test_a_leap_that_undoes_a_drift_is_believed_once(later):
    run = drifted().drive(later)
    assert run.leap(-0.8j) is None
    assert run.drive(1).leap(-0.8j) is Doubt.LEAP


@pytest.mark.parametrize("by", [0.8j, 0.8, -0.8, -1.6j])
def test_a_drift_excuses_no_other_leap(by):
    assert drifted().leap(by) is Doubt.LEAP


def test_a_drift_of_long_ago_excuses_no_leap():
    assert drifted(source="odom").drive(45).leap(-0.8j) is Doubt.LEAP


def test_a_drift_is_told_from_the_current_that_was_there_before():
    run = Run().drive(15, drift=0.05).drive(8, drift=0.05 + 0.1j)
    assert run.leap(-0.8j) is None


@pytest.mark.parametrize("seconds", [10, 30])
def test_neither_a_steady_current_nor_steady_slip_is_a_drift(seconds):
    assert Run().drive(seconds, drift=0.08j).leap(-0.8j) is Doubt.LEAP
    assert Run().drive(seconds, grip=0.6).leap(0.8) is Doubt.LEAP


def test_a_current_that_ceased_is_no_drift():
    assert Run().drive(20, drift=0.08j).drive(10).leap(0.8j) is Doubt.LEAP


@pytest.mark.parametrize(
    ("source", "way", "by", "doubt"),
    [
        ("tf", 25, 0.7j, None),
        ("tf", 15, 0.7j, Doubt.LEAP),
        ("tf", 50, 1.2j, Doubt.LEAP),
        ("odom", 25, 0.7j, Doubt.LEAP),
    ],
)
def test_a_localiser_may_close_a_loop_by_what_the_way_allows(source, way, by, doubt):
    assert Run(source).drive(way / SPEED).leap(by) is doubt


@pytest.mark.parametrize("first", [0.3, 0.7])
def test_the_way_counts_from_the_last_correction(first):
    run = Run().drive(25 / SPEED)
    assert run.leap(first) is None
    assert run.drive(2).leap(0.7j) is Doubt.LEAP


def test_only_a_scan_vouches_for_a_leap_of_the_heading():
    for fits, doubt in ((None, Doubt.LEAP), ((0.9, 0.2), None)):
        run = drifted(fits=fits)
        run.turned = math.pi / 2
        assert run.leap(-0.8j) is doubt


@pytest.mark.parametrize(
    ("fits", "doubt"),
    [
        pytest.param((0.65, 0.3), None, id="among furniture"),
        pytest.param((0.95, 0.9), Doubt.LEAP, id="along a corridor"),
        pytest.param((0.45, 0.1), Doubt.LEAP, id="lost either way"),
        pytest.param((0.3, 0.9), Doubt.LEAP, id="false"),
    ],
)
def test_a_leap_is_believed_where_the_scan_fits_well_and_clearly_better(fits, doubt):
    run = Run(fits=fits).drive(3)
    assert run.fitted == 0
    assert run.leap(2j) is doubt
    assert run.drive(3).trust.doubt is doubt


def test_a_later_scan_ends_the_doubt_and_few_are_fitted_meanwhile():
    run = Run(fits=(0.5, 0.5)).drive(3)
    assert run.leap(2j) is Doubt.LEAP
    assert run.drive(10).fitted <= 2 + 4 * 10
    run.fits = (0.9, 0.2)
    assert run.drive(0.7).trust.doubt is None


@pytest.mark.parametrize(("fits", "doubt"), [((0.3, 0.9), Doubt.LEAP), ((0.8, 0.9), None)])
def test_a_clearly_worse_fit_overrules_a_drift_and_a_long_way(fits, doubt):
    assert drifted(fits=fits).leap(-0.8j) is doubt
    assert Run(fits=fits).drive(25 / SPEED).leap(0.7j) is doubt


def test_no_scan_vouches_for_a_leap_far_out_of_the_arena():
    run = Run(fits=(0.9, 0.2), arena=(-3, -3, 3, 3)).drive(3)
    assert run.leap(20j) is Doubt.LEAP
    assert run.drive(2).trust.doubt is Doubt.LEAP
