"""Scans as real lidars give them."""

import math

import numpy as np
import pytest

from coop_direction.network.pose import Pose
from coop_direction.sensing.lidar import Fault, Lidar, Mount, Scan, mount_from

QUARTER = math.pi / 2


def scan(*ranges, **more):
    return Scan(np.array(ranges, float), 0.0, QUARTER, 0.1, 4.0)._replace(**more)


def points(given, yaw=0.0, own_body=0.0):
    lidar = Lidar(0.5, own_body, 0.15)
    lidar.locate(0.0, Pose(10.0, 20.0, 0.0, yaw))
    assert lidar.hear(0.0, given)
    return (lidar.sweep.points - (10 + 20j)).tolist()


def test_zero_nan_and_infinity_are_no_return_but_minus_infinity_is_too_near():
    assert points(scan(0.0, math.nan, math.inf, 4.5, 0.05, -1.0)) == []
    assert points(scan(-math.inf, 2.0)) == pytest.approx([0.1, 2j])


def test_the_mount_and_the_heading_turn_the_points():
    assert points(scan(1, 2, mount=Mount(0.1, 0, QUARTER)), QUARTER) == pytest.approx(
        [-1 + 0.1j, -1.9j]
    )
    rolled = mount_from(0.0, 0.0, (1.0, 0.0, 0.0, 0.0))
    assert points(scan(1, 2, mount=rolled)) == pytest.approx([1, -2j])


def test_with_an_unknown_mount_the_nearest_return_is_on_every_side():
    ring = points(scan(3, 1, mount=None))
    assert np.abs(ring) == pytest.approx(0.85)
    assert np.diff(np.sort(np.angle(ring))).max() < 0.2


def test_the_robots_own_posts_are_left_out_only_when_asked():
    assert len(points(scan(0.12, 1))) == 2
    assert points(scan(0.12, 1), own_body=0.14) == pytest.approx([1j])


def test_a_late_scan_is_placed_where_the_robot_was():
    lidar = Lidar(0.5, 0.0, 0.15)
    for time, yaw in ((0.0, 0.0), (0.1, 3.0), (0.3, -3.0), (0.4, -2.0)):
        lidar.locate(time, Pose(time, 0.0, 0.0, yaw))
    lidar.hear(0.4, scan(1, age=0.2))
    assert lidar.sweep.points.tolist() == pytest.approx([-0.8])


@pytest.mark.parametrize(
    "bad",
    [scan(), scan(1, angle_min=math.nan), scan(1, 2, angle_increment=0), scan(1, range_max=0)],
)
def test_only_a_lidar_that_has_spoken_can_cease_and_malformed_scans_do_not_revive_it(bad):
    lidar = Lidar(0.5, 0.0, 0.15)
    lidar.locate(0.0, Pose(0.0, 0.0, 0.0, 0.0))
    assert not lidar.fault(100.0)
    assert not lidar.hear(100.0, bad)
    assert lidar.fault(100.0) is Fault.CEASED
    assert lidar.hear(101.0, scan(1))
    lidar.hear(101.4, bad)
    assert (lidar.fault(101.4), lidar.fault(101.6)) == (None, Fault.CEASED)
