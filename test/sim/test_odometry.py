"""Whole robots that have only their wheels to go by."""

import numpy as np
import pytest
from burgers import Burgers

from coop_direction.network.pose import Pose
from coop_direction.sensing.position.drift import DEVIATIONS, Drift
from coop_direction.world.positioning import Wheels

ROW = [(0, 1), (0, 0), (0, -1)]


def test_the_allowance_on_a_straight_line_has_its_closed_form():
    drift = Drift(0.01, 0.0)
    for x in np.linspace(0, 4, 81):
        drift.note(Pose(x, 0.0, 0.0, 0.0))
    assert drift.allowance == pytest.approx(DEVIATIONS * 0.01 * np.hypot(4, 4**2 / 2))


def test_the_allowance_holds_the_errors_of_many_wheels_on_a_winding_way():
    poses = np.zeros((2000, 4))
    wheels, drift = Wheels(poses, 0.01, np.random.default_rng(0)), Drift(0.01, 0.01)
    drift.note(Pose(*poses[0]))
    for step in range(300):
        yaw = poses[0, 3] + 0.05 * np.sin(step / 40)
        poses = np.add(poses, (0.02 * np.cos(yaw), 0.02 * np.sin(yaw), 0, yaw - poses[0, 3]))
        errors = np.linalg.norm((wheels.follow(poses) - poses)[:, :2], axis=1)
        drift.note(Pose(*poses[0]))
    assert (errors < drift.allowance).mean() > 0.995
    assert np.sqrt(np.mean(errors**2)) > drift.allowance / DEVIATIONS / 2


def test_a_position_that_jitters_adds_nothing():
    drift = Drift(0.02, 0.1)
    for x, y in np.random.default_rng(0).uniform(-0.07, 0.07, (500, 2)):
        drift.note(Pose(x, y, 0.0, 0.0))
    assert drift.allowance == 0


def test_the_guides_first_run_completes_on_a_burgers_own_odometry(tmp_path):
    run = Burgers(tmp_path, ROW, wheel_error=0.01, robot={"arena": [-1, -2, 4, 2]}).drive(22)
    assert run.roster.parameters(0).odometry_error == 0.01
    assert run.places[:, 0].min() > 3.25
    assert not run.contacts


def test_a_robot_stops_when_its_margins_no_longer_fit_until_it_is_vouched_for(tmp_path):
    run = Burgers(tmp_path, [(0, 0)], wheel_error=0.03, robot={"odometry_error": 0.03}).drive(20)
    stopped_at = run.places[0, 0]
    assert run.drive(2).places[0, 0] == stopped_at
    status = run.status()
    assert (status.state, status.position_doubt) == ("position_in_doubt", "drifted")
    assert "use a localiser" in status.warning
    # Two such robots need 0.3 m and four errors of the 2.5 m in which they hear each other.
    assert 0.45 < 0.1 + status.odometry_drift < 0.6
    assert run.robots[0].navigator.accept(run.time) is None
    assert run.drive(4).places[0, 0] > stopped_at + 0.5


def test_wheels_that_go_further_than_they_count_stay_in_the_arena(tmp_path):
    def contacts(allowed):
        robot = {"arena": [-1, -2, 2.2, 2], "odometry_error": allowed}
        run = Burgers(tmp_path, [(0, 0)], wheel_error=1e-9, robot=robot)
        run.world.positioning.wheels._distance[:] = -0.07
        return run.drive(14).contacts

    assert (contacts(0.03), contacts(0)) == (0, 1)


def test_true_positions_get_no_allowance(tmp_path):
    assert not Burgers(tmp_path, [(0, 0)]).roster.parameters(0).drift_rate
