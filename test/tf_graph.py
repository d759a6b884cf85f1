"""Real TF topics for a test, with tf2_msgs built on the spot where ROS lacks it."""

from fake_base import set_stamp
from geometry_msgs.msg import TransformStamped
from message_packages import messages_of
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation


def link(parent, child, x=0.0, y=0.0, yaw=0.0, roll=0.0):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    at, turn = message.transform.translation, message.transform.rotation
    at.x, at.y = float(x), float(y)
    turn.x, turn.y, turn.z, turn.w = Rotation.from_euler("ZYX", [yaw, 0, roll]).as_quat().tolist()
    return message


class Broadcaster:
    """Make one before starting the nodes that are to listen. `cache` is pytest's fixture."""

    def __init__(self, ros, cache):
        self._ros, self._kind = ros, messages_of("tf2_msgs", ros, cache).TFMessage
        self.time = 500.0

    def fix(self, topic, *links):
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publisher = self._ros.node.create_publisher(self._kind, topic, kept)
        publisher.publish(self._kind(transforms=links))

    def repeat(self, topic, *links):
        """Send links again and again, stamped with `time`. Gives the timer."""
        publisher = self._ros.node.create_publisher(self._kind, topic, 100)

        def send():
            self.time += 0.01
            for each in links:
                set_stamp(each.header.stamp, self.time)
            publisher.publish(self._kind(transforms=links))

        return self._ros.node.create_timer(0.05, send)
