"""The three sources of position, and readings in the body's frame, on a real robot node."""

import math

import pytest
from fake_base import Base, set_stamp, set_yaw
from geometry_msgs.msg import (
    PoseStamped,
    TwistWithCovarianceStamped,
    Vector3Stamped,
)
from nav_msgs.msg import Odometry
from ros_graph import BEST_EFFORT
from tf_graph import Broadcaster, link

from coop_direction.runner.processes import node_command


def pose_of(ros, name="/r1"):
    ros.wait(lambda: "position" in ros.status(name))
    return [float(word) for word in ros.status(name)["position"].split()]


def first_estimate(ros, estimates):
    ros.wait(lambda: estimates)
    linear = estimates[0].twist.twist.linear
    return [linear.x, linear.y]


def test_origin_places_odometry_readings_and_commands_in_the_world(ros):
    base = Base(ros, moves=False)
    base.odometry.pose.pose.position.x = 2.0
    set_yaw(base.odometry.pose.pose.orientation, math.pi / 2)
    base.reading.header.frame_id = "base_link"
    estimates = ros.collect(TwistWithCovarianceStamped, "/r1/estimate")
    ros.start("robot", "/r1", origin=[10.0, 20.0, math.pi / 2], drive=True)
    assert pose_of(ros) == pytest.approx([10, 22, 0, math.pi], abs=1e-3)
    assert first_estimate(ros, estimates) == pytest.approx([-1, 0], abs=1e-6)
    ros.wait(base.moving)
    assert base.command.linear.x > 0  # The reading was straight ahead, and so is the command.
    assert base.command.linear.y == pytest.approx(0, abs=1e-6)


def test_motion_capture_gives_the_pose_as_it_is_even_best_effort(ros):
    pose = PoseStamped()
    pose.pose.position.x, pose.pose.position.y = 3.0, -4.0
    set_yaw(pose.pose.orientation, -math.pi / 2)
    timer = ros.repeat("/r1/pose", pose, qos=BEST_EFFORT)
    base = Base(ros)  # Its odometry says otherwise, and must be ignored.
    base.reading.header.frame_id = "base_link"
    estimates = ros.collect(TwistWithCovarianceStamped, "/r1/estimate")
    ros.start("robot", "/r1", position_source="pose", drive=True)
    assert pose_of(ros) == pytest.approx([3, -4, 0, -math.pi / 2], abs=1e-3)
    assert first_estimate(ros, estimates) == pytest.approx([0, -1], abs=1e-6)
    ros.wait(base.moving)
    timer.cancel()
    ros.wait(lambda: ros.status("/r1")["drive"] == "stale position" and base.stopped())


def test_a_late_reading_is_turned_by_the_heading_at_its_stamp(ros):
    odometry, reading = Odometry(child_frame_id="base_footprint"), Vector3Stamped()
    poses = ros.node.create_publisher(Odometry, "/r1/odom", 1)
    steps = iter(range(10**6))

    def turn():  # At 0.1 rad/s, on a clock that is hours from ours.
        elapsed = next(steps) / 20
        set_stamp(odometry.header.stamp, 1000 + elapsed)
        set_yaw(odometry.pose.pose.orientation, 0.1 * elapsed)
        poses.publish(odometry)

    ros.node.create_timer(0.05, turn)
    estimates = ros.collect(TwistWithCovarianceStamped, "/r1/estimate")
    ros.start("robot", "/r1")
    yaw = pose_of(ros)[3] % math.tau + 0.0125  # between two poses
    reading.header.frame_id, reading.vector.x = "base_footprint", 1.0
    set_stamp(reading.header.stamp, 1000 + 10 * yaw)
    ros.wait(lambda: pose_of(ros)[3] % math.tau > yaw + 0.05)
    ros.repeat("/r1/gradient", reading)
    assert first_estimate(ros, estimates) == pytest.approx([math.cos(yaw), math.sin(yaw)], abs=1e-4)


