"""The doctor, as a process, beside real robot processes with every fault that it looks for."""

import json
import random
import signal
import subprocess
import sys

import pytest
from fake_base import Base
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float32, Float64

from coop_direction.cli.main import main
from coop_direction.runner.processes import node_command

DOCTOR = [sys.executable, "-m", "coop_direction", "doctor"]


def consult(ros):
    """Asks for less time than discovery can take, which must not cost a finding."""
    process = ros.run([*DOCTOR, "--json", "--duration", "1"], stdout=subprocess.PIPE)
    ros.wait(lambda: process.poll() is not None, 120)
    with process.stdout as printed:
        result = json.load(printed)
    assert process.returncode == (0 if result["healthy"] else 1), ros.output(process)
    return result


def errors(result):
    return {
        (found["code"], *found["robots"]): f"{found['message']} {found['advice']}"
        for found in result["findings"]
        if found["level"] == "error"
    }


def standing(ros, name, x, **parameters):
    return ros.start("robot", name, position_source="fixed", origin=[x, 0.0, 0.0], **parameters)


def wait_for_neighbors(ros, counts):
    def linked(name):
        return len(ros.status(name).get("neighbors", "").split())

    ros.wait(lambda: all(ros.status(n) and linked(n) == count for n, count in counts.items()))


@pytest.mark.slow
def test_a_healthy_swarm_passes_even_with_remapped_topics_and_a_watchdog(ros):
    remaps = ["--ros-args", "-r", "odom:=/a/wheels/odom", "-r", "cmd_vel:=/a/wheels/swarm"]
    ros.run([*node_command("robot", "/a", drive="true", max_speed="0.05"), *remaps])
    ros.run([*node_command("watchdog", "/a"), *remaps])
    standing(ros, "/b", 2.0)
    for name in ("/a", "/b"):
        ros.start("eigen", name)
    Base(ros, "/a/wheels", topic="swarm")
    ros.gradient("/b")
    wait_for_neighbors(ros, {"/a": 1, "/b": 1})
    ros.wait(lambda: all(ros.status(n, "eigen").get("message") == "ok" for n in ("/a", "/b")))
    result = consult(ros)
    assert (result["healthy"], result["robots"]) == (True, ["/a", "/b"]), errors(result)
    assert {found["code"] for found in result["findings"]} <= {"node_warning"}


def test_faults_in_the_wiring_are_named(ros):
    for name in ("/blind", "/qos", "/twist", "/unwired"):
        ros.start("robot", name, drive=name != "/blind", swarm=name[1:])
        ros.gradient(name)
        ros.odometry("" if name == "/blind" else name)
    ros.start("watchdog", "/unwired")
    ros.repeat("/blind/spectrum/learning_rate", Vector3(), period=60)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.collect(Twist, "/qos/cmd_vel", latched)
    ros.collect(TwistStamped, "/twist/cmd_vel")
    ros.wait(lambda: all(ros.status(n).get("position") for n in ("/qos", "/twist", "/unwired")))
    ros.wait(lambda: ros.status("/blind"))
    found = errors(consult(ros))
    assert "nothing publishes /blind/odom Nobody in the swarm reads /odom" in found.pop(
        ("no_odometry", "/blind")
    )
    assert "sends geometry_msgs/Vector3" in found.pop(("type_mismatch", "/blind"))
    assert "transient local" in found.pop(("qos_mismatch", "/qos"))
    assert "cmd_vel_stamped to true" in found.pop(("twist_mismatch", "/twist"))
    assert list(found) == [("no_base", "/unwired")]


def test_faults_of_the_whole_swarm_are_named(ros):
    for name, radius in (("/a", 3.0), ("/b", 2.5)):
        ros.start("robot", name, radius=radius)
        ros.odometry(name)
    ros.gradient("/a")
    standing(ros, "/far", 10.0)
    twin = standing(ros, "/far", 10.0)
    wait_for_neighbors(ros, {"/a": 1, "/b": 1})
    ros.wait(lambda: "duplicate_name" in ros.status("/far"))
    found = errors(consult(ros))
    assert twin.poll() is None
    assert "3.0 for /a, /far; 2.5 for /b" in found.pop(("unequal_radii", "/b"))
    assert "/far is 10 m from" in found.pop(("split_swarm", "/far"))
    assert set(found) == {
        ("duplicate_name", "/far"),
        ("same_spot", "/a", "/b"),
        ("no_sensor", "/far"),
    }


def test_scalars_that_wait_for_enable_are_no_error_and_one_of_another_type_is_named(ros):
    noise = random.Random(0)
    for name, kind in (("/waits", Float64), ("/narrow", Float32)):
        ros.start("robot", name, drive=True, require_enable=True, swarm=name[1:])
        ros.start("gradient", name, swarm=name[1:])
        ros.odometry(name)
        ros.collect(Twist, f"{name}/cmd_vel")
        sensor = ros.node.create_publisher(kind, f"{name}/scalar", 10)
        ros.node.create_timer(0.1, lambda s=sensor, k=kind: s.publish(k(data=noise.gauss(20, 0.1))))
    ros.wait(lambda: ros.status("/waits", "gradient").get("state") == "needs_motion")
    ros.wait(lambda: ros.status("/narrow", "gradient") and ros.status("/narrow").get("position"))
    found = errors(consult(ros))
    mismatch = found.pop(("type_mismatch", "/narrow"))
    assert "sends std_msgs/Float32 on /narrow/scalar" in mismatch
    assert mismatch.endswith("Set scalar_type to Float32.")
    assert list(found) == [("no_sensor", "/narrow")]


@pytest.mark.slow
def test_odometry_that_stops_and_a_clock_that_never_comes_are_named(ros):
    ros.start("robot", "/a")
    ros.start("robot", "/paused", use_sim_time=True)
    ros.gradient("/a")
    _, timer = ros.odometry("/a")
    ros.wait(lambda: ros.status("/a").get("position") and ros.node.count_subscribers("/clock"))
    timer.cancel()
    ros.wait(lambda: float(ros.status("/a")["position_age"]) > 2)
    found = errors(consult(ros))
    assert "though /test offers /a/odom" in found.pop(("no_odometry", "/a"))
    assert list(found) == [("no_clock", "/paused")]


@pytest.mark.slow
def test_an_empty_domain_is_a_fault_and_ctrl_c_leaves_no_traceback(ros):
    ros.repeat("/odom", Odometry())
    patient = ros.run([*DOCTOR, "--duration", "600"])
    assert f"domain {ros.env['ROS_DOMAIN_ID']}" in errors(consult(ros))["no_robots",]
    ros.wait(lambda: ros.node.count_subscribers("/diagnostics") > 1)
    patient.send_signal(signal.SIGINT)
    assert patient.wait(60) == 1
    assert ros.output(patient).endswith("doctor: interrupted\n")


@pytest.mark.parametrize("duration", ["0", "nan", "1e9"])
def test_a_bad_duration_is_refused(capsys, duration):
    assert main(["doctor", "--duration", duration]) == 2
    assert "--duration must be from 1 to 3600" in capsys.readouterr().err
