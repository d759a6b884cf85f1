import math
import signal
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Temperature


def test_with_no_robot_node_a_thermometer_and_odometry_give_readings_in_the_body_frame(ros):
    node = ros.start("gradient", "/a", scalar_type="Temperature")
    readings = ros.collect(Vector3Stamped, "/a/gradient")
    poses = ros.node.create_publisher(Odometry, "/a/odom", 10)
    scalars = ros.node.create_publisher(Temperature, "/a/scalar", 10)

    def visit(x, y, yaw):
        message = Odometry(child_frame_id="base_link")
        message.header.stamp = ros.node.get_clock().now().to_msg()
        pose = message.pose.pose
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        poses.publish(message)
        ros.spin(0.02)
        scalars.publish(Temperature(temperature=20 + 2 * x))
        ros.spin(0.02)

    ros.wait(lambda: scalars.get_subscription_count() and poses.get_subscription_count())
    ros.wait(lambda: ros.status("/a", "gradient").get("message") == "no odometry")
    ros.wait(
        lambda: visit(0.0, 0.0, 0.0) or "not changed" in ros.status("/a", "gradient")["message"]
    )
    assert not readings

    start = time.monotonic()

    def circle():
        angle = 0.6 * (time.monotonic() - start)
        visit(math.sin(angle), 1 - math.cos(angle), math.pi / 2)
        return len(readings) >= 5

    ros.wait(circle)
    assert readings[-1].header.frame_id == "base_link"
    assert (readings[-1].vector.x, readings[-1].vector.y) == pytest.approx((0, -2), abs=0.6)

    ros.repeat("/a/scalar", Temperature(temperature=math.nan))
    ros.wait(lambda: "dropped_bad_scalar" in ros.status("/a", "gradient"))
    node.send_signal(signal.SIGINT)
    assert node.wait(30) == 0
    assert "Traceback" not in ros.output(node)
