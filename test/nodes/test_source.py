"""One `robot_node` and nothing else, on a clock that runs as fast as the robot answers it."""

import math
import random
import time

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped, Twist, Vector3Stamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

SOURCE = np.array([3.0, 1.5])


def test_a_robot_node_alone_settles_and_says_where_the_source_is(ros):
    robot = ros.start("robot", "/a", use_sim_time=True, drive=True, max_speed=0.5)
    commands = ros.collect(Twist, "/a/cmd_vel")
    sources = ros.collect(PoseWithCovarianceStamped, "/a/source")
    clock, odometry, reading = Clock(), Odometry(child_frame_id="base_link"), Vector3Stamped()
    topics = {"/a/odom": odometry, "/a/gradient": reading, "/clock": clock}
    publishers = [ros.node.create_publisher(type(m), topic, 10) for topic, m in topics.items()]
    ros.wait(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    place, noise, said_on_the_way = np.zeros(2), random.Random(0), False
    for tick in range(10, 3000):
        clock.clock.sec, clock.clock.nanosec = divmod(tick * 10**8, 10**9)
        odometry.header.stamp = clock.clock
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = place.tolist()
        slope = (SOURCE - place) * math.exp(-(math.dist(SOURCE, place) ** 2) / 32)
        reading.vector.x, reading.vector.y = (
            part + noise.gauss(0, 0.05) for part in slope.tolist()
        )
        count, deadline = len(commands), time.monotonic() + 0.5
        for publisher, message in zip(publishers, topics.values(), strict=True):
            publisher.publish(message)
        ros.wait(lambda n=count, end=deadline: len(commands) > n or time.monotonic() > end)
        if commands:
            place += np.array([commands[-1].linear.x, commands[-1].linear.y]) / 10
        said_on_the_way |= bool(sources) and math.dist(place, SOURCE) > 2.5
        if sources and ros.status("/a").get("state") == "settled":
            break
    assert ros.status("/a")["state"] == "settled"
    assert not said_on_the_way
    assert math.dist(place, SOURCE) < 0.6
    said = sources[-1]
    at, deviation = said.pose.pose.position, math.sqrt(said.pose.covariance[0])
    assert (said.header.frame_id, said.pose.covariance[7]) == ("world", said.pose.covariance[0])
    assert math.dist((at.x, at.y), SOURCE) < 3 * deviation < 1.5
    ros.wait(lambda: "settled at the source, which is within" in ros.output(robot))
