"""A gradient node with a gas sensor and an anemometer, beside a real robot node."""

import json
import math
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Vector3, Vector3Stamped
from message_packages import messages_of
from std_msgs.msg import Float32MultiArray, UInt8MultiArray
from tf_graph import Broadcaster, link

from coop_direction.network.wire import unpack
from coop_direction.runner.processes import node_command
from coop_direction.sensing.slope.messages import decode_head, decode_samples


class Station:
    """A robot at rest. Its odometry's x axis points north, and its body west."""

    def __init__(self, ros, *remappings, **parameters):
        self.ros = ros
        ros.start("robot", "/a", origin=[3.0, 4.0, math.pi / 2], world_frame="site")
        values = {name: json.dumps(value) for name, value in parameters.items()}
        command = node_command("gradient", "/a", world_frame="site", **values)
        self.node = ros.run([*command, *(word for each in remappings for word in ("-r", each))])
        odometry, _ = ros.odometry("/a")
        odometry.child_frame_id = "chassis"
        odometry.pose.pose.orientation.z = odometry.pose.pose.orientation.w = math.sqrt(0.5)
        self._sent = ros.collect(UInt8MultiArray, "/a/coop/scalar")

    @property
    def status(self):
        return self.ros.status("/a", "gradient")

    def says(self, wind=None, level=None):
        if not self._sent:
            return False
        envelope = unpack(bytes(self._sent[-1].data))
        if wind is not None:
            return decode_head(envelope).wind == pytest.approx(wind, abs=1e-3)
        levels = [sample.value for _, sample in decode_samples(envelope)]
        return decode_head(envelope).gas and levels == [pytest.approx(level)]


def test_a_gas_sensors_ohms_reach_the_robot_as_a_rise_and_the_doctor_is_content(ros, cache):
    message = messages_of("olfaction_msgs", ros, cache).GasSensor(raw=5e4, raw_units=5)
    readings = ros.collect(Vector3Stamped, "/a/gradient")
    station = Station(ros, gas=True, scalar_type="olfaction_msgs/GasSensor")
    ros.repeat("/a/scalar", message)
    ros.wait(lambda: station.says(level=-math.log(5e4)))
    message.raw = 2e3
    ros.wait(lambda: station.says(level=-math.log(2e3)))
    assert [station.status[key] for key in ("gas", "wind", "message")] == ["true", "none", "ok"]
    doctor = ros.run([sys.executable, "-m", "coop_direction", "doctor"], stderr=subprocess.DEVNULL)
    ros.wait(lambda: doctor.poll() is not None)
    assert doctor.returncode == 0, ros.output(doctor)
    message.raw = 0.0
    ros.wait(lambda: "dropped_bad_scalar" in station.status)
    assert not readings


def test_any_field_may_hold_a_resistance_and_a_message_without_it_is_dropped(ros):
    kind = "std_msgs/Float32MultiArray.data[1]"
    station = Station(ros, gas=True, scalar_type=kind, resistance=True)
    ros.repeat("/a/scalar", message := Float32MultiArray(data=[1.0]))
    ros.wait(lambda: "dropped_bad_scalar" in station.status)
    message.data = [1.0, 800.0]
    ros.wait(lambda: station.says(level=-math.log(800)))


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("absent_msgs/Nose.ppm", "the message package absent_msgs is not installed"),
        ("std_msgs/Nose", "std_msgs has no message Nose, only Bool"),
        ("sensor_msgs/Range.ppm", "sensor_msgs/Range has the fields header, radiation_type"),
        ("sensor_msgs/Range.header.frame_id", "Range.header.frame_id is no number"),
        ("sensor_msgs/LaserScan.ranges", "such as sensor_msgs/LaserScan.ranges[0]"),
        ("sensor_msgs/Imu.orientation_covariance[9]", "there is no sensor_msgs/Imu.orient"),
    ],
)
def test_a_missing_type_or_field_ends_the_node_with_the_reason(ros, kind, said):
    node = ros.start("gradient", "/a", scalar_type=kind)
    assert node.wait(60) == 2
    assert said in ros.output(node)


def test_the_wind_is_turned_from_each_frame_that_a_reading_may_have(ros, cache):
    Broadcaster(ros, cache).fix("/a/tf_static", link("chassis", "vane", yaw=math.pi / 2))
    station = Station(ros)
    ros.repeat("/a/wind", message := Vector3Stamped())
    frames = {"": 1, "site": 1, "base_link": -1, "chassis": -1, "odom": 1j, "vane": -1j}
    for speed, (frame, way) in enumerate(frames.items(), 1):
        message.header.frame_id, message.vector.x = frame, float(speed)
        ros.wait(lambda wind=speed * way: station.says(wind))
    ros.wait(lambda: station.status["wind"].endswith(" -6.00"))
    assert (station.status["state"], station.status["message"]) == ("wind_only", "ok")
    message.vector.x = math.nan
    ros.wait(lambda: "dropped_bad_wind" in station.status)
    message.header.frame_id = "mast"
    ros.wait(lambda: "no transform from chassis to mast" in station.status["message"])
    assert "dropped_unknown_frame" in station.status


def test_a_given_mount_needs_no_frame_and_a_renamed_topic_is_missed(ros):
    station = Station(ros, "wind:=air", "scalar:=nose", wind_mount=[0.0, 0.0, 0.0, math.pi])
    ros.wait(lambda: "no wind has come" in station.status.get("message", ""))
    ros.repeat("/a/air", Vector3Stamped(vector=Vector3(x=1.0, y=2.0, z=math.nan)))
    ros.wait(lambda: station.says(-1 + 2j))
    ros.wait(lambda: station.status["message"] == "no scalar of type float64")
