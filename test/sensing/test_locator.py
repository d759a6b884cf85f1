import math
from collections import Counter

import pytest
from scipy.spatial.transform import Rotation

from coop_direction.sensing.attitude import given_mount
from coop_direction.sensing.position.locator import Fix, Locator
from coop_direction.sensing.position.satellites import Receiver, SatelliteFix

FACING_NORTH = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))
AHEAD = (1.0, 0.0, 0.0)


def located():
    dropped = Counter()
    locator = Locator("odom", (0.0, 0.0, 0.0), "world", "base_link", True, dropped)
    locator.locate(0.0, Fix(100.0, "odom", "base_link", (0.0, 0.0, 0.0), FACING_NORTH))
    return locator, dropped


def test_a_pose_in_doubt_turns_no_reading():
    locator, dropped = located()
    assert locator.turn(0.1, 0, "base_link", AHEAD, False, None) == pytest.approx((0, 1, 0))
    assert locator.turn(0.1, 0, "base_link", AHEAD, True, None) is None
    assert locator.turn(0.1, 0, "world", AHEAD, True, None) == AHEAD
    assert dropped == {"reading_without_pose": 1}


def test_between_slow_poses_a_reading_is_turned_by_the_reckoned_heading():
    locator, _ = located()
    assert locator.turn(5, 105, "base_link", AHEAD, False, None) is None
    assert locator.turn(5, 105, "base_link", AHEAD, False, math.pi) == pytest.approx((-1, 0, 0))
    assert locator.turn(5, 100, "base_link", AHEAD, False, math.pi) == pytest.approx((0, 1, 0))


def test_a_fix_is_placed_across_the_180th_meridian():
    # On the equator, a degree is 111,319.5 m of longitude and 110,574.3 m of latitude.
    place = Receiver((0.0, 179.999), 1.0, False).place(SatelliteFix(0, -0.001, -179.999, 35, 0.9))
    assert place == pytest.approx((222.639, -110.574, 0), abs=0.001)


@pytest.mark.parametrize(
    "fix",
    [
        (-1, 45, 7, 0, 0),
        (-2, 45, 7, 0, 0),
        (0, math.nan, 7, 0, 0),
        (0, 0, 0, 0, 0),
        (0, 91, 7, 0, 0),
        (0, 45, 7, 0, 1.1),
        (0, 45, 7, 0, math.nan),
        (0, 45, 7, 0, -1),
    ],
)
def test_a_fix_that_cannot_be_used_says_why(fix):
    assert "GPS" in Receiver((45, 7), 1.0, False).place(SatelliteFix(*fix))


def test_a_plain_fix_is_refused_with_what_to_set_and_accepted_once_that_is_set():
    plain = SatelliteFix(0, 45, 7, 0, (0.9 * 4.0) ** 2)  # nmea_navsat_driver, at an HDOP of 0.9
    assert "set position_error above 3.6," in Receiver((45, 7), 1.5, False).place(plain)
    assert Receiver((45, 7), 3.7, False).place(plain) == pytest.approx((0, 0, 0), abs=1e-6)


def outdoors(declination=0.0):
    return Locator("gps", (0.0, 0.0, declination), "world", "base_link", True, Counter())


def attitude(yaw, pitch=0.0, roll=0.0):
    return Rotation.from_euler("ZYX", [yaw, pitch, roll])


@pytest.mark.parametrize(("yaw", "roll"), [(0, math.pi), (math.pi / 2, 0), (-1, math.pi), (2, 1.5)])
def test_an_imu_gives_the_heading_and_tilt_of_the_body_however_it_is_mounted(yaw, roll):
    imu = tuple((attitude(0.7, 0.2) * attitude(yaw, roll=roll)).as_quat())
    pose, tilt = outdoors().locate_by_imu(0, 100, imu, given_mount([0, 0, yaw, roll]), 0.5)
    assert (pose.yaw, tilt) == pytest.approx((0.7, 0.2))


def test_an_imu_of_unknown_mount_tells_of_a_fall_only_if_it_has_been_upright():
    locator, fallen = outdoors(), tuple(attitude(0, roll=3).as_quat())
    assert locator.locate_by_imu(0, 100, fallen, None, 0.5) is None
    assert locator.locate_outdoors(0, 100, AHEAD, (0, 0, 0), False) is None
    assert "set imu_mount" in locator.warning(0)
    assert locator.locate_by_imu(1, 101, FACING_NORTH, None, 0.5)[1] == 0
    assert locator.locate_by_imu(2, 102, fallen, None, 0.5)[1] == pytest.approx(3)


@pytest.mark.parametrize("flies", [False, True])
def test_an_antenna_on_a_mast_is_allowed_for_on_a_slope(flies):
    locator, antenna = outdoors(declination=0.3), (-0.5, 0.1, 1.0)
    locator.locate_by_imu(0, 100, tuple(attitude(1, 0.2).as_quat()), None, 0.5)
    x, y, z = attitude(1.3, 0.2).apply(antenna)
    pose, _ = locator.locate_outdoors(0, 100, (3 + x, 4 + y, flies * (5 + z)), antenna, flies)
    assert pose == pytest.approx((3, 4, 5 * flies, 1.3))


@pytest.mark.parametrize(("stamp", "yaw"), [(102.7, 2.7), (0, 3), (101, 3), (7200, 3)])
def test_the_antenna_of_a_turning_robot_is_placed_as_it_was_at_the_fix(stamp, yaw):
    locator = outdoors()
    for step in range(31):
        at = step / 10
        locator.locate_by_imu(at, 100 + at, tuple(attitude(at).as_quat()), None, 0.5)
    place = (-0.5 * math.cos(yaw), -0.5 * math.sin(yaw), 0.0)
    pose, _ = locator.locate_outdoors(3, stamp, place, (-0.5, 0, 0), False)
    assert pose == pytest.approx((0, 0, 0, 3), abs=1e-6)
