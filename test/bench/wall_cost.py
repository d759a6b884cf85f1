"""What walls cost in CPU time: a robot's tick with a scan, and loading a large map.

    python test/bench/wall_cost.py

The ticks are those of `building` on its way through both doors, with gradient sensors and a
360-beam scan at every tick. They are compared with the same swarm's ticks in an open field.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from coop_direction.motion.floor import OCCUPIED, FloorPlan
from coop_direction.sim.loop import Loop
from coop_direction.world import lidar
from coop_direction.world.diffusion import Diffusion, Emitter
from coop_direction.world.maps import read_map, write_map
from coop_direction.world.roster import Roster
from coop_direction.world.scenario_file import load_scenario

TICKS = 700
SIDE = 4000


class Timed:
    def __init__(self, **overrides):
        field = {"sources": [{"at": [13.5, 5.2]}]}
        sensors = {"sensing": "gradient", "response_time": [], "gain_error": 0, "sensor_bias": 0}
        self.loop = Loop(
            Roster(load_scenario("building", {"field": field, **sensors, **overrides}))
        )
        self.seconds = 0.0
        for robot in self.loop.robots.values():
            for name in ("sense_pose", "sense_scan", "sense_gradient", "hear_state", "tick"):
                setattr(robot, name, self._timed(getattr(robot, name)))

    def _timed(self, method):
        def timed(*arguments):
            start = time.process_time()
            result = method(*arguments)
            self.seconds += time.process_time() - start
            return result

        return timed


def ticks():
    lidar.RATE = 10.0
    runs = {"open": Timed(map=None), "lidar": Timed(known_map=False), "lidar and map": Timed()}
    for _ in range(TICKS):  # In turns, so that the machine's load is the same for all.
        for run in runs.values():
            run.loop.step()
    for name, run in runs.items():
        each = run.seconds / TICKS / len(run.loop.robots)
        print(f"{name}: {1e3 * each:.2f} ms a tick, {run.seconds / runs['open'].seconds:.2f} times")


def loading():
    lines = np.arange(SIDE) % 100
    walls = (lines < 2)[:, None] & (lines > 20) | (lines > 20)[:, None] & (lines < 2)
    with tempfile.TemporaryDirectory() as folder:
        write_map(FloorPlan(np.int8(OCCUPIED) * walls, 0.05), Path(folder) / "rooms.yaml")
        start = time.process_time()
        floor = read_map(Path(folder) / "rooms.yaml")
    loaded = time.process_time()
    Diffusion(floor, [Emitter((102.0, 102.0), 10.0, 20.0)], 1.0)
    solved = time.process_time()
    print(f"{SIDE}² cells: read in {loaded - start:.1f} s, diffusion in {solved - loaded:.1f} s")


if __name__ == "__main__":
    ticks()
    loading()
