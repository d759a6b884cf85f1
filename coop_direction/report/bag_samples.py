"""The swarm's messages in a rosbag2 recording, thinned so that memory does not grow with it."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coop_direction.errors import InputError
from coop_direction.report.bag_files import storage_files, unpacked, unpacked_message
from coop_direction.report.progress import LateBar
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
class Samples:
    """`streams[kind][namespace]` holds (time, value) in order, at most one between two `times`.

    A kind is a key of TOPICS, or `robot` or `eigen` for that node's `Entry`.
    """

    times: Floats
    streams: dict[str, dict[str, list[tuple[float, Any]]]]
    undecodable: int


def read_samples(path: Path) -> Samples:
    try:
        from rosbags.rosbag2 import Reader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError("reading a bag needs the rosbags library: pip install rosbags") from None
    # These messages are the same in every distribution, and Humble's bags do not define them.
    decode = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr
    with contextlib.ExitStack() as stack:
        part = path
        try:
            readers = []
            for part in storage_files(path):
                readers.append(stack.enter_context(Reader(stack.enter_context(unpacked(part)))))
            part = path
            return _thin([reader for reader in readers if reader.message_count], decode)
        except InputError:
            raise
        except Exception as error:  # The library passes on whatever its storage engines raise.
            raise InputError(
                f"{part} cannot be read as a bag: {error} If the recorder was killed, "
                "repair the bag with `ros2 bag reindex` or `mcap recover`."
            ) from None


def _thin(readers: list[Any], decode: Any) -> Samples:
    start = min((reader.start_time for reader in readers), default=0)
    duration = (max((reader.end_time for reader in readers), default=0) - start) / 1e9
    count = max(1, min(MAX_FRAMES, math.ceil(duration * _FRAME_RATE)))
    slots: dict[tuple[str, str], dict[int, tuple[float, Any]]] = defaultdict(dict)
    undecodable = 0
    for kind, name, stamp, raw in _messages(readers):
        time = (stamp - start) / 1e9
        slot = int(time / duration * count)
        if kind != "diagnostics":  # Decoded later, if no newer one takes its slot.
            slots[kind, name][slot] = time, raw
        elif b"coop_direction " in (raw := unpacked_message(raw)) or raw[:1] != b"\0":
            message = _decoded(decode, raw, kind)
            undecodable += message is None
            for entry in read(message.status if message else ()):
                if entry.role not in TOPICS:  # A gradient node's is of no use here.
                    slots[entry.role, entry.name][slot] = time, entry
    streams: dict[str, dict[str, list[tuple[float, Any]]]] = defaultdict(dict)
    while slots:
        (kind, name), own = slots.popitem()
        samples = [own[slot] for slot in sorted(own)]
        if kind in TOPICS:
            samples = [(time, _numbers(kind, _decoded(decode, raw, kind))) for time, raw in samples]
        if good := [sample for sample in samples if sample[1] is not None]:
            streams[kind][name] = good
        undecodable += len(samples) - len(good)
    return Samples(np.linspace(0, duration, count + 1)[1:], streams, undecodable)


def _messages(readers: list[Any]) -> Iterator[tuple[str, str, int, bytes]]:
    for reader in readers:
        ours, connections = {}, []
        for connection in reader.connections:
            for kind, message_type in TOPICS.items():
                if connection.msgtype == message_type and connection.topic.endswith(f"/{kind}"):
                    ours[connection.id] = kind, connection.topic[: -len(kind) - 1] or "/"
                    connections.append(connection)
        if not connections:  # The library would take that to mean all of them.
            continue
        total = sum(connection.msgcount for connection in connections)
        for connection, stamp, raw in LateBar(
            reader.messages(connections), total=total, unit="message", mininterval=1
        ):
            yield *ours[connection.id], stamp, bytes(raw)


def _decoded(decode: Any, raw: bytes, kind: str) -> Any:
    try:
        return decode(unpacked_message(raw), TOPICS[kind])
    except Exception:  # Which one depends on where the bytes go wrong.
        return None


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
