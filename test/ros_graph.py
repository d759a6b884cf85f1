"""What a test needs to stand beside real node processes: a plain rclpy node, and patience."""

import contextlib
import json
import os
import signal
import subprocess
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy

from coop_direction.runner.isolation import child_environment, private_domain
from coop_direction.runner.processes import node_command

BEST_EFFORT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class Graph:
    """`node` is the test's own. Callbacks and timers run only inside `wait` and `spin`."""

    def __init__(self, context, folder):
        self.env = {**os.environ, **child_environment()}
        self.node = rclpy.create_node("test", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._folder = folder
        self._logs = {}
        self._statuses = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note, BEST_EFFORT)

    def start(self, module, namespace="", **parameters):
        """Start coop_direction.nodes.MODULE as a process."""
        values = {name: json.dumps(value) for name, value in parameters.items()}
        return self.run(node_command(module, namespace, **values))

    def run(self, command, **options):
        """Start any command in this graph. It is ended with the test."""
        log = self._folder / f"process-{len(self._logs)}.log"
        with log.open("w") as file:
            options = {"env": self.env, "stdout": file, "stderr": file, **options}
            process = subprocess.Popen(command, cwd=self._folder, start_new_session=True, **options)
        self._logs[process] = log
        return process

    def output(self, process):
        return self._logs[process].read_text()

    def collect(self, kind, topic, qos=BEST_EFFORT):
        """A list that grows with every message on a topic."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def status(self, namespace, role="robot"):
        """A node's newest diagnostics values, with its `message`; empty until it reports."""
        return self._statuses.get(f"coop_direction {role}: {namespace}", {})

    def repeat(self, topic, message, period=0.05, qos=10):
        """Publish a message again and again. Change it in place, or cancel the timer."""
        publisher = self.node.create_publisher(type(message), topic, qos)
        return self.node.create_timer(period, lambda: publisher.publish(message))

    def odometry(self, namespace, x=0.0, y=0.0, qos=10):
        """Repeat a robot's odometry. Gives the message and the timer."""
        message = Odometry(child_frame_id="base_link")
        message.header.frame_id = "odom"
        message.pose.pose.position.x, message.pose.pose.position.y = float(x), float(y)
        return message, self.repeat(f"{namespace}/odom", message, qos=qos)

    def gradient(self, namespace, x=1.0, y=0.0, z=0.0, qos=10):
        """Repeat a reading. Gives the message and the timer."""
        message = Vector3Stamped()
        message.vector.x, message.vector.y, message.vector.z = float(x), float(y), float(z)
        return message, self.repeat(f"{namespace}/gradient", message, 0.1, qos)

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.02)

    def wait(self, condition, seconds=60):
        """Spin until the condition holds, and give the time that took."""
        start = time.monotonic()
        while not condition():
            if time.monotonic() - start > seconds:
                logs = "\n".join(log.read_text()[-2000:] for log in self._logs.values())
                raise AssertionError(f"not so after {seconds} s\n{self._statuses}\n{logs}")
            self._executor.spin_once(timeout_sec=0.02)
        return time.monotonic() - start

    def close(self):
        for process in self._logs:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
        for process in self._logs:
            process.wait()
        self._executor.shutdown()
        self.node.destroy_node()

    def _note(self, message):
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            self._statuses[status.name] = {**values, "message": status.message}


@contextlib.contextmanager
def private_graph(folder):
    with private_domain() as environment:
        os.environ.update(environment, ROS_LOG_DIR=str(folder / "ros-log"))
        context = rclpy.Context()
        context.init(args=[], initialize_logging=False)
        graph = Graph(context, folder)
        try:
            yield graph
        finally:
            graph.close()
            context.shutdown()
