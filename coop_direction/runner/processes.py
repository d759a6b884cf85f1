"""Child processes that end with their parent. This module does not import ROS."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from coop_direction.errors import RunError
from coop_direction.runner.isolation import child_environment

PACKAGE = "coop_direction"

_GRACE = 10.0  # seconds that a child gets to end by itself


def node_command(module: str, namespace: str = "", **parameters: object) -> list[str]:
    """The command for one of our nodes. Values are written as in `--ros-args -p`."""
    command = [sys.executable, "-m", "coop_direction.nodes.entry", module, "--ros-args"]
    command += ["-r", f"__ns:={namespace}"] if namespace else []
    for name, value in parameters.items():
        command += ["-p", f"{name}:={value}"]
    return command


@dataclass(frozen=True)
class Program:
    """A process given by its command. A run ends with an `essential` one."""

    name: str
    words: Sequence[str]
    essential: bool = True

    def command(self, _sim_time: bool = False) -> list[str]:
        return list(self.words)


@dataclass(frozen=True)
class NodeProcess:
    """A process that is a ROS node. `name` replaces the node's own."""

    executable: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    package: str = PACKAGE
    name: str = ""
    arguments: Sequence[str] = ()

    def command(self, sim_time: bool = False) -> list[str]:
        """For one of our own nodes. Only `ros2 launch` can find another package's."""
        module = self.executable.removesuffix("_node")
        given = {**self.parameters, "use_sim_time": sim_time}
        values = {key: json.dumps(value, ensure_ascii=False) for key, value in given.items()}
        renamed = ["-r", f"{module}:__node:={self.name}"] if self.name else []
        return [*node_command(module, **values), *renamed]


class Children(contextlib.AbstractContextManager["Children"]):
    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._environment = {**os.environ, **child_environment(), **(environment or {})}
        self.processes: list[subprocess.Popen[bytes]] = []

    def start(self, command: Sequence[str], stdout: int = 2) -> subprocess.Popen[bytes]:
        # In its own session a child misses the terminal's Ctrl-C, and is stopped by us alone.
        process = subprocess.Popen(
            command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def check(self) -> None:
        for process in self.processes:
            if process.poll() is not None:
                raise RunError(f"node process {process.pid} ended with status {process.returncode}")

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(_GRACE)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
