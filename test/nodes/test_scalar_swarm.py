"""Three robots with uncalibrated thermometers, as processes, from the launch file, and secured."""

import importlib.util
import shutil
import sys
from pathlib import Path

import pytest
import warm_floor
from ament_index_python import get_resources

POLICY = Path(__file__).parents[2] / "config/security/robot.xml"
SENSOR = {"scalar_type": "Temperature", "delay": warm_floor.LAG}
DRIVE = {"drive": True, "max_speed": 0.4, "latency": 0.3, "position_timeout": 1.0}
FLOOR_POLICY = """<policy version="0.2.0"><enclaves><enclave path="/floor"><profiles>
<profile ns="/" node="floor">
  <topics publish="ALLOW" subscribe="ALLOW"><topic>/*</topic></topics>
  <services reply="ALLOW"><service>~/*</service></services>
</profile></profiles></enclave></enclaves></policy>"""
CYCLONE_ON_LOOPBACK = """<General><AllowMulticast>false</AllowMulticast>
<Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex>
<MaxAutoParticipantIndex>30</MaxAutoParticipantIndex>
<Peers><Peer address="127.0.0.1"/></Peers></Discovery>"""


def climbs(ros, environment, robots):
    words = [sys.executable, warm_floor.__file__, "--ros-args", "--enclave", "/floor"]
    floor = ros.run(words, env=environment)
    ros.wait(
        lambda: any(each.poll() is not None for each in (floor, *robots)), 2 * warm_floor.PATIENCE
    )
    print(*map(ros.output, (floor, *robots)))
    return floor.returncode == 0


def launch(ros, environment):
    if not shutil.which("ros2"):
        pytest.skip("needs program: ros2")
    robots = []
    for name, origin in warm_floor.ORIGINS.items():
        given = {"namespace": name, "origin": list(origin), "scalar_topic": "scalar"}
        words = [f"{key}:={value}" for key, value in {**given, **SENSOR, **DRIVE}.items()]
        command = ["ros2", "launch", "coop_direction", "robot.launch.py", *words]
        robots.append(ros.run(command, env=environment))
    return robots


def test_the_swarm_learns_its_offsets_and_goes_up_the_slope(ros):
    robots = []
    for name, origin in warm_floor.ORIGINS.items():
        robots.append(ros.start("robot", name, origin=origin, require_enable=True, **DRIVE))
        robots.append(ros.start("gradient", name, **SENSOR))
    assert climbs(ros, ros.env, robots)


@pytest.mark.slow
def test_it_does_so_from_the_launch_file(ros):
    assert climbs(ros, ros.env, launch(ros, ros.env))


@pytest.mark.slow
def test_it_does_so_under_the_security_policy(ros, tmp_path):
    if not importlib.util.find_spec("sros2"):
        pytest.skip("needs program: sros2")
    if "rmw_cyclonedds_cpp" not in get_resources("rmw_typesupport"):
        pytest.skip("needs program: rmw_cyclonedds_cpp, since Fast DDS from pip has no security")
    from sros2.api._artifact_generation import generate_artifacts

    policies = {name: POLICY.read_text().replace('"/r1', f'"{name}') for name in warm_floor.ORIGINS}
    files = []
    for name, text in {**policies, "/floor": FLOOR_POLICY}.items():
        files.append(tmp_path / f"{name[1:]}.xml")
        files[-1].write_text(text)
    generate_artifacts(tmp_path / "keys", [], files)
    secure = {
        **ros.env,
        "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
        "CYCLONEDDS_URI": CYCLONE_ON_LOOPBACK,
        "ROS_SECURITY_ENABLE": "true",
        "ROS_SECURITY_STRATEGY": "Enforce",
        "ROS_SECURITY_KEYSTORE": str(tmp_path / "keys"),
    }
    assert climbs(ros, secure, launch(ros, secure))
    assert not ros.status("/r1")  # The test's own node has no key.
