import math
from collections import Counter

import pytest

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
