"""Serialises the busiest messages that we publish, as little-endian CDR.

rclpy publishes bytes as they are. Filling in a message object and converting it costs five to
fifteen times as much. Stamps are in nanoseconds.
"""

import functools
import math
import struct
from collections.abc import Mapping, Sequence

_PLAIN = b"\x00\x01\x00\x00"
_ARRAY = struct.Struct("<4s8xI")
_STAMP = struct.Struct("<4siI")
_COUNT = struct.Struct("<I")
_VECTOR = struct.Struct("<3d")
_TWIST_WITH_COVARIANCE = struct.Struct("<3d24x36d")
_PLANAR_POSE = struct.Struct(f"<3d16x2d{8 * (36 + 6 + 36)}x")


def byte_array(data: bytes) -> bytes:
    """A std_msgs/UInt8MultiArray with no layout."""
    return _ARRAY.pack(_PLAIN, len(data)) + data


def number(code: str, value: float) -> bytes:
    """A message of one number, such as std_msgs/Float64. `code` is its type to `struct`."""
    return _PLAIN + struct.pack(f"<{code}", value)


def vector(stamp: int, frame: str, parts: Sequence[float]) -> bytes:
    """A geometry_msgs/Vector3Stamped."""
    return _stamp(stamp) + _frames(frame) + _VECTOR.pack(*parts)


def twist_with_covariance(
    stamp: int, frame: str, linear: Sequence[float], covariance: Sequence[float]
) -> bytes:
    """A geometry_msgs/TwistWithCovarianceStamped that does not turn."""
    return _stamp(stamp) + _frames(frame) + _TWIST_WITH_COVARIANCE.pack(*linear, *covariance)


def odometry(stamp: int, frame: str, child_frame: str, pose: Sequence[float]) -> bytes:
    """A nav_msgs/Odometry of x, y, z and yaw, with no velocity or covariance."""
    x, y, z, yaw = pose
    body = _PLANAR_POSE.pack(x, y, z, math.sin(yaw / 2), math.cos(yaw / 2))
    return _stamp(stamp) + _frames(frame, child_frame) + body


def diagnostics(
    stamp: int, level: bytes, name: str, message: str, hardware: str, values: Mapping[str, str]
) -> bytes:
    """A diagnostic_msgs/DiagnosticArray of one status."""
    parts = [_stamp(stamp), _text(""), _COUNT.pack(1), level.ljust(4, b"\0")]
    parts += [_text(name), _text(message), _text(hardware), _COUNT.pack(len(values))]
    for key, value in values.items():
        parts += (_text(key), _text(value))
    return b"".join(parts)


def _stamp(stamp: int) -> bytes:
    return _STAMP.pack(_PLAIN, *divmod(stamp, 10**9))


@functools.lru_cache(maxsize=1024)
def _text(text: str) -> bytes:
    """Padded for a field of four bytes. A NUL inside would make readers refuse the message."""
    raw = text.replace("\0", "").encode(errors="replace") + b"\0"
    return _COUNT.pack(len(raw)) + raw + bytes(-len(raw) % 4)


@functools.lru_cache(maxsize=4096)
def _frames(*frames: str) -> bytes:
    """What lies between a stamp and a field of eight bytes."""
    raw = b"".join(map(_text, frames))
    return raw + bytes(-len(raw) % 8)
