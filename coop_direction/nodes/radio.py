"""Wire messages on ROS topics, as std_msgs/UInt8MultiArray. All are best effort."""

import functools
from collections.abc import Callable

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from std_msgs.msg import UInt8MultiArray

from coop_direction.nodes.cdr import array_data
from coop_direction.nodes.cdr_writer import byte_array
from coop_direction.nodes.inbox import Hear, Inbox, events
from coop_direction.nodes.outbox import Outbox

STATE = "coop/state"
LINKS = "coop/links"
GOSSIP = "coop/eigen"


@functools.cache
def best_effort(depth: int) -> QoSProfile:
    """As a subscription, this matches publishers of either reliability."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def topic_of(robot: str, topic: str) -> str:
    return f"{robot.rstrip('/')}/{topic}"


def listen(node: Node, inbox: Inbox, topic: str, depth: int, hear: Hear) -> Subscription:
    return inbox.subscribe(
        node, UInt8MultiArray, topic, depth, lambda at, raw: hear(at, array_data(raw))
    )


class Transmitter:
    """Sends at once, or with an `outbox` at the end of the tick."""

    def __init__(self, node: Node, topic: str, outbox: Outbox | None = None) -> None:
        self._node, self._outbox = node, outbox
        self._post = outbox.post if outbox else Publisher.publish
        self._publisher = node.create_publisher(
            UInt8MultiArray,
            topic,
            best_effort(1),
            event_callbacks=events.PublisherEventCallbacks(use_default_callbacks=False),
        )

    @property
    def heard(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def send(self, payload: bytes) -> None:
        self._post(self._publisher, byte_array(payload))

    def close(self) -> None:
        if self._outbox:  # It may still hold a message for this publisher.
            self._outbox.flush()
        self._node.destroy_publisher(self._publisher)


class PeerTopics:
    """Holds a subscription to one topic of each wanted peer, and of no other."""

    def __init__(
        self,
        node: Node,
        inbox: Inbox,
        topic: str,
        depth: int,
        hear: Callable[[float, str, bytes], None],
    ) -> None:
        self._node, self._inbox = node, inbox
        self._topic, self._depth, self._hear = topic, depth, hear
        self._held: dict[str, Subscription] = {}
        self._wanted: frozenset[str] = frozenset()

    def follow(self, wanted: frozenset[str]) -> None:
        if wanted is self._wanted:
            return
        self._wanted = wanted
        for peer in self._held.keys() - wanted:
            self._inbox.unsubscribe(self._node, self._held.pop(peer))
        for peer in wanted - self._held.keys():
            self._held[peer] = self._subscribe(peer)

    def _subscribe(self, peer: str) -> Subscription:
        def hear(at: float, raw: bytes) -> None:
            self._hear(at, peer, array_data(raw))

        topic = topic_of(peer, self._topic)
        return self._inbox.subscribe(self._node, UInt8MultiArray, topic, self._depth, hear)
