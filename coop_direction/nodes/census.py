"""Takes a snapshot of a live system, from /diagnostics and the ROS graph. It commands nothing."""

import itertools
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

from coop_direction.doctor.snapshot import Clash, Endpoint, Process, Snapshot
from coop_direction.nodes import radio
from coop_direction.nodes.diagnostics import PERIOD
from coop_direction.nodes.gradient import SAMPLES
from coop_direction.nodes.lifecycle import Host, hosting
from coop_direction.robot.status import read

MAX_NODES = 4000
DISCOVERY = 4.0  # seconds. Fast DDS repeats a lost announcement after 3, and matching follows it.
_EXTENSIONS = 8  # Steps in which the time may triple, while nodes are still being found.
_EVERYONES = ("/rosout", "/parameter_events", "/diagnostics")


class _Reports:
    def __init__(self, node: Node) -> None:
        self._processes: dict[tuple[str, str, int | None], Process] = {}
        node.create_subscription(
            DiagnosticArray, "/diagnostics", self._hear, radio.best_effort(MAX_NODES)
        )

    def of(self, role: str) -> list[Process]:
        return [process for key, process in self._processes.items() if key[0] == role]

    def complete(self, node: Node) -> bool:
        """Whether every gradient node has reported, and every robot for long enough to change."""
        followed = {p.name for p in self.of("robot") if p.last_at - p.first_at > PERIOD / 2}
        heard = {p.name for p in self.of("gradient")}
        robots, gradients = (
            nodes_publishing(node, radio.STATE).keys(),
            nodes_publishing(node, SAMPLES).keys(),
        )
        return bool(followed) and followed >= robots and heard >= gradients

    def _hear(self, message: DiagnosticArray) -> None:
        now = time.monotonic()
        for role, name, status, _ in read(message.status):
            key = (role, name, status.boot)
            if known := self._processes.get(key):
                self._processes[key] = known._replace(last=status, last_at=now)
            elif len(self._processes) < MAX_NODES:
                self._processes[key] = Process(name, status, status, now, now)


def census(duration: float) -> Snapshot:
    """Listen for `duration` seconds, and longer while nodes are still being found."""
    duration = max(duration, DISCOVERY)
    step = 2 * duration / _EXTENSIONS
    with hosting([]) as host:
        node = host.guest(f"doctor_{os.getpid()}", "/swarm")
        reports = _Reports(node)
        _listen(host, duration - step)
        for _ in range(1 + _EXTENSIONS):
            known = set(node.get_node_names_and_namespaces())
            _listen(host, step)
            if reports.complete(node) and known.issuperset(node.get_node_names_and_namespaces()):
                break
        endpoints: list[Endpoint] = []
        clashes: list[Clash] = []
        for topic, _ in node.get_topic_names_and_types():
            if topic not in _EVERYONES:
                ends = _ends(node, topic)
                endpoints += [endpoint for endpoint, _ in ends]
                clashes += _clashes(ends)
        return Snapshot(
            reports.of("robot"),
            reports.of("eigen"),
            nodes_publishing(node, radio.STATE),
            nodes_publishing(node, radio.GOSSIP),
            endpoints,
            clashes,
            int(os.environ.get("ROS_DOMAIN_ID") or 0),
            gradients=reports.of("gradient"),
            gradient_nodes=nodes_publishing(node, SAMPLES),
        )


def _listen(host: Host, seconds: float) -> None:
    end = time.monotonic() + seconds
    host.spin(until=lambda: time.monotonic() > end)
    if host.interrupted:
        raise KeyboardInterrupt


def nodes_publishing(node: Node, ending: str) -> dict[str, list[str]]:
    """Who publishes a topic that only one kind of node does, by namespace. Names may differ."""
    found = defaultdict(list)
    for topic, _ in node.get_topic_names_and_types():
        if topic.endswith(f"/{ending}"):
            for info in node.get_publishers_info_by_topic(topic):
                found[topic.removesuffix(f"/{ending}") or "/"].append(_full_name(info))
    return dict(found)


def _full_name(info: Any) -> str:
    return radio.topic_of(info.node_namespace, info.node_name)


def _ends(node: Node, topic: str) -> list[tuple[Endpoint, Any]]:
    sides = (
        (True, node.get_publishers_info_by_topic(topic)),
        (False, node.get_subscriptions_info_by_topic(topic)),
    )
    return [
        (
            Endpoint(_full_name(info), topic, info.topic_type.replace("/msg/", "/"), publishes),
            info.qos_profile,
        )
        for publishes, infos in sides
        for info in infos
    ]


def _clashes(ends: list[tuple[Endpoint, Any]]) -> Iterator[Clash]:
    publishers = [end for end in ends if end[0].publishes]
    subscriptions = [end for end in ends if not end[0].publishes]
    for (publisher, offered), (subscription, asked) in itertools.product(publishers, subscriptions):
        verdict, reason = qos_check_compatible(offered, asked)
        if verdict == QoSCompatibility.ERROR:
            yield Clash(publisher, subscription, reason.replace("ERROR: ", " ").strip(" ;"))
