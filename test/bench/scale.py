"""CPU, memory and missed ticks of `coop-direction run`, beside bare rclpy nodes. Linux only.

scale.py ROBOTS... [--moving] [--bare [--pairs N]]; any other option goes to `run`.
With --bare, ours and the bare nodes take turns, and the result is the median of the ratios.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from coop_direction.runner.isolation import private_domain

WINDOW = 15.0


def family(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *map(int, children)]


def cpu_seconds(pids):
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pids):
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in pids]
    return sum(int(re.search(r"VmHWM:\s+(\d+)", text)[1]) for text in statuses) * 1024 / 1e6


def measure(process):
    """Cores in use over a window, and the peak resident memory of all its processes together."""
    time.sleep(3)
    pids = family(process.pid)
    before = cpu_seconds(pids)
    time.sleep(WINDOW)
    return (cpu_seconds(pids) - before) / WINDOW, peak_megabytes(pids)


def ours(robots, options):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "coop_direction", "run", "--robots", str(robots)]
        command += ["--duration", "30", "--json", "--out", folder, *options]
        start, pipe = time.monotonic(), subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
            for line in process.stderr:
                if re.search(r"\| +[1-9]\d*/", line):
                    break
            else:
                raise SystemExit(line)
            waited = time.monotonic() - start
            cores, megabytes = measure(process)
            summary = json.loads(process.communicate()[0])
    print(
        f"{robots} robots: {summary['missed_ticks']:.1%} of ticks missed, {cores:.2f} cores, "
        f"{megabytes:.0f} MB, running within {waited:.0f} s, rms error {summary['rms_error']:.3f}"
    )
    return cores


def bare(robots):
    command = [sys.executable, str(Path(__file__).with_name("bare_nodes.py")), str(robots)]
    with private_domain() as environment:
        options = {"env": os.environ | environment, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, **options) as process:
            try:
                process.stdout.readline()
                return measure(process)[0]
            finally:
                process.kill()


def paired(robots, options):
    cores, floor = ours(robots, options), bare(robots)
    print(f"  bare rclpy: {floor:.2f} cores; ours is {cores / floor:.2f} times that", flush=True)
    return cores / floor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", type=int, nargs="+")
    parser.add_argument("--moving", action="store_true")
    parser.add_argument("--bare", action="store_true")
    parser.add_argument("--pairs", type=int, default=3)
    arguments, options = parser.parse_known_args()
    for robots in arguments.robots:
        words = options if arguments.moving else ["--still", *options]
        if arguments.bare:
            ratios = [paired(robots, words) for _ in range(arguments.pairs)]
            print(
                f"Median of {len(ratios)} pairs: {statistics.median(ratios):.2f} times bare rclpy"
            )
        else:
            ours(robots, words)


if __name__ == "__main__":
    main()
