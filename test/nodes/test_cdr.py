import math
from array import array

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import TwistWithCovarianceStamped, Vector3Stamped
from hypothesis import given
from hypothesis import strategies as st
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64, MultiArrayDimension, UInt8MultiArray, UInt32

from coop_direction.network.wire import WireError
from coop_direction.nodes import cdr, cdr_writer

pytestmark = pytest.mark.ros

FRAMES = st.text("abc_/é", max_size=12)
NUMBERS = st.floats(-1e9, 1e9)


@given(FRAMES, FRAMES, st.tuples(*[NUMBERS] * 3), st.tuples(*[NUMBERS] * 4))
def test_odometry_reads_as_ros_wrote_it(frame, child, position, orientation):
    message = Odometry(child_frame_id=child)
    message.header.frame_id = frame
    message.header.stamp.sec, message.header.stamp.nanosec = 7, 500_000_000
    at, turn = message.pose.pose.position, message.pose.pose.orientation
    at.x, at.y, at.z = position
    turn.x, turn.y, turn.z, turn.w = orientation
    raw = serialize_message(message)
    assert cdr.odometry_fix(raw) == (7.5, frame, child, position, orientation)
    with pytest.raises(WireError):
        cdr.odometry_fix(raw[:60])


@given(FRAMES, st.tuples(*[NUMBERS] * 3))
def test_a_twist_reads_as_ros_wrote_it(frame, velocity):
    message = TwistWithCovarianceStamped()
    message.header.frame_id = frame
    linear = message.twist.twist.linear
    linear.x, linear.y, linear.z = velocity
    message.twist.twist.angular.z = 2.0
    assert cdr.twist(serialize_message(message), True) == (*velocity, 0, 0, 2)
    assert cdr.twist(serialize_message(message.twist.twist), False) == (*velocity, 0, 0, 2)


@given(st.lists(FRAMES, max_size=2), st.binary())
def test_an_array_reads_as_ros_wrote_it_with_any_layout(labels, data):
    message = UInt8MultiArray(data=array("B", data))
    message.layout.dim = [MultiArrayDimension(label=label, size=3) for label in labels]
    assert cdr.array_data(serialize_message(message)) == data


def test_a_big_endian_array_reads_too():
    assert cdr.array_data(bytes(12) + b"\x00\x00\x00\x02hi") == b"hi"


@given(FRAMES, FRAMES, st.tuples(*[NUMBERS] * 3))
def test_ros_reads_our_odometry_and_estimate(frame, child, vector):
    raw = cdr_writer.odometry(7_000_000_005, frame, child, (*vector, math.pi / 3))
    got = deserialize_message(raw, Odometry)
    at, turn, stamp = got.pose.pose.position, got.pose.pose.orientation, got.header.stamp
    assert (stamp.sec, stamp.nanosec) == (7, 5)
    assert (got.header.frame_id, got.child_frame_id, (at.x, at.y, at.z)) == (frame, child, vector)
    assert (turn.x, turn.y, turn.z, turn.w) == pytest.approx((0, 0, 0.5, 0.75**0.5))

    raw = cdr_writer.twist_with_covariance(0, frame, vector, range(36))
    got = deserialize_message(raw, TwistWithCovarianceStamped)
    linear = got.twist.twist.linear
    assert (got.header.frame_id, (linear.x, linear.y, linear.z)) == (frame, vector)
    assert got.twist.covariance.tolist() == list(range(36))


@given(st.binary(), NUMBERS)
def test_ros_reads_our_arrays_and_numbers(data, value):
    assert bytes(deserialize_message(cdr_writer.byte_array(data), UInt8MultiArray).data) == data
    assert deserialize_message(cdr_writer.number("d", value), Float64).data == value
    assert deserialize_message(cdr_writer.number("I", len(data)), UInt32).data == len(data)
    assert cdr.float64(serialize_message(Float64(data=value))) == value


@given(FRAMES, FRAMES, st.dictionaries(FRAMES, FRAMES, max_size=4))
def test_diagnostics_are_written_and_read_as_ros_does(name, text, values):
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    level = DiagnosticStatus.WARN
    status = DiagnosticStatus(level=level, name=name, message=text, hardware_id="h", values=pairs)
    raw = cdr_writer.diagnostics(0, level, name, text, "h", values)
    assert deserialize_message(raw, DiagnosticArray) == DiagnosticArray(status=[status])
    raw = serialize_message(DiagnosticArray(status=[status] * 2))
    assert cdr.statuses(raw) == [(1, name, text, list(values.items()))] * 2
    with pytest.raises(WireError):
        cdr.statuses(raw[: len(raw) // 2])


@given(FRAMES, st.tuples(*[NUMBERS] * 3))
def test_ros_reads_a_vector_as_we_wrote_it(frame, parts):
    message = deserialize_message(cdr_writer.vector(7_500_000_000, frame, parts), Vector3Stamped)
    assert (message.header.stamp.sec, message.header.frame_id) == (7, frame)
    assert (message.vector.x, message.vector.y, message.vector.z) == parts
