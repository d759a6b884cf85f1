"""Opens a rosbag2 recording, and picks the swarm's messages out of it."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from coop_direction.errors import InputError
from coop_direction.report.bag_files import storage_files, unpacked, unpacked_message
from coop_direction.report.progress import LateBar

ANY_TYPE = "*"

# Humble's bags do not define their messages. These are the layouts of the usual gas sensor's.
_GAS_SENSOR = (
    "std_msgs/Header header\nuint8 technology\nuint8 manufacturer\nuint8 mpn\nfloat64 raw\n"
    "uint8 raw_units\nfloat64 raw_air\nfloat64 calib_a\nfloat64 calib_b\n"
)
_LAYOUTS = {
    "olfaction_msgs/msg/GasSensor": _GAS_SENSOR,
    "olfaction_msgs/msg/GasSensorArray": "std_msgs/Header header\nGasSensor[] sensors\n",
}


class Message(NamedTuple):
    kind: str  # the end of its topic
    name: str  # the namespace before that
    time: float  # s since the bag began, on the recorder's clock
    type: str
    raw: bytes


class Bag:
    def __init__(self, readers: list[Any], store: Any) -> None:
        self._readers, self._store = readers, store
        self._start = min((reader.start_time for reader in readers), default=0)
        self.duration = (max((each.end_time for each in readers), default=0) - self._start) / 1e9

    def messages(self, wanted: Collection[tuple[str, str]]) -> Iterator[Message]:
        """`wanted` pairs the end of a topic with a type that makes it ours, or `ANY_TYPE`."""
        for reader in self._readers:
            ours, connections = {}, []
            for connection in reader.connections:
                for kind, message_type in wanted:
                    fits = message_type in (ANY_TYPE, connection.msgtype)
                    if fits and connection.topic.endswith(f"/{kind}"):
                        self._learn(connection)
                        ours[connection.id] = kind, connection.topic[: -len(kind) - 1] or "/"
                        connections.append(connection)
            if not connections:  # The library would take that to mean all of them.
                continue
            total = sum(connection.msgcount for connection in connections)
            for connection, stamp, raw in LateBar(
                reader.messages(connections), total=total, unit="message", mininterval=1
            ):
                time = (stamp - self._start) / 1e9
                yield Message(*ours[connection.id], time, connection.msgtype, bytes(raw))

    def _defines(self, message_type: str) -> bool:
        return message_type in self._store.types

    def _learn(self, connection: Any) -> None:
        """Add a type that is not one of ROS's own, from the bag's definition if it has one."""
        from rosbags.typesys import get_types_from_msg

        known = _LAYOUTS if connection.msgtype in _LAYOUTS else {}
        for name, text in [(connection.msgtype, connection.msgdef.data), *known.items()]:
            if text and not self._defines(name):
                # One that does not parse leaves its type unknown, which the reader is told.
                with contextlib.suppress(Exception):
                    types = get_types_from_msg(text, name)
                    self._store.register({n: t for n, t in types.items() if not self._defines(n)})

    def decoded(self, message: Message) -> Any:
        """None if it is damaged."""
        try:
            return self._store.deserialize_cdr(unpacked_message(message.raw), message.type)
        except Exception:  # Which one depends on where the bytes go wrong.
            return None

    def statuses(self, message: Message) -> list[Any] | None:
        """The `status` of a message on /diagnostics, if it may be ours. None if it is damaged."""
        raw = unpacked_message(message.raw)
        if b"coop_direction " not in raw and raw[:1] == b"\0":
            return []
        array = self.decoded(message._replace(raw=raw))
        return None if array is None else array.status


@contextlib.contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    try:
        from rosbags.rosbag2 import Reader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError("reading a bag needs the rosbags library: pip install rosbags") from None
    # These messages are the same in every distribution, and Humble's bags do not define them.
    store = get_typestore(Stores.ROS2_HUMBLE)
    with contextlib.ExitStack() as stack:
        part = path
        try:
            readers = []
            for part in storage_files(path):
                readers.append(stack.enter_context(Reader(stack.enter_context(unpacked(part)))))
            part = path
            yield Bag([reader for reader in readers if reader.message_count], store)
        except InputError:
            raise
        except Exception as error:  # The library passes on whatever its storage engines raise.
            raise InputError(
                f"{part} cannot be read as a bag: {error} If the recorder was killed, "
                "repair the bag with `ros2 bag reindex` or `mcap recover`."
            ) from None
