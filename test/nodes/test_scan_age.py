"""A scan's age, from the stamps on real topics."""

import time

import pytest
from fake_base import set_stamp
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan

from coop_direction.nodes.lidar import ScanInput
from coop_direction.nodes.position import PositionInput
from coop_direction.robot.agent import RobotAgent
from coop_direction.robot.parameters import RobotParameters


@pytest.mark.parametrize(
    ("base_ahead", "lidar_ahead", "age"), [(0, 0, 2.0), (-7200, -7200, 2.0), (0, 7200, 0.1)]
)
def test_a_scan_that_is_two_seconds_late_has_that_age_where_a_clock_tells(
    ros, base_ahead, lidar_ahead, age
):
    ages = []

    class Agent(RobotAgent):
        def sense_scan(self, now, scan):
            super().sense_scan(now, scan)
            if self.pose:
                ages.append(scan.age)

    agent = Agent(RobotParameters(drive=True), "/r1", 1)
    ScanInput(ros.node, agent, time.monotonic, PositionInput(ros.node, agent, time.monotonic))
    odometry = Odometry()
    scan = LaserScan(angle_increment=0.1, time_increment=0.02, range_max=3.5, ranges=[1.0] * 10)
    poses = ros.node.create_publisher(Odometry, "odom", 1)
    scans = ros.node.create_publisher(LaserScan, "scan", 1)

    def send():
        set_stamp(odometry.header.stamp, time.time() + base_ahead)
        set_stamp(scan.header.stamp, time.time() + lidar_ahead - 2.1)
        poses.publish(odometry)
        scans.publish(scan)

    ros.node.create_timer(0.02, send)
    ros.wait(lambda: len(ages) >= 9)
    assert sorted(ages)[4] == pytest.approx(age, abs=0.05)
