"""Real Gazebo. `make test-gazebo` installs it and runs these."""

import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan

from coop_direction.runner.simulation import GazeboSimulation
from coop_direction.world.lidar import cast
from coop_direction.world.scenario_file import load_scenario
from coop_direction.world.simulators import gazebo_roster

COMMAND = [sys.executable, "-m", "coop_direction", "gazebo"]


@pytest.fixture
def prefix():
    folder = Path(os.environ.get("GAZEBO", Path(__file__).parents[2] / ".gazebo"))
    if not (folder / "bin" / "gz").exists():
        pytest.skip("needs program: Gazebo, from `make gazebo`")
    return folder


@pytest.mark.ros
def test_a_missing_gazebo_is_named_and_leaves_no_record(tmp_path):
    done = subprocess.run(COMMAND, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "`make gazebo` installs one" in done.stderr
    assert not list(tmp_path.glob("runs/*/*"))


@pytest.mark.slow
@pytest.mark.ros
def test_six_robots_reach_the_source_in_gazebo_physics(prefix, tmp_path):
    command = [*COMMAND, "--prefix", prefix, "--out", tmp_path / "run", "--json"]
    summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert summary["robots"] == 6
    assert summary["arrived"] == 1
    assert summary["min_separation"] >= load_scenario("gazebo").robot_parameters().safety_distance
    assert summary["connected_fraction"] >= 0.99


@pytest.mark.slow
def test_the_watchdog_stops_gazebos_drive_which_has_no_timeout(ros, prefix, tmp_path):
    roster = gazebo_roster(load_scenario("gazebo", {"robots": 1}))
    gazebo = GazeboSimulation(roster, tmp_path, prefix)
    ros.env |= gazebo.environment
    _, adapter = (ros.run(process.command()) for process in gazebo.processes()[:2])
    robot = ros.start("robot", "/r0", drive=True, base="differential", use_sim_time=True)
    odometry, clock = ros.collect(Odometry, "/r0/odom"), ros.collect(Clock, "/clock")
    ros.gradient("/r0")
    ros.wait(lambda: odometry and odometry[-1].twist.twist.linear.x > 0.25)

    robot.send_signal(signal.SIGKILL)
    killed_at = odometry[-1].pose.pose.position.x
    ros.wait(lambda: odometry[-1].pose.pose.position.x > killed_at + 0.5)
    ros.start("watchdog", "/r0", use_sim_time=True)
    ros.wait(lambda: abs(odometry[-1].twist.twist.linear.x) < 1e-3)

    ticks = [message.clock.sec * 10**9 + message.clock.nanosec for message in clock]
    assert min(b - a for a, b in itertools.pairwise(ticks)) == 20_000_000
    assert ros.node.count_publishers("/clock") == 1
    adapter.send_signal(signal.SIGINT)
    ros.wait(lambda: adapter.poll() is not None)
    assert (adapter.returncode, "Traceback" in ros.output(adapter)) == (0, False)


@pytest.mark.slow
def test_gazebos_lidar_sees_the_walls_of_the_map(ros, prefix, tmp_path):
    roster = gazebo_roster(load_scenario("building", {"robots": 1}))
    gazebo = GazeboSimulation(roster, tmp_path, prefix)
    ros.env |= gazebo.environment
    for process in gazebo.processes()[:2]:
        ros.run(process.command())
    scans = ros.collect(LaserScan, "/r0/scan")
    ros.wait(lambda: len(scans) > 2, 120)
    place, none = complex(*roster.start[0, :2]), np.empty(0)
    expected = cast(roster.floor, place, scans[-1].angle_min, none, none)
    assert np.isclose(scans[-1].ranges, expected, atol=0.05).mean() > 0.95
