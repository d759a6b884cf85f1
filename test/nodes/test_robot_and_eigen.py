import json
import math
import signal
import sys
import time
from array import array
from pathlib import Path

import pytest
from fake_base import Base
from geometry_msgs.msg import TwistWithCovarianceStamped
from rclpy.qos import ReliabilityPolicy
from ros_graph import BEST_EFFORT
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64, UInt8MultiArray

from coop_direction.network.cells import cell_at, level_of
from coop_direction.network.messages import encode_beacon, encode_state
from coop_direction.network.wire import Kind, Sender
from coop_direction.nodes.beacons import cell_topic


def linear(message):
    vector = message.twist.twist.linear
    return [vector.x, vector.y, vector.z]


def wire(payload):
    return UInt8MultiArray(data=array("B", payload))


def test_robots_fed_by_a_plain_script_learn_across_hops_and_join_only_in_range(ros):
    for name in "abcde":
        ros.start("robot", f"/{name}", radius=3)
        ros.start("eigen", f"/{name}")
    script = ros.run([sys.executable, str(Path(__file__).with_name("outsider.py"))])
    assert script.wait(200) == 0, ros.output(script)
    report = json.loads(ros.output(script).splitlines()[-1])
    print(report)
    assert report["apart"]["d"]["estimate"] == pytest.approx([0.6, -0.8], abs=1e-5)
    assert report["apart"]["e"] == {"size": 1, "algebraic_connectivity": 0}
    assert report["followed_apart"] == []
    assert report["joined"]["e"]["estimate"] == pytest.approx([0.6, -0.8], abs=1e-5)
    assert report["followed_joined"] == ["/d/coop/eigen", "/d/coop/state"]


def test_best_effort_drivers_with_clocks_hours_apart_feed_robots_in_three_dimensions(ros):
    ros.start("robot", "/a", dimensions=3)
    ros.start("robot", "/b", dimensions=3)
    ros.odometry("/a", 0, 0, qos=BEST_EFFORT)[0].header.stamp.sec = int(time.time()) + 5 * 3600
    ros.odometry("/b", 1, 0, qos=BEST_EFFORT)[0].header.stamp.sec = int(time.time()) - 3 * 3600
    ros.gradient("/a", 1, 2, 3, qos=BEST_EFFORT)[0].header.stamp.sec = 12
    estimates = ros.collect(TwistWithCovarianceStamped, "/b/estimate")
    ros.wait(lambda: estimates)
    assert linear(estimates[-1]) == pytest.approx([1, 2, 3])
    endpoints = [
        *ros.node.get_publishers_info_by_topic("/a/coop/state"),
        *ros.node.get_subscriptions_info_by_topic("/a/coop/state"),
    ]
    assert [e.qos_profile.reliability for e in endpoints] == [ReliabilityPolicy.BEST_EFFORT] * 2
    assert not ros.node.get_publishers_info_by_topic("/b/cmd_vel")


def test_a_robot_that_missed_every_message_of_the_start_still_learns(ros):
    ros.start("robot", "/a", position_source="fixed", radius=3)
    _, readings = ros.gradient("/a", 0, 1)
    ros.wait(lambda: ros.status("/a").get("informed") == "true")
    readings.cancel()
    # Its radius also gives it beacon cells of a quite different size.
    ros.start("robot", "/b", position_source="fixed", origin=[1, 0, 0], radius=100)
    estimates = ros.collect(TwistWithCovarianceStamped, "/b/estimate")
    ros.wait(lambda: estimates and "unequal_radius" in ros.status("/a"))
    assert linear(estimates[-1]) == pytest.approx([0, 1, 0])


def test_bad_messages_are_dropped_and_counted_and_the_nodes_live(ros):
    nodes = [ros.start("robot", "/a", position_source="fixed"), ros.start("eigen", "/a")]
    estimates = ros.collect(TwistWithCovarianceStamped, "/a/estimate")
    ros.gradient("/a", 1, 0)
    for bad in (math.nan, math.inf, 1e300):
        ros.gradient("/a", bad, 0)
    ros.repeat("/a/spectrum/learning_rate", Float64(data=math.nan), 0.2)
    peer, place = Sender("/b", "swarm", 1), (1.0, 0.0, 0.0)
    beacon = peer.pack(Kind.BEACON, encode_beacon(place, 3.0))
    cell = cell_topic(cell_at(place, level_of(3.0)))
    ros.repeat(cell, wire(beacon), 0.2)
    ros.repeat(cell, wire(beacon[:2] + b"\x09" + beacon[3:]), 0.2)
    ros.repeat(cell, wire(Sender("/c", "other", 1).pack(Kind.BEACON, beacon[-32:])), 0.2)
    nowhere = encode_state((math.nan, 0.0, 0.0), 3.0, 0.0, 1, b"", b"")
    for number, payload in enumerate([b"junk", bytes(5000), peer.pack(Kind.STATE, nowhere)]):
        ros.repeat("/b/coop/state", wire(payload), 0.11 + number / 50)
    ros.repeat("/a/coop/links", wire(b"junk"), 0.2)
    reasons = "bad_reading bad_spectrum other_version other_swarm undecodable oversized bad_number"
    ros.wait(lambda: all(f"dropped_{reason}" in ros.status("/a") for reason in reasons.split()))
    ros.wait(lambda: estimates and "dropped_undecodable" in ros.status("/a", "eigen"))
    assert "dropping messages" in ros.status("/a")["message"]
    assert ros.status("/a")["neighbors"] == ""
    assert all(linear(estimate) == pytest.approx([1, 0, 0]) for estimate in estimates)
    for node in nodes:
        node.send_signal(signal.SIGINT)
        assert node.wait(30) == 0
        assert "Traceback" not in ros.output(node)


@pytest.mark.parametrize(
    ("module", "parameters", "complaint"),
    [
        ("robot", {"radious": 3}, "did you mean radius"),
        ("robot", {"rate": -1}, "rate must be a number at least 0.1 and at most 100"),
        ("eigen", {"method": "magic"}, "method must be one of auto, gossip, partitioned"),
    ],
)
def test_a_wrong_parameter_is_refused_at_start(ros, module, parameters, complaint):
    node = ros.start(module, "/a", **parameters)
    assert node.wait(60) == 2
    assert complaint in ros.output(node)
    assert "Traceback" not in ros.output(node)


def test_a_robot_follows_simulated_time_through_a_pause_and_a_reset(ros):
    ros.start("robot", "/a", use_sim_time=True, drive=True, safety_filter=False, radius=5, gain=1)
    clock, base = Clock(), Base(ros, "/a")
    commands, odometry = base.messages, base.odometry_timer
    base.reading.vector.x = 0.1
    clock.clock.sec = 1000

    def advance():
        seconds, clock.clock.nanosec = divmod(clock.clock.nanosec + 20_000_000, 10**9)
        clock.clock.sec += seconds

    ros.repeat("/clock", clock, 0.02)
    running = ros.node.create_timer(0.02, advance)
    ros.wait(lambda: commands and commands[-1].linear.x == pytest.approx(0.1))

    running.cancel()
    odometry.cancel()
    ros.spin(1.0)
    commands.clear()
    ros.spin(0.5)
    assert not commands

    clock.clock.sec = 1
    running.reset()
    ros.wait(lambda: commands)
    assert commands[0].linear.x == 0  # The pose from before the reset is stale.
    odometry.reset()
    ros.wait(lambda: commands[-1].linear.x == pytest.approx(0.1))
