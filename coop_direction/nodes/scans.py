"""Publishes the simulated lidars' scans, as a driver would."""

import array

from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import LaserScan

from coop_direction.nodes.radio import topic_of
from coop_direction.world.world import World


class SimulatedScans:
    def __init__(self, node: Node, world: World) -> None:
        roster = world.roster
        self._world, self._clock = world, node.get_clock()
        self._message = LaserScan()
        self._message.header.frame_id = roster.parameters(0).base_frame
        names = roster.names if roster.scenario.has_lidars else ()
        self._publishers = [node.create_publisher(LaserScan, topic_of(n, "scan"), 1) for n in names]

    def missing(self) -> list[str]:
        return [p.topic_name for p in self._publishers if not p.get_subscription_count()]

    def report(self) -> None:
        message = self._message
        for index, scan in self._world.scans():
            taken_at = self._clock.now().nanoseconds - round(1e9 * scan.age)
            message.header.stamp = Time(nanoseconds=max(taken_at, 0)).to_msg()
            message.angle_min, message.angle_increment = scan.angle_min, scan.angle_increment
            message.angle_max = scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)
            message.range_min, message.range_max = scan.range_min, scan.range_max
            message.ranges = array.array("f", scan.ranges.astype("f").tobytes())
            self._publishers[index].publish(message)
