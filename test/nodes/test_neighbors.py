"""The `neighbors` topic of real robot nodes that do not drive."""

import math

from sensor_msgs.msg import MultiDOFJointState


def places(messages):
    last = messages[-1] if messages else MultiDOFJointState()
    ends = (transform.translation for transform in last.transforms)
    return {name: (end.x, end.y) for name, end in zip(last.joint_names, ends, strict=True)}


def test_it_lists_linked_robots_in_the_worlds_frame_until_they_leave(ros):
    heard = ros.collect(MultiDOFJointState, "/r1/neighbors", 10)
    ros.odometry("/r1")
    odometry, _ = ros.odometry("/r2", 0.5)
    ros.start("robot", "/r1", radius=2.0, world_frame="map", origin=[5.0, 0.0, 0.0])
    ros.start("robot", "/r2", radius=2.0, world_frame="map", origin=[6.0, 1.0, 0.0])
    ros.wait(lambda: places(heard) == {"/r2": (6.5, 1.0)})
    assert heard[-1].header.frame_id == "map"
    assert heard[-1].header.stamp.sec > 0
    odometry.pose.pose.position.x = 0.8  # Still subscribed to, but outside the radius.
    ros.wait(lambda: not places(heard))


def test_a_fixed_neighbour_with_no_position_is_listed_at_nan(ros):
    heard = ros.collect(MultiDOFJointState, "/r1/neighbors")
    ros.start("robot", "/r1", neighbors=["/r2"])
    ros.start("robot", "/r2", neighbors=["/r1"])
    ros.wait(lambda: places(heard))
    assert all(map(math.isnan, places(heard)["/r2"]))