def test_a_reading_that_cannot_be_turned_into_the_world_is_dropped(ros):
    estimates = ros.collect(TwistWithCovarianceStamped, "/r1/estimate")
    ros.gradient("/r1")[0].header.frame_id = "base_link"
    ros.gradient("/r1")[0].header.frame_id = "nose"
    ros.start("robot", "/r1")
    reasons = {"dropped_reading_without_pose", "dropped_unknown_frame"}
    ros.wait(lambda: reasons <= ros.status("/r1").keys())
    assert not estimates


def test_robots_that_lack_an_origin_are_told_that_they_claim_one_spot(ros):
    for name in ("/r1", "/r2"):
        ros.odometry(name)
        ros.start("robot", name)
    ros.start("robot", "/r3", origin=[1.5, 0.0, 0.0], position_source="fixed")
    ros.wait(lambda: "/r3" in ros.status("/r1").get("neighbors", ""))
    ros.wait(lambda: "origin" in ros.status("/r1").get("message", ""))
    ros.wait(lambda: sorted(ros.status("/r3").get("neighbors", "").split()) == ["/r1", "/r2"])
    assert "/r2" in ros.status("/r1")["message"]
    assert "origin" not in ros.status("/r3")["message"]


@pytest.mark.slow
def test_a_robot_cannot_drive_on_a_fixed_position(ros):
    robot = ros.start("robot", "/r1", position_source="fixed", drive=True)
    ros.wait(lambda: robot.poll() == 2)
    assert "position_source odom, pose, tf or gps" in ros.output(robot)


@pytest.mark.parametrize(
    ("space", "prefix"),
    [
        ("/r1", ""),
        pytest.param("", "r1/", marks=pytest.mark.slow),
        pytest.param("", "", marks=pytest.mark.slow),
    ],
)
def test_tf_gives_the_pose_and_the_mounting_of_a_sensor(ros, cache, space, prefix):
    tf, base = Broadcaster(ros, cache), Base(ros)
    base.reading.header.frame_id = "nose"
    estimates = ros.collect(TwistWithCovarianceStamped, "/r1/estimate")
    ros.start("robot", "/r1", position_source="tf", world_frame="map", drive=True)
    lack = "no transform from map to base_link on /r1/tf or /tf"
    ros.wait(lambda: lack in ros.status("/r1").get("message", ""))

    odom, body, nose = (prefix + name for name in ("odom", "base_link", "nose"))
    links = link("map", odom, 5, yaw=math.pi / 2), link(body, nose, 0.1, yaw=1)
    tf.fix(f"{space}/tf_static", *links)
    timer = tf.repeat(f"{space}/tf", link(odom, body, 2))
    assert pose_of(ros) == pytest.approx([5, 2, 0, math.pi / 2], abs=1e-3)
    assert first_estimate(ros, estimates) == pytest.approx([-math.sin(1), math.cos(1)], abs=1e-6)
    ros.wait(base.moving)
    timer.cancel()
    if space or prefix:
        tf.repeat("/tf", link("map", "base_link", 9))  # another robot
    ros.wait(lambda: ros.status("/r1")["drive"] == "stale position" and base.stopped())
    tf.time = 1.0  # The driver is back, on a clock that was reset.
    timer.reset()
    ros.wait(base.moving)


@pytest.mark.slow
def test_the_global_topics_can_be_remapped_to_the_robots_own(ros, cache):
    tf = Broadcaster(ros, cache)
    tf.repeat("/tf", link("world", "r1/base_link", 9))
    remaps = ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]  # as `namespaced_tf` does
    ros.run([*node_command("robot", "/r1", position_source="tf"), *remaps])
    ros.wait(lambda: ros.status("/r1").get("message", "").endswith("base_link on /r1/tf"))
    tf.repeat("/r1/tf", link("world", "base_link", 2))
    assert pose_of(ros) == pytest.approx([2, 0, 0, 0])
    assert (ros.node.count_subscribers("/tf"), ros.node.count_subscribers("/r1/tf")) == (0, 1)
