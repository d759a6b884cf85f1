import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from coop_direction.sensing.attitude import AttitudeHistory, Transform, given_mount, rotate, yaw_of

angles = st.floats(-1.5, 1.5)


def about_z(yaw):
    return (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


@given(st.floats(-3, 3), angles, angles)
def test_rotation_and_yaw_match_scipy(yaw, pitch, roll):
    turn = Rotation.from_euler("ZYX", [yaw, pitch, roll])
    assert rotate(tuple(turn.as_quat()), (1, 2, 3)) == pytest.approx(turn.apply([1, 2, 3]))
    assert yaw_of(*turn.as_quat()) == pytest.approx(yaw, abs=1e-9)


def test_interpolation_goes_the_short_way_across_half_a_turn():
    history = AttitudeHistory()
    history.add(10.0, about_z(3.0))
    history.add(10.1, about_z(-3.0))
    assert rotate(history.at(10.05), (1, 0, 0)) == pytest.approx((-1, 0, 0), abs=1e-9)


def test_no_stamp_means_now_and_the_distant_past_is_unknown():
    history = AttitudeHistory()
    history.add(10.0, about_z(1.0))
    history.add(11.0, about_z(2.0))
    assert history.at(0.0) == about_z(2.0)
    assert history.at(5.0) is None


def test_a_clock_that_is_set_back_forgets_the_old_headings():
    history = AttitudeHistory()
    history.add(10.0, about_z(1.0))
    history.add(2.0, about_z(2.0))
    assert history.at(10.0) == about_z(2.0)


@given(st.floats(-3, 3), st.floats(-3, 3), angles)
def test_mounts_are_joined_and_undone_as_scipy_does(yaw, roll, pitch):
    first = Rotation.from_euler("ZYX", [yaw, 0, roll])
    second = Rotation.from_euler("YX", [pitch, 1])
    mount, child = given_mount([1, 2, yaw, roll]), Transform((3, 4, 5), tuple(second.as_quat()))
    joined = mount.then(child)
    assert joined.position == pytest.approx(first.apply([3, 4, 5]) + np.array([1, 2, 0]))
    assert rotate(joined.turn, (1, 2, 3)) == pytest.approx((first * second).apply([1, 2, 3]))
    undone = mount.inverse().then(joined)
    assert (*undone.position, *undone.turn) == pytest.approx((3, 4, 5, *child.turn), abs=1e-9)
