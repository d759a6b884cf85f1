"""The drill: split the swarm while the target turns, heal it, kill a robot, restart it.

The swarm has recovered when every robot heads within 10 degrees of the target, and every eigen
node gives the true size and algebraic connectivity.
"""

import json
import math
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from coop_direction.errors import RunError
from coop_direction.runner.isolation import profile_environment
from coop_direction.runner.netsim.hosts import Network, network
from coop_direction.runner.processes import Children, node_command
from coop_direction.runner.wifi import wifi_profile
from coop_direction.world import graphs
from coop_direction.world.spectrum import algebraic_connectivity, laplacian_of

_RADIUS, _PITCH = 3.0, 1.8
_SENSORS = (0, 1)  # Both are at one end, so the far half can learn the turn only after healing.
_FRESH = 1.5  # seconds for which a probe's line counts
_PATIENCE = 120.0


class Drill:
    """Robots stand in two rows. Each is a real robot_node and eigen_node on a host of its own."""

    def __init__(self, hosts: Network, children: Children, update: str) -> None:
        self._hosts, self._children, self._update = hosts, children, update
        count = len(hosts.addresses)
        self._places = np.array([(i // 2, i % 2, 0) for i in range(count)]) * _PITCH
        self._heading = 0.0
        self._said: dict[tuple[int, str], tuple[float, Any]] = {}
        self._nodes: dict[int, list[subprocess.Popen[bytes]]] = {}
        self._probes = [self._probe(robot) for robot in range(count)]

    def start(self, robot: int) -> None:
        origin = [*self._places[robot, :2].tolist(), 0.0]
        parameters = {"position_source": "fixed", "origin": origin, "radius": _RADIUS}
        commands = [
            node_command("robot", f"/r{robot}", update=self._update, **parameters),
            node_command("eigen", f"/r{robot}"),
        ]
        self._nodes[robot] = [self._children.start(self._hosts.on(robot) + c) for c in commands]

    def kill(self, robot: int) -> None:
        for process in self._nodes.pop(robot):
            process.kill()
            process.wait()
            self._children.processes.remove(process)

    def turn(self) -> None:
        self._heading += math.pi / 2
        for probe in self._probes:
            probe.send_signal(signal.SIGUSR1)

    def sizes(self) -> list[int | None]:
        return [self._heard(robot, "size") for robot in sorted(self._nodes)]

    def recovery(self) -> float:
        """Seconds until the swarm is right."""
        start = time.monotonic()
        alive = np.isin(np.arange(len(self._places)), list(self._nodes))
        links = graphs.links_within(np.where(alive[:, None], self._places, np.nan), _RADIUS)
        connectivity = algebraic_connectivity(laplacian_of(links, alive))
        while wrong := [robot for robot in self._nodes if not self._right(robot, connectivity)]:
            self._children.check()
            if time.monotonic() - start > _PATIENCE:
                raise RunError(
                    f"robots {wrong} were still wrong after {_PATIENCE:.0f} s, "
                    f"and the sizes seen were {self.sizes()}"
                )
            time.sleep(0.05)
        return time.monotonic() - start

    def _right(self, robot: int, connectivity: float) -> bool:
        estimate, found = self._heard(robot, "estimate"), self._heard(robot, "connectivity")
        if estimate is None or found is None or self._heard(robot, "size") != len(self._nodes):
            return False
        off = math.remainder(math.atan2(estimate[1], estimate[0]) - self._heading, math.tau)
        return abs(off) < math.radians(10) and math.isclose(found, connectivity, rel_tol=1e-4)

    def _heard(self, robot: int, key: str) -> Any:
        at, value = self._said.get((robot, key), (-math.inf, None))
        return value if time.monotonic() - at < _FRESH else None

    def _probe(self, robot: int) -> subprocess.Popen[bytes]:
        command = node_command("probe", f"/r{robot}", senses=robot in _SENSORS)
        probe = self._children.start(self._hosts.on(robot) + command, stdout=subprocess.PIPE)
        threading.Thread(target=self._listen, args=(robot, probe.stdout), daemon=True).start()
        return probe

    def _listen(self, robot: int, lines: IO[bytes]) -> None:
        with lines:
            for line in lines:
                if line.startswith(b'["'):  # Fast DDS logs to the same stream.
                    key, value = json.loads(line)
                    self._said[robot, key] = (time.monotonic(), value)


def run_drill(
    robots: int, loss: float, split: float, update: str, say: Callable[[str], None]
) -> dict[str, Any]:
    """Seconds to be right after each event, and the sizes that were seen during the split."""
    far: Sequence[int] = range(robots // 4 * 2, robots)
    with network(robots) as hosts, tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "wifi.xml")
        profile.write_text(wifi_profile(hosts.addresses), encoding="utf-8")
        with Children(profile_environment(profile)) as children:
            hosts.shape(loss)
            drill = Drill(hosts, children, update)
            say(f"starting {robots} robots, with {loss:.0%} of packets lost")
            for robot in range(robots):
                drill.start(robot)
            seconds = {"start": drill.recovery()}
            say(f"splitting them for {split:g} s, and turning the target")
            hosts.shape(loss, far)
            drill.turn()
            time.sleep(split)
            sizes = drill.sizes()
            say("healing")
            hosts.shape(loss)
            seconds["heal"] = drill.recovery()
            say(f"killing robot {far[0]}")
            drill.kill(far[0])
            seconds["kill"] = drill.recovery()
            say("restarting it")
            drill.start(far[0])
            seconds["restart"] = drill.recovery()
    return {"recovery_seconds": seconds, "sizes_while_split": sizes}
