"""What TF says of this robot: where its body is, and how its sensors are mounted.

TF is shared in three ways, and a robot listens for all of them. In the order in which they count:

1. On the robot's own `tf` and `tf_static`, as with Nav2 and a TurtleBot 4.
2. On `/tf` and `/tf_static`, with the namespace before each frame, as with a TurtleBot 3.
3. On those, with bare frames. These may be another robot's, so they count only if the first two
   have had time to name the body, and have not.

A frame is on the body only if the way to it does not lead through what the body moves in.

Only the newest transform of each frame is kept. tf2_ros is not used: up to Jazzy its listener
cannot be given a topic, and its buffer cannot tell one topic's transforms from another's.
"""

import functools
import math
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription

from coop_direction.errors import InputError
from coop_direction.nodes.radio import best_effort
from coop_direction.sensing.attitude import IDENTITY, Quaternion, Transform, given_mount

try:
    from tf2_msgs.msg import TFMessage
except ImportError:  # The ROS on PyPI has none.
    TFMessage = None

_DISCOVERY = 1.0  # seconds in which publishers that are already running will have been heard
_LIFETIME = 10.0  # seconds for which a moving transform gives a position, as in tf2's buffer
_DEPTH = 100  # messages, as in tf2's listener


class Link(NamedTuple):
    """A frame in its parent. A static one has no `stamp`."""

    parent: str
    transform: Transform
    stamp: float | None
    heard_at: float


class Whereabouts(NamedTuple):
    """The body in the world at `stamp`, by way of the frames in `route`.

    `vouched` is the oldest stamp on that route. It stops advancing when any publisher dies.
    """

    transform: Transform
    stamp: float
    vouched: float
    route: tuple[tuple[str, bool], ...]


class Frames:
    """The tree of frames, as seen by the robot in `namespace`, which has listened `since` then."""

    def __init__(self, namespace: str, since: float) -> None:
        self._prefix, self._since = f"{namespace.strip('/')}/".lstrip("/"), since
        self._own: dict[str, Link] = {}
        self._prefixed: dict[str, Link] = {}
        self._bare: dict[str, Link] = {}
        self._own_names: set[str] = set()
        self._prefixed_names: set[str] = set()

    def discovered(self, now: float) -> bool:
        return now - self._since >= _DISCOVERY

    def add(self, child: str, link: Link, own: bool) -> None:
        """`own` is for a link from the robot's own topics."""
        position, turn = link.transform
        if not (math.isfinite(sum(position)) and 0.9 < math.hypot(*turn) < 1.1):
            return
        child, link = child.lstrip("/"), link._replace(parent=link.parent.lstrip("/"))
        if own:
            self._own[child] = link
            self._own_names.update((child, link.parent))
        elif names := [name for name in (child, link.parent) if name.startswith(self._prefix)]:
            self._prefixed[child] = link
            self._prefixed_names.update(names)
        else:
            self._bare[child] = link

    def whereabouts(self, now: float, world: str, body: str) -> Whereabouts | None:
        for name, links in self._bodies(now, body):
            if (way := _way(links, name, world.lstrip("/"))) is None:
                continue
            up, down = way
            route = {**up, **down}
            moving = [link for link in route.values() if link.stamp is not None]
            if all(now - link.heard_at <= _LIFETIME for link in moving):
                # A localiser's correction changes slowly, so the link nearest the body dates it.
                stamps = [link.stamp or 0.0 for link in moving] or [0.0]
                return Whereabouts(
                    _joined(down).inverse().then(_joined(up)),
                    stamps[0],
                    min(stamps),
                    tuple((frame, frame in self._own) for frame in route),
                )
        return None

    def mount(self, now: float, body: str, frame: str) -> Transform | None:
        """Where a frame is on the body."""
        for name, links in self._bodies(now, body):
            for sensor in self.names(frame):
                way = _way(links, name, sensor)
                if way and all(link.stamp is None for link in way[0].values()):
                    return _joined(way[0]).inverse().then(_joined(way[1]))
        return None

    def names(self, frame: str) -> tuple[str, str]:
        """With the namespace in front, and without."""
        bare = frame.lstrip("/").removeprefix(self._prefix)
        return self._prefix + bare, bare

    def _bodies(self, now: float, body: str) -> list[tuple[str, Mapping[str, Link]]]:
        """Each name that the body may have, with the links that count for it."""
        prefixed, bare = self.names(body)
        links = ChainMap(self._own, self._prefixed)
        # If our own frames are bare, a gap in them must not be filled with another robot's.
        if bare not in self._own_names:
            links.maps.append(self._bare)
        names = [name for name in (prefixed, bare) if name in self._own_names]
        if prefixed in self._prefixed_names:
            names.append(prefixed)
        if not names and body.lstrip("/") == bare and self.discovered(now):
            names.append(bare)
        return [(name, links) for name in names]


