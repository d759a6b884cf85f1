"""Message packages that a test needs, built on the spot where ROS lacks them."""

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

_SOURCES = {"tf2_msgs": "tf_interfaces", "olfaction_msgs": "gas_interfaces"}
_INSTALLED = {package for package in _SOURCES if importlib.util.find_spec(package)}


def messages_of(package, ros, cache):
    """Call it before starting the nodes that are to use them. `cache` is pytest's fixture."""
    if package not in _INSTALLED:
        _load(_built(package, Path(__file__).parent / _SOURCES[package], cache), ros.env)
    return importlib.import_module(f"{package}.msg")


def _built(package, source, cache):
    if not shutil.which("cmake") or not importlib.util.find_spec("ament_package"):
        pytest.skip("needs program: cmake, with ament_cmake")
    sources = b"".join(path.read_bytes() for path in sorted(source.rglob("*.*")))
    key = hashlib.sha256(sources + f"{sys.prefix} {sys.version}".encode()).hexdigest()[:12]
    folder = cache.mkdir(f"{package}-{key}")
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
            for step in (["-S", source, "-B", folder, *options], ["--build", folder, "-j2"]):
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
