"""The topics that cross between Gazebo and ROS, in the form that ros_gz_bridge reads."""

from collections.abc import Sequence

TO_ROS, TO_GAZEBO = "GZ_TO_ROS", "ROS_TO_GZ"
CLOCK, ODOMETRY, SCAN, TWIST = (
    "rosgraph_msgs/msg/Clock",
    "nav_msgs/msg/Odometry",
    "sensor_msgs/msg/LaserScan",
    "geometry_msgs/msg/Twist",
)


def bridge_entries(names: Sequence[str], lidars: bool = False) -> list[dict[str, str]]:
    """One clock, and each robot's odometry, commands and scans.

    Both names are absolute, since the bridge applies no namespace on Gazebo's side. Each entry
    has a direction: the default is both ways, and a clock sent back makes Gazebo give up its own.
    """
    entries = [_entry("/clock", "/world/swarm/clock", CLOCK, TO_ROS)]
    for name in names:
        entries.append(_entry(f"{name}/odom", f"/model{name}/odometry", ODOMETRY, TO_ROS))
        entries.append(_entry(f"{name}/cmd_vel", f"/model{name}/cmd_vel", TWIST, TO_GAZEBO))
        if lidars:
            entries.append(_entry(f"{name}/scan", f"/model{name}/scan", SCAN, TO_ROS))
    return entries


def _entry(ros_topic: str, gazebo_topic: str, kind: str, direction: str) -> dict[str, str]:
    return {
        "ros_topic_name": ros_topic,
        "gz_topic_name": gazebo_topic,
        "ros_type_name": kind,
        "gz_type_name": f"gz.msgs.{kind.rpartition('/')[2]}",
        "direction": direction,
    }
