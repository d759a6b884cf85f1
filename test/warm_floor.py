"""A program that is three bases with slow, uncalibrated thermometers, for real robots to drive.

The floor warms towards +y. Each base's odometry starts at its own zero and heading. It enables
the swarm, and ends with 0 once every robot has the slope from all three thermometers, and the
swarm has gone up it.
"""

import cmath
import math
import random
import sys
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Temperature
from std_msgs.msg import Bool

ORIGINS = {"/r1": (0.0, 0.0, 0.0), "/r2": (1.5, 0.0, 2.0), "/r3": (0.7, 1.3, -1.0)}
LAG, SLOPE, WAY, PATIENCE = 1.0, 2j, 0.6, 120.0


class Base:
    def __init__(self, node, name, offset, gain):
        x, y, self.turn = ORIGINS[name]
        self.start, self.own, self.yaw = complex(x, y), 0j, 0.0
        self.offset, self.gain, self.shown = offset, gain, self.warmth
        self.command, self.estimate, self.variance = Twist(), 0j, math.inf
        self.odometry = node.create_publisher(Odometry, f"{name}/odom", 1)
        self.scalar = node.create_publisher(Temperature, f"{name}/scalar", 1)
        node.create_subscription(Twist, f"{name}/cmd_vel", self.obey, 1)
        node.create_subscription(TwistWithCovarianceStamped, f"{name}/estimate", self.note, 1)

    @property
    def moved(self):
        return self.own * cmath.rect(1, self.turn)

    @property
    def warmth(self):
        return 20 + (SLOPE.conjugate() * (self.start + self.moved)).real

    def obey(self, command):
        self.command = command

    def note(self, message):
        self.estimate = complex(message.twist.twist.linear.x, message.twist.twist.linear.y)
        self.variance = message.twist.covariance[0]

    def step(self, elapsed):
        linear = self.command.linear
        self.own += complex(linear.x, linear.y) * cmath.rect(elapsed, self.yaw)
        self.yaw += elapsed * self.command.angular.z
        self.shown += (self.warmth - self.shown) * -math.expm1(-elapsed / LAG)
        message = Odometry()
        pose = message.pose.pose
        pose.position.x, pose.position.y = self.own.real, self.own.imag
        pose.orientation.z, pose.orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
        self.odometry.publish(message)
        value = self.gain * self.shown + self.offset + random.gauss(0, 0.02)
        self.scalar.publish(Temperature(temperature=value))


def main():
    rclpy.init()
    node = rclpy.create_node("floor", start_parameter_services=False)
    flaws = zip(ORIGINS, (15.0, 0.0, -15.0), (1.1, 0.9, 1.0), strict=True)
    bases = [Base(node, *flaw) for flaw in flaws]
    enable = node.create_publisher(Bool, "/swarm/enable", 1)
    sensors = {}

    def note(message):
        for status in message.status:
            if "gradient" in status.name:
                sensors[status.name] = {pair.key: pair.value for pair in status.values}["sensors"]

    node.create_subscription(DiagnosticArray, "/diagnostics", note, 10)
    began = last = time.monotonic()
    while last - began < PATIENCE:
        while time.monotonic() < last + 0.07:
            rclpy.spin_once(node, timeout_sec=0.02)
        elapsed, last = time.monotonic() - last, time.monotonic()
        enable.publish(Bool(data=all(base.scalar.get_subscription_count() for base in bases)))
        for base in bases:
            base.step(elapsed)
        moved = sum(base.moved for base in bases) / len(bases)
        shared = list(sensors.values()) == [str(len(bases))] * len(bases)
        if shared and moved.imag > WAY and all(abs(base.estimate - SLOPE) < 0.5 for base in bases):
            break
    print(f"after {last - began:.0f} s: moved {moved:.2f}", [base.estimate for base in bases])
    return int(last - began >= PATIENCE)


if __name__ == "__main__":
    sys.exit(main())
