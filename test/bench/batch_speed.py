"""The batch beside the agent loop, and its time and memory as a moving swarm grows.

    python test/bench/batch_speed.py DATA [trials|crowd|steps|filtered ...]

DATA holds intel_lab/mote_locs.txt. Times are CPU seconds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from coop_direction.sim.trials import simulate
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario


def trials(data):
    lab = {"layout": str(data / "intel_lab/mote_locs.txt"), "radius": 8.2, "still": True}
    lab |= {"sensors": "1,10,19,28,37,46", "duration": 60}
    for update in ("decaying", "fusion"):
        rates = {}
        for engine, count in (("agents", 1), ("batch", 100)):
            roster = Roster(Scenario.load({**lab, "update": update, "trials": count}))
            began = time.process_time()
            simulate(roster, engine=engine)
            seconds = time.process_time() - began
            rates[engine] = len(roster.ids) * roster.ticks * count / seconds
            print(f"{update:9}{engine:7}{seconds:5.1f} s {rates[engine]:10,.0f} robot-steps/s")
        print(f"{update:9}batch / agents: {rates['batch'] / rates['agents']:.0f}")


def crowd(
    data,
    options=("--duration", "30", "--set", "robot.safety_filter=false", "--set", "robot.gain=0.5"),
):
    """The whole command, with its record and report."""
    seconds = []
    for robots in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            words = ["simulate", "--robots", str(robots), "--out", folder, *options]
            process = subprocess.Popen(
                [sys.executable, "-m", "coop_direction", *words],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        seconds.append(usage.ru_utime + usage.ru_stime)
        print(f"{robots} robots: {seconds[-1]:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")
    print(f"ten times the robots: {seconds[1] / seconds[0]:.1f} times the time")


def steps(data):
    """The engine alone, without the command's fixed costs."""
    seconds = []
    for robots in (1000, 10_000):
        roster = Roster(
            Scenario(robots=robots, duration=10, robot={"safety_filter": False, "gain": 0.5})
        )
        began = time.process_time()
        simulate(roster)
        seconds.append((time.process_time() - began) / roster.ticks)
    print(f"ms a tick: {1e3 * seconds[0]:.1f}, then {seconds[1] / seconds[0]:.1f} times")


def filtered(data):
    crowd(data, ("--duration", "3"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (trials, crowd, steps, filtered)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given.data)
