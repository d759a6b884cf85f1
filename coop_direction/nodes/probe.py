"""Stands beside one robot on its host: feeds its sensor, and prints what it says as JSON lines.

The pipe bypasses the lossy network. SIGUSR1 turns the target by 90 degrees.
"""

import json
import signal
from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import TwistWithCovarianceStamped, Vector3Stamped
from std_msgs.msg import Float64, UInt32

from coop_direction.nodes.declare import declare
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.radio import best_effort
from coop_direction.nodes.ticker import Ticker
from coop_direction.settings import Settings, setting

_READINGS_A_SECOND = 5.0
_NOISE = 0.2


@dataclass(frozen=True, kw_only=True)
class ProbeParameters(Settings):
    senses: bool = setting(False, "Whether this robot gets readings.")


def build(host: Host) -> None:
    node = host.node("probe")
    target, random = np.array([1.0, 0.0]), np.random.default_rng()

    def turn(*_: object) -> None:
        target[:] = (-target[1], target[0])

    def read(_: float) -> None:
        reading = Vector3Stamped()
        reading.vector.x, reading.vector.y = random.normal(target, _NOISE).tolist()
        readings.publish(reading)

    def tell(key: str, value: object) -> None:
        print(json.dumps([key, value]), flush=True)

    signal.signal(signal.SIGUSR1, turn)
    if declare(node, ProbeParameters).senses:
        readings = node.create_publisher(Vector3Stamped, "gradient", 10)
        Ticker(node, _READINGS_A_SECOND, read)
    node.create_subscription(
        TwistWithCovarianceStamped,
        "estimate",
        lambda m: tell("estimate", [m.twist.twist.linear.x, m.twist.twist.linear.y]),
        best_effort(1),
    )
    node.create_subscription(
        UInt32, "spectrum/size", lambda m: tell("size", m.data), best_effort(1)
    )
    node.create_subscription(
        Float64,
        "spectrum/algebraic_connectivity",
        lambda m: tell("connectivity", m.data),
        best_effort(1),
    )
