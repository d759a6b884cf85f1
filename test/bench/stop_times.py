"""Wall time from each fault to the zero command's arrival at a base, on real processes.

Usage: python test/bench/stop_times.py [REPEATS]
"""

import random
import signal
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from fake_base import Base, MovingBase
from ros_graph import private_graph
from std_msgs.msg import Bool
from tracked_robot import BURGER, FAULTS

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)


def measure(ros, repeats):
    base = Base(ros)
    heartbeat = ros.repeat("/swarm/enable", Bool(data=True))
    times = {}

    def start():
        return ros.start("robot", "/r1", drive=True, require_enable=True)

    def time_stop(name, fault, *arguments):
        ros.wait(base.moving)
        ros.spin(0.3 + 0.1 * random.random())  # The fault falls anywhere within a tick.
        ros.wait(base.moving)
        fault(*arguments)
        times.setdefault(name, []).append(ros.wait(base.stopped))

    ros.start("watchdog", "/r1")
    ros.wait(base.stopped)
    for _ in range(repeats):
        robot = start()
        for name, timer in (("position lost", base.odometry_timer), ("heartbeat lost", heartbeat)):
            time_stop(name, timer.cancel)
            timer.reset()
        time_stop("hang (SIGSTOP)", robot.send_signal, signal.SIGSTOP)
        robot.send_signal(signal.SIGCONT)
        for sign in SIGNALS:
            robot = robot or start()
            time_stop(sign.name, robot.send_signal, sign)
            robot.wait()
            robot = None
    return times


def measure_false_positions(ros, repeats):
    base, times = MovingBase(ros, "/r2"), {}
    ros.start("robot", "/r2", drive=True, **BURGER)
    for _ in range(repeats):
        for name in ("frozen", "leap", "reset"):
            ros.wait(lambda: base.command.linear.x > 0.95 * BURGER["max_speed"])
            ros.spin(1 + 0.1 * random.random())
            base.tracker = FAULTS[name](base.pose)
            times.setdefault(f"position {name}", []).append(ros.wait(base.stopped))
            base.tracker = lambda pose: pose
    return times


def main():
    repeats = int(sys.argv[1]) if sys.argv[1:] else 5
    with tempfile.TemporaryDirectory() as folder, private_graph(Path(folder)) as ros:
        for name, times in (measure(ros, repeats) | measure_false_positions(ros, repeats)).items():
            print(f"{name:<16} {min(times):.2f} to {max(times):.2f} s")


if __name__ == "__main__":
    main()
