"""The swarm's messages in a rosbag2 recording, thinned so that memory does not grow with it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coop_direction.report.bag_messages import Bag, open_bag
from coop_direction.robot.status import read
from coop_direction.world.frames import Floats

# A topic's last part, and the type that makes it ours.
TOPICS = {
    "estimate": "geometry_msgs/msg/TwistWithCovarianceStamped",
    "spectrum/algebraic_connectivity": "std_msgs/msg/Float64",
    "pose": "geometry_msgs/msg/PoseStamped",
    "odom": "nav_msgs/msg/Odometry",
    "gradient": "geometry_msgs/msg/Vector3Stamped",
    "diagnostics": "diagnostic_msgs/msg/DiagnosticArray",
}
MAX_FRAMES = 600
_FRAME_RATE = 10


@dataclass(frozen=True)
class Streams:
    """`streams[kind][namespace]` holds (time, value) in order, at most one between two `times`.

    A kind is a key of TOPICS, or `robot` or `eigen` for that node's `Entry`.
    """

    times: Floats
    streams: dict[str, dict[str, list[tuple[float, Any]]]]
    undecodable: int


def read_streams(path: Path) -> Streams:
    with open_bag(path) as bag:
        return _thin(bag)


def _thin(bag: Bag) -> Streams:
    count = max(1, min(MAX_FRAMES, math.ceil(bag.duration * _FRAME_RATE)))
    slots: dict[tuple[str, str], dict[int, tuple[float, Any]]] = defaultdict(dict)
    undecodable = 0
    for message in bag.messages(TOPICS.items()):
        kind, name, time, _, _ = message
        slot = int(time / bag.duration * count)
        if kind != "diagnostics":  # Decoded later, if no newer one takes its slot.
            slots[kind, name][slot] = time, message
            continue
        statuses = bag.statuses(message)
        undecodable += statuses is None
        for entry in read(statuses or ()):
            if entry.role not in TOPICS:  # A gradient node's is of no use here.
                slots[entry.role, entry.name][slot] = time, entry
    streams: dict[str, dict[str, list[tuple[float, Any]]]] = defaultdict(dict)
    while slots:
        (kind, name), own = slots.popitem()
        kept = [own[slot] for slot in sorted(own)]
        if kind in TOPICS:
            kept = [(time, _numbers(kind, bag.decoded(message))) for time, message in kept]
        if good := [pair for pair in kept if pair[1] is not None]:
            streams[kind][name] = good
        undecodable += len(kept) - len(good)
    return Streams(np.linspace(0, bag.duration, count + 1)[1:], streams, undecodable)


def _numbers(kind: str, message: Any) -> tuple[float, ...] | None:
    if message is None:
        return None
    numbers: tuple[float, ...] = ()
    if kind == "estimate":
        linear = message.twist.twist.linear
        numbers = linear.x, linear.y, linear.z
    elif kind == "spectrum/algebraic_connectivity":
        numbers = (message.data,)
    elif kind != "gradient":
        pose = message.pose.pose if kind == "odom" else message.pose
        at, q = pose.position, pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
        numbers = at.x, at.y, at.z, yaw
    return numbers if all(abs(number) < 1e30 for number in numbers) else None
