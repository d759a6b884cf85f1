"""A robot's linked neighbours on a plain typed topic, for other people's nodes."""

import math

from geometry_msgs.msg import Quaternion, Transform, Vector3
from rclpy.node import Node
from sensor_msgs.msg import MultiDOFJointState

from coop_direction.robot.agent import RobotAgent

_UNKNOWN = (math.nan, math.nan, math.nan)


class NeighborOutput:
    """Robots do not share their headings, so each rotation is the identity."""

    def __init__(self, node: Node, agent: RobotAgent) -> None:
        self._agent, self._clock = agent, node.get_clock()
        self._publisher = node.create_publisher(MultiDOFJointState, "neighbors", 1)

    def publish(self) -> None:
        """Call it after each tick. It builds no message that nobody would hear."""
        if not self._publisher.get_subscription_count():
            return
        message = MultiDOFJointState()
        message.header.stamp = self._clock.now().to_msg()
        message.header.frame_id = self._agent.parameters.world_frame
        for name, position in sorted(self._agent.neighbor_positions.items()):
            x, y, z = position or _UNKNOWN
            message.joint_names.append(name)
            message.transforms.append(
                Transform(translation=Vector3(x=x, y=y, z=z), rotation=Quaternion(w=1.0))
            )
        self._publisher.publish(message)
