"""Real TF topics for a test, with tf2_msgs built on the spot where ROS lacks it."""

import ctypes
import fcntl
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_base import set_stamp
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation

_SOURCES = Path(__file__).parent / "tf_interfaces"
_INSTALLED = importlib.util.find_spec("tf2_msgs") is not None


def link(parent, child, x=0.0, y=0.0, yaw=0.0, roll=0.0):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    at, turn = message.transform.translation, message.transform.rotation
    at.x, at.y = float(x), float(y)
    turn.x, turn.y, turn.z, turn.w = Rotation.from_euler("ZYX", [yaw, 0, roll]).as_quat().tolist()
    return message


class Broadcaster:
    """Make one before starting the nodes that are to listen. `cache` is pytest's fixture."""

    def __init__(self, ros, cache):
        if not _INSTALLED:
            _load(_built(cache), ros.env)
        self._ros, self._kind = ros, importlib.import_module("tf2_msgs.msg").TFMessage
        self.time = 500.0

    def fix(self, topic, *links):
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publisher = self._ros.node.create_publisher(self._kind, topic, kept)
        publisher.publish(self._kind(transforms=links))

    def repeat(self, topic, *links):
        """Send links again and again, stamped with `time`. Gives the timer."""
        publisher = self._ros.node.create_publisher(self._kind, topic, 100)

        def send():
            self.time += 0.01
            for each in links:
                set_stamp(each.header.stamp, self.time)
            publisher.publish(self._kind(transforms=links))

        return self._ros.node.create_timer(0.05, send)


def _built(cache):
    if not shutil.which("cmake") or not importlib.util.find_spec("ament_package"):
        pytest.skip("needs program: cmake, with ament_cmake")
    sources = b"".join(path.read_bytes() for path in sorted(_SOURCES.rglob("*.*")))
    key = hashlib.sha256(sources + f"{sys.prefix} {sys.version}".encode()).hexdigest()[:12]
    folder = cache.mkdir(f"tf2_msgs-{key}")
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Parallel tests share the build.
        if not (folder / "built").exists():
            prefixes = os.environ.get("AMENT_PREFIX_PATH") if "ROS_DISTRO" in os.environ else None
            environment = {
                **os.environ,
                **dict.fromkeys(["AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"], prefixes or sys.prefix),
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            }
            options = ["-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={sys.executable}"]
            for step in (["-S", _SOURCES, "-B", folder, *options], ["--build", folder, "-j2"]):
                subprocess.run(["cmake", *step], env=environment, check=True)
            (folder / "built").touch()
    return folder


def _load(folder, environment):
    package = str(folder / "rosidl_generator_py")
    for name, path in (("PYTHONPATH", package), ("LD_LIBRARY_PATH", str(folder))):
        environment[name] = os.pathsep.join(filter(None, [path, environment.get(name)]))
    if package not in sys.path:
        sys.path.append(package)
        for library in folder.glob("*.so"):  # This process has read LD_LIBRARY_PATH already.
            ctypes.CDLL(str(library))
