"""Messages that are published together at the end of a tick.

Among many robots in one process, taking turns between the agents' code and DDS's keeps both out
of the CPU's caches, and wakes the receiving process for each message. Commands never wait here.
"""

from rclpy.publisher import Publisher


class Outbox:
    def __init__(self) -> None:
        self._waiting: list[tuple[Publisher, bytes]] = []

    def post(self, publisher: Publisher, raw: bytes) -> None:
        """Call it from a tick, with a serialised message."""
        self._waiting.append((publisher, raw))

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        for publisher, raw in waiting:
            publisher.publish(raw)
