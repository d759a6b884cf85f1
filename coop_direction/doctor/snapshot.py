"""What a few seconds of listening show of a live system, and the form of a verdict on it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from coop_direction.network.names import name_id
from coop_direction.orders.order import label_of
from coop_direction.robot.status import Status

GOAL = "/swarm/goal"
"""It has the type of a robot's `pose`, and must not be taken for that."""


class Endpoint(NamedTuple):
    """One publisher or subscription. `node` is a full name; `kind` is like `nav_msgs/Odometry`."""

    node: str
    topic: str
    kind: str
    publishes: bool


class Clash(NamedTuple):
    """Two ends of a topic whose QoS do not match."""

    publisher: Endpoint
    subscription: Endpoint
    reason: str


class Process(NamedTuple):
    """The first and last status heard from one start of a node. `name` is its namespace."""

    name: str
    first: Status
    last: Status
    first_at: float
    last_at: float


@dataclass(frozen=True)
class Snapshot:
    """Each of the `_nodes` fields maps a namespace to its nodes, as the ROS graph lists them."""

    robots: Sequence[Process] = ()
    eigens: Sequence[Process] = ()
    robot_nodes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    eigen_nodes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    endpoints: Sequence[Endpoint] = ()
    clashes: Sequence[Clash] = ()
    domain: int = 0
    gradients: Sequence[Process] = ()
    gradient_nodes: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def newest(self) -> dict[str, Process]:
        """Each robot once, by name."""
        return {p.name: p for p in sorted(self.robots, key=lambda p: (p.name, p.last_at))}

    @cached_property
    def names(self) -> list[str]:
        return sorted({*self.newest, *self.robot_nodes})

    def without_retired(self) -> "Snapshot":
        """A retired robot may be carried off, or lose its drivers, and nothing is wrong."""
        retired = {label for robot in self.newest.values() for label in robot.last.retired}
        gone = {name for name in self.names if label_of(name_id(name)) in retired}
        return replace(
            self,
            robots=[process for process in self.robots if process.name not in gone],
            eigens=[process for process in self.eigens if process.name not in gone],
            gradients=[process for process in self.gradients if process.name not in gone],
            robot_nodes={n: nodes for n, nodes in self.robot_nodes.items() if n not in gone},
            eigen_nodes={n: nodes for n, nodes in self.eigen_nodes.items() if n not in gone},
            gradient_nodes={n: nodes for n, nodes in self.gradient_nodes.items() if n not in gone},
        )

    @cached_property
    def by_topic(self) -> Mapping[str, list[Endpoint]]:
        return self._grouped("topic")

    @cached_property
    def _by_node(self) -> Mapping[str, list[Endpoint]]:
        return self._grouped("node")

    def _grouped(self, key: str) -> dict[str, list[Endpoint]]:
        groups = defaultdict(list)
        for endpoint in self.endpoints:
            groups[getattr(endpoint, key)].append(endpoint)
        return dict(groups)

    def own(self, robot: str, *kinds: str, publishes: bool = False) -> Endpoint | None:
        """A robot's end of a topic. It is found by its type, since topics may be remapped."""
        return next(self.ends(robot, *kinds, publishes=publishes), None)

    def ends(self, robot: str, *kinds: str, publishes: bool = False) -> Iterator[Endpoint]:
        for node in self.robot_nodes.get(robot, ()):
            for endpoint in self._by_node.get(node, ()):
                wanted = endpoint.kind in kinds and endpoint.publishes == publishes
                if wanted and endpoint.topic != GOAL:
                    yield endpoint

    def facing(self, endpoint: Endpoint | None) -> Iterator[Endpoint]:
        """The other ends of an endpoint's topic, of any type."""
        if endpoint is not None:
            ends = self.by_topic[endpoint.topic]
            yield from (end for end in ends if end.publishes != endpoint.publishes)


class Finding(NamedTuple):
    """`level` is `error` for what stops the swarm from working as meant, or else `warning`."""

    level: str
    code: str
    robots: tuple[str, ...]
    message: str
    advice: str


def error(code: str, robots: Collection[str], message: str, advice: str) -> Finding:
    return Finding("error", code, tuple(sorted(robots)), message, advice)


def warning(code: str, robots: Collection[str], message: str, advice: str) -> Finding:
    return Finding("warning", code, tuple(sorted(robots)), message, advice)


def listed(names: Collection[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(sorted(names)[:most]) + more
