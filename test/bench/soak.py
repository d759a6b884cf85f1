"""An hour of simulated time on real nodes: soak.py [MINUTES] [UPDATE]. Linux only.

Six robots travel on circles of different sizes, so links and beacon cells come and go all the
time. The clock runs as fast as the robots answer it.
"""

import math
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.experimental import EventsExecutor
from rosgraph_msgs.msg import Clock
from std_msgs.msg import UInt8MultiArray

from coop_direction.nodes.radio import best_effort
from coop_direction.runner.isolation import private_domain
from coop_direction.runner.processes import Children, node_command

ROBOTS = 6


def soak(node, process, minutes):
    executor, heard = EventsExecutor(), set()
    clock = node.create_publisher(Clock, "/clock", 1)
    gradient = node.create_publisher(Vector3Stamped, "/r0/gradient", 10)
    odometry = [node.create_publisher(Odometry, f"/r{i}/odom", 1) for i in range(ROBOTS)]
    node.create_subscription(
        UInt8MultiArray, "/r0/coop/state", lambda _: heard.add(0), best_effort(1), raw=True
    )
    executor.add_node(node)
    while not all(publisher.get_subscription_count() for publisher in odometry):
        time.sleep(0.1)
    now, pose, reading = Clock(), Odometry(), Vector3Stamped()
    random, counts = np.random.default_rng(0), []
    print("minute  resident MB  subscriptions (least to most)")
    for tick in range(1, 600 * minutes + 1):
        for index, publisher in enumerate(odometry):
            size, angle = 4 + index / 2, tick / 10 * (0.2 + 0.05 * index)
            at = pose.pose.pose.position
            at.x, at.y = 4 + size * math.cos(angle), size * math.sin(angle)
            publisher.publish(pose)
        reading.vector.x, reading.vector.y = random.normal([1, 0], 0.5).tolist()
        gradient.publish(reading)
        now.clock.sec, now.clock.nanosec = divmod(tick * 10**8, 10**9)
        heard.clear()
        clock.publish(now)
        deadline = time.monotonic() + 0.1
        while not heard and time.monotonic() < deadline:
            executor.spin_once(0.01)
        if tick % 100 == 0:
            names = [name for name, _ in node.get_topic_names_and_types()]
            counts.append(sum(map(node.count_subscribers, names)))
        if tick % (100 * minutes) == 0:
            status = Path(f"/proc/{process.pid}/status").read_text()
            resident = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6
            print(f"{tick / 600:6.0f} {resident:12.1f}  {min(counts)} to {max(counts)}", flush=True)
            counts.clear()


def main(minutes="60", update="decaying"):
    with private_domain() as environment, Children(environment) as children:
        os.environ.update(environment)
        options = f'["robots={ROBOTS}", "still=true", "update={update}"]'
        process = children.start(node_command("swarm", use_sim_time=True, options=options))
        rclpy.init()
        soak(rclpy.create_node("soak"), process, int(minutes))


if __name__ == "__main__":
    main(*sys.argv[1:])
