"""Picks the few fields that we need out of the busiest messages, in their serialised form.

rclpy builds every nested Python object of a message that it hands over. For Odometry that
costs more than a robot's whole tick, and nine times what taking the bytes does.
Anything that is cut short or is not plain CDR raises `WireError`.
"""

import functools
import math
import struct
from collections.abc import Callable
from typing import NamedTuple

from coop_direction.network.wire import WireError
from coop_direction.sensing.position.locator import Fix

_ORDERS = {b"\x00\x00": ">", b"\x00\x01": "<"}
_BARE_ARRAY = b"\x00\x01" + bytes(6)  # with no layout, as we send it
_START = 4  # Alignment counts from the end of the encapsulation header.


class KeyValue(NamedTuple):
    key: str
    value: str


class DiagnosticStatus(NamedTuple):
    level: int
    name: str
    message: str
    values: list[KeyValue]


@functools.cache
def _reader(order: str, count: int, code: str) -> Callable[[bytes, int], tuple]:
    return struct.Struct(f"{order}{count}{code}").unpack_from


class _Cursor:
    __slots__ = ("_order", "_raw", "offset")

    def __init__(self, raw: bytes) -> None:
        if raw[:2] not in _ORDERS:
            raise WireError("undecodable")
        self._raw, self._order, self.offset = raw, _ORDERS[raw[:2]], _START

    def numbers(self, code: str, count: int, size: int) -> tuple:
        start = self.offset + (_START - self.offset) % size
        self.offset = start + count * size
        try:
            return _reader(self._order, count, code)(self._raw, start)
        except struct.error:
            raise WireError("undecodable") from None

    def octets(self) -> bytes:
        (length,) = self.numbers("I", 1, 4)
        start, self.offset = self.offset, self.offset + length
        if self.offset > len(self._raw):
            raise WireError("undecodable")
        return self._raw[start : self.offset]

    def texts(self, count: int) -> list[str]:
        raw, end, length, found = self._raw, self.offset, _reader(self._order, 1, "I"), []
        try:
            for _ in range(count):
                start = end + -end % 4 + 4
                end = start + length(raw, start - 4)[0]
                found.append(raw[start : end - 1].decode("utf-8", "replace"))
        except struct.error:
            raise WireError("undecodable") from None
        if end > len(raw):
            raise WireError("undecodable")
        self.offset = end
        return found


def array_data(raw: bytes) -> bytes:
    """The `data` of a std_msgs/UInt8MultiArray; none if it is damaged, which a gate counts."""
    if raw.startswith(_BARE_ARRAY):
        return raw[16 : 16 + int.from_bytes(raw[12:16], "little")]
    try:
        cursor = _Cursor(raw)
        for _ in range(cursor.numbers("I", 1, 4)[0]):
            cursor.octets()
            cursor.numbers("I", 2, 4)
        cursor.numbers("I", 1, 4)
        return cursor.octets()
    except WireError:
        return b""


def float64(raw: bytes) -> float:
    """The `data` of a std_msgs/Float64; NaN if it is damaged."""
    try:
        return _Cursor(raw).numbers("d", 1, 8)[0]
    except WireError:
        return math.nan


def vector(raw: bytes, stamped: bool = False) -> tuple[float, float, float]:
    """A geometry_msgs/Vector3 or Vector3Stamped; NaN if it is damaged."""
    try:
        cursor = _Cursor(raw)
        if stamped:
            cursor.numbers("i", 2, 4)
            cursor.octets()
        return cursor.numbers("d", 3, 8)
    except WireError:
        return (math.nan, math.nan, math.nan)


def statuses(raw: bytes) -> list[DiagnosticStatus]:
    """The `status` of a diagnostic_msgs/DiagnosticArray."""
    cursor, found = _Cursor(raw), []
    cursor.numbers("i", 2, 4)
    cursor.octets()
    for _ in range(cursor.numbers("I", 1, 4)[0]):
        (level,) = cursor.numbers("B", 1, 1)
        name, message, _ = cursor.texts(3)
        words = cursor.texts(2 * cursor.numbers("I", 1, 4)[0])
        pairs = list(map(KeyValue, words[::2], words[1::2]))
        found.append(DiagnosticStatus(level, name, message, pairs))
    return found


def odometry_fix(raw: bytes) -> Fix:
    """The header and pose of a nav_msgs/Odometry."""
    cursor = _Cursor(raw)
    seconds, nanoseconds = cursor.numbers("i", 2, 4)
    frame, child_frame = cursor.texts(2)
    pose = cursor.numbers("d", 7, 8)
    return Fix(seconds + nanoseconds / 1e9, frame, child_frame, pose[:3], pose[3:])


def stamped_position(raw: bytes) -> tuple[float, str, tuple[float, float, float]]:
    """The stamp in seconds, the frame and the position of a geometry_msgs/PoseStamped."""
    cursor = _Cursor(raw)
    seconds, nanoseconds = cursor.numbers("i", 2, 4)
    (frame,) = cursor.texts(1)
    return seconds + nanoseconds / 1e9, frame, cursor.numbers("d", 7, 8)[:3]


def twist(raw: bytes, stamped: bool, count: int = 6) -> tuple[float, ...]:
    """Linear then angular x, y, z of a Twist, TwistStamped or TwistWithCovarianceStamped.

    A `count` above 6 reads on into the covariance.
    """
    cursor = _Cursor(raw)
    if stamped:
        cursor.numbers("i", 2, 4)
        cursor.octets()
    return cursor.numbers("d", count, 8)
