"""Each kind of false position, and GPS, on real robot nodes that drive bases which move."""

import json
import math
import subprocess
import sys

import pytest
from fake_base import MovingBase
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_srvs.srv import Trigger
from tracked_robot import BURGER, FAULTS

from coop_direction.network.pose import Pose

ARENA = [-1.5, -1.5, 1.5, 1.5]


def start(ros, name="/r1", **more):
    ros.start("robot", name, drive=True, **{**BURGER, "arena": ARENA, **more})


def doubt(ros, name="/r1"):
    return ros.status(name).get("position_doubt")


def trust(ros, name="/r1"):
    client = ros.node.create_client(Trigger, f"{name}/trust_position")
    ros.wait(client.service_is_ready)
    answer = client.call_async(Trigger.Request())
    ros.wait(answer.done)
    return answer.result()


def drives_on(ros, base, name="/r1"):
    ros.wait(lambda: not doubt(ros, name))
    first = base.pose
    ros.wait(lambda: math.dist(first[:2], base.pose[:2]) > 0.15)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("fault", "source"),
    [("frozen", "pose"), slow("reset", "odom"), slow("leap", "pose"), slow("tilted", "pose")],
)
def test_a_false_position_stops_the_base_until_it_is_true_again(ros, fault, source):
    base = MovingBase(ros, source=source)
    start(ros, position_source=source)
    ros.wait(lambda: base.pose.x > 0.4)
    first = base.pose
    base.tracker, base.roll = (
        (base.tracker, 1.5) if fault == "tilted" else (FAULTS[fault](first), 0.0)
    )
    ros.wait(lambda: doubt(ros) == fault)
    assert "position in doubt" in ros.status("/r1")["message"]
    assert ros.status("/r1")["state"] == "position_in_doubt"
    ros.spin(2)
    assert math.dist(first[:2], base.pose[:2]) < BURGER["max_speed"] * 1.0
    base.tracker, base.roll = lambda pose: pose, 0.0
    drives_on(ros, base)


@pytest.mark.slow
def test_doctor_names_mirrored_and_distant_odometry_and_neither_base_strays(ros):
    mirrored, distant = MovingBase(ros, "/ned"), MovingBase(ros, "/far")
    mirrored.tracker = lambda pose: Pose(pose.x, -pose.y, 0.0, -pose.yaw)
    mirrored.reading.vector.y = 1.0
    distant.tracker = lambda pose: pose._replace(x=pose.x + 48_000)
    start(ros, "/ned")
    start(ros, "/far", origin=[-1.0, -1.0, 0.0])
    ros.wait(lambda: (doubt(ros, "/ned"), doubt(ros, "/far")) == ("mirrored", "outside"))
    doctor = ros.run(
        [sys.executable, "-m", "coop_direction", "doctor", "--json"], stdout=subprocess.PIPE
    )
    ros.wait(lambda: doctor.poll() is not None)
    found = {(f["code"], *f["robots"]) for f in json.loads(doctor.communicate()[0])["findings"]}
    assert {("position_mirrored", "/ned"), ("position_outside", "/far")} <= found
    assert math.hypot(*mirrored.pose[:2]) < 0.15
    assert not any(distant.pose)


def test_the_operator_can_trust_a_position_that_leapt(ros):
    base = MovingBase(ros)
    start(ros)
    ros.wait(lambda: base.pose.x > 0.1)
    base.tracker = lambda pose: pose._replace(y=pose.y + 1.0)
    ros.wait(lambda: doubt(ros) == "leap")
    assert trust(ros).success
    drives_on(ros, base)


@pytest.mark.slow
def test_a_base_that_was_held_resumes_by_itself(ros):
    base = MovingBase(ros)
    base.held = True
    start(ros)
    ros.wait(lambda: doubt(ros) == "frozen")
    ros.spin(3)
    base.held = False
    drives_on(ros, base)


@pytest.mark.parametrize("heading", ["imu", slow("odom")])
def test_gps_places_the_robot_and_a_lost_or_vague_fix_stops_it(ros, heading):
    base = MovingBase(ros, source=heading)
    base.reading.vector.x, base.reading.vector.y = 0.0, 1.0
    fix = NavSatFix(position_covariance_type=NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN)
    fix.status.status = NavSatStatus.STATUS_FIX
    fixes = ros.node.create_publisher(NavSatFix, "/r1/fix", 1)

    def send():  # At 45°, a degree is 111,131.8 m of latitude and 78,846.8 m of longitude.
        fix.latitude = 45 + (base.pose.y + 200) / 111_131.8
        fix.longitude = 7 + (base.pose.x - 100) / 78_846.8
        fixes.publish(fix)

    ros.node.create_timer(0.5, send)
    start(ros, position_source="gps", datum=[45.0, 7.0], arena=[-500.0, -500.0, 500.0, 500.0])
    ros.wait(lambda: base.pose.y > 0.3)
    x, y, _, yaw = map(float, ros.status("/r1")["position"].split())
    assert (x, y) == pytest.approx((-100, 200.2), abs=0.3)
    assert yaw == pytest.approx(math.pi / 2, abs=0.7)
    fix.status.status = NavSatStatus.STATUS_NO_FIX
    ros.wait(lambda: "the GPS has no fix" in ros.status("/r1")["message"] and base.stopped())
    fix.status.status, fix.position_covariance[4] = NavSatStatus.STATUS_FIX, 4.0
    ros.wait(lambda: "good to 2 m" in ros.status("/r1")["message"])
    assert base.stopped()
    assert not trust(ros).success
    fix.position_covariance[4] = 0.0004
    drives_on(ros, base)
