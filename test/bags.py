"""Made-up bags. A test module that imports this is skipped without rosbags."""

import numpy as np
import pytest

from coop_direction.report.bag_streams import TOPICS

rosbag2 = pytest.importorskip("rosbags.rosbag2")
typesys = pytest.importorskip("rosbags.typesys")
STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
START = 1_700_000_000


def write_bag(path, messages, storage="SQLITE3"):
    """`messages` are (seconds, topic, kind of TOPICS or a type, bytes)."""
    plugin = getattr(rosbag2.StoragePlugin, storage)
    with rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer:
        topics = {topic: TOPICS.get(kind, kind) for _, topic, kind, _ in messages}
        known = {t: writer.add_connection(t, kind, typestore=STORE) for t, kind in topics.items()}
        for seconds, topic, _, raw in sorted(messages):
            writer.write(known[topic], round(seconds * 1e9), raw)
    return path


def build(name, *fields):
    return STORE.types[name.replace("/", "/msg/")](*fields)


def recorded(seconds, namespace, kind, *fields):
    # The robots' own stamps are hours off, and must not matter.
    header = build("std_msgs/Header", build("builtin_interfaces/Time", 7, 0), "")
    raw = STORE.serialize_cdr(STORE.types[TOPICS[kind]](header, *fields), TOPICS[kind])
    return START + seconds, f"{namespace}/{kind}", kind, bytes(raw)


def estimate(seconds, namespace, x):
    linear, angular = (build("geometry_msgs/Vector3", each, 0.0, 0.0) for each in (x, 0.0))
    twist = build("geometry_msgs/Twist", linear, angular)
    stated = build("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
    return recorded(seconds, namespace, "estimate", stated)


def pose(seconds, namespace, kind, x):
    place = build("geometry_msgs/Point", x, 0.0, 0.0)
    turn = build("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
    return recorded(seconds, namespace, kind, build("geometry_msgs/Pose", place, turn))


def status(seconds, namespace, role="robot", **values):
    pairs = [build("diagnostic_msgs/KeyValue", key, str(value)) for key, value in values.items()]
    name = f"coop_direction {role}: {namespace}"
    entry = build("diagnostic_msgs/DiagnosticStatus", 0, name, "ok", namespace, pairs)
    return recorded(seconds, "", "diagnostics", [entry])
