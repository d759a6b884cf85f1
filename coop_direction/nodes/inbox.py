"""Subscriptions that are read just before each tick, and not by the executor.

An agent acts only when it ticks, so it loses nothing by this. Taking a message directly costs a
third of what EventsExecutor spends on one. The standard executor also rebuilds its wait set for
each message of a topic, so among many nodes it falls ever further behind on a busy one.
"""

from collections.abc import Callable, Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

try:
    from rclpy import event_handler as events
except ImportError:  # Humble
    from rclpy import qos_event as events

Hear = Callable[[float, bytes], None]
"""Is given the earliest time at which a message may have come, and the message's bytes."""


class InboxNode(Node):
    """A node that keeps the subscriptions of an `Inbox` from its executor.

    It keeps back rclpy's handlers of QoS events too. Each topic has some, they only log what
    `doctor` tells better, and they took two thirds of the standard executor's time.
    """

    @property
    def waitables(self) -> Iterator[Any]:
        return iter(())

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        return (each for each in super().subscriptions if each.callback is not _unserved)


class Inbox:
    def __init__(self) -> None:
        self._readers: dict[Subscription, tuple[Callable[..., Any], type, int, Hear]] = {}

    def subscribe(
        self,
        node: InboxNode,
        kind: type,
        topic: str,
        depth: int,
        hear: Hear,
        reliable: bool = False,
    ) -> Subscription:
        """Of more than `depth` messages between two ticks, the newest are kept."""
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        # A callback group remembers all that it ever held, so each gets one that goes with it.
        subscription = node.create_subscription(
            kind,
            topic,
            _unserved,
            QoSProfile(depth=depth, reliability=reliability),
            callback_group=ReentrantCallbackGroup(),
            event_callbacks=events.SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=True,
        )
        self._readers[subscription] = (subscription.handle.take_message, kind, depth, hear)
        return subscription

    def unsubscribe(self, node: InboxNode, subscription: Subscription) -> None:
        """Call it from a tick, not while hearing."""
        del self._readers[subscription]
        node.destroy_subscription(subscription)

    def read(self, since: float) -> None:
        """Hand over all that has come. A topic that is flooded meanwhile does not hold it up."""
        for take, kind, left, hear in tuple(self._readers.values()):
            while left and (taken := take(kind, True)):
                hear(since, taken[0])
                left -= 1


def _unserved(_raw: bytes) -> None:
    raise AssertionError("an Inbox needs an InboxNode")