Branch = dict[str, Link]
"""Frames with their links, from a leaf toward the root."""


def _way(links: Mapping[str, Link], start: str, end: str) -> tuple[Branch, Branch] | None:
    """The branches from two frames to their nearest common ancestor, if they have one."""
    up, root = _climb(links, start, ())
    down, fork = _climb(links, end, (*up, root))
    return (_climb(links, start, (fork,))[0], down) if fork in up or fork == root else None


def _climb(links: Mapping[str, Link], frame: str, stops: Sequence[str]) -> tuple[Branch, str]:
    branch: Branch = {}
    while frame not in stops and frame not in branch and (link := links.get(frame)):
        branch[frame], frame = link, link.parent
    return branch, frame


def _joined(branch: Branch) -> Transform:
    """The leaf in the frame where the branch ends."""
    transforms = (link.transform for link in reversed(branch.values()))
    return functools.reduce(Transform.then, transforms, IDENTITY)


class Transforms:
    """Listens only once it is asked something, since a swarm's `/tf` is dear to listen to."""

    def __init__(self, node: Node, now: Callable[[], float]) -> None:
        self._node, self._now = node, now
        self._frames = Frames(node.get_namespace(), math.inf)
        self._subscriptions: dict[str, list[Subscription]] = {}
        self._on_change: Callable[[], None] | None = None
        self._mounts: dict[tuple[str, str], Transform] = {}
        self._missing: set[str] = set()

    @property
    def waiting(self) -> bool:
        """Whether it is too soon to conclude that TF lacks what it was asked."""
        return bool(self._subscriptions) and not self._frames.discovered(self._now())

    def lacks(self, parent: str, child: str) -> str:
        """Says that there is no transform, and where it was looked for."""
        what = f"no transform from {parent:.80} to {child:.80}"
        if TFMessage is None:
            return f"{what} without the ROS package tf2_msgs"
        return f"{what} on {' or '.join(self._topics('tf'))}"

    def follow(self, on_change: Callable[[], None]) -> None:
        """Listen for good, and call back after each message."""
        if TFMessage is None:
            raise InputError("position_source tf needs the ROS package tf2_msgs")
        self._on_change = on_change
        self._listen()

    def whereabouts(self, world: str, body: str) -> Whereabouts | None:
        return self._frames.whereabouts(self._now(), world, body)

    def turn(self, body: str, frame: str) -> Quaternion | None:
        """How a frame that is on the body, or that the body moves in, is now turned in it."""
        if mount := self._frames.mount(self._now(), body, frame):
            return mount.turn
        found = self.whereabouts(frame, body)
        around = found and all(name != frame for name, _ in found.route)
        return found.transform.inverse().turn if found and around else None

    def mount(self, given: Sequence[float], frame: str, *bodies: str) -> Transform | None:
        """A sensor's mount: as its parameter has it, or else by its frame.

        `bodies` are the names of the body's frame. The first is looked up.
        """
        if given:
            return given_mount(given)
        if not frame or self._frames.names(frame) in map(self._frames.names, bodies):
            return IDENTITY
        key = (bodies[0], frame)
        if key not in self._mounts and TFMessage is not None:
            if mount := self._frames.mount(self._now(), *key):
                self._mounts[key] = mount
                self._missing.discard(frame)
            else:
                self._missing.add(frame)
            self._listen()
        return self._mounts.get(key)

    def _listen(self) -> None:
        if not self._subscriptions:
            self._frames = Frames(self._node.get_namespace(), self._now())
            kept = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._subscribe("tf_static", kept)
        if not (self._on_change or self._missing):
            for subscription in self._subscriptions.pop("tf", ()):
                self._node.destroy_subscription(subscription)
        elif "tf" not in self._subscriptions:
            self._subscribe("tf", best_effort(_DEPTH))

    def _topics(self, name: str) -> dict[str, str]:
        """The robot's own topic and the global one, by their full names. Those may be the same."""
        topics: dict[str, str] = {}
        for topic in (name, f"/{name}"):
            topics.setdefault(self._node.resolve_topic_name(topic), topic)
        return topics

    def _subscribe(self, name: str, qos: QoSProfile) -> None:
        self._subscriptions[name] = [
            self._node.create_subscription(
                TFMessage, topic, functools.partial(self._hear, name != "tf", topic == name), qos
            )
            for topic in self._topics(name).values()
        ]

    def _hear(self, static: bool, own: bool, message: Any) -> None:
        now = self._now()
        for each in message.transforms:
            at, turn, stamp = each.transform.translation, each.transform.rotation, each.header.stamp
            transform = Transform((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))
            seconds = None if static else stamp.sec + stamp.nanosec / 1e9
            link = Link(each.header.frame_id, transform, seconds, now)
            self._frames.add(each.child_frame_id, link, own)
        if static:
            self._mounts.clear()
        if self._on_change:
            self._on_change()
