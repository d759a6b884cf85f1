"""Several robots' spectrum in shared processes, started as spectrum.launch.py starts them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import MultiDOFJointState
from std_msgs.msg import Float64
from tf_graph import Broadcaster, link

from coop_direction.runner.passengers import passengers, shared_processes

RADIUS = 3.0


def start(ros, folder, given, sections=None, remappings=None, more=()):
    if sections:
        file = folder / "swarm.yaml"
        file.write_text(json.dumps({k: {"ros__parameters": v} for k, v in sections.items()}))
        given = {**given, "params_file": str(file)}
    processes = shared_processes(passengers(given), remappings or {}, folder)
    return [ros.run([*each.command(sim_time), *more]) for each, sim_time in processes]


def track(ros, topic, x, y):
    message = PoseStamped()
    message.pose.position.x, message.pose.position.y = x, y
    ros.repeat(topic, message, 0.1)


def wait_for_connectivity(ros, places):
    points = np.array(list(places.values()))
    weights = np.maximum(1 - ((points[:, None] - points) ** 2).sum(axis=-1) / RADIUS**2, 0)
    true = pytest.approx(np.linalg.eigvalsh(np.diag(weights.sum(axis=1)) - weights)[1], rel=0.02)
    heard = [ros.collect(Float64, f"/{name}/spectrum/weighted_connectivity") for name in places]
    ros.wait(lambda: all(values and values[-1].data == true for values in heard))


def findings(ros):
    command = [sys.executable, "-m", "coop_direction", "doctor", "--json"]
    doctor = ros.run(command, stdout=subprocess.PIPE)
    ros.wait(lambda: doctor.poll() is not None)
    with doctor.stdout as printed:
        return [(found["code"], *found["robots"]) for found in json.load(printed)["findings"]]


def test_robots_in_two_processes_find_their_connectivity_and_the_doctor_no_fault(ros, tmp_path):
    places = {f"r{index}": (1.7 * (index % 4), 1.9 * (index // 4)) for index in range(12)}
    for name, place in places.items():
        track(ros, f"/mocap/{name}/pose", *place)
    given = {"namespace": ",".join(places), "pose_topic": "/mocap/{name}/pose"}
    assert len(start(ros, tmp_path, given)) == 2
    wait_for_connectivity(ros, places)
    ros.wait(lambda: all(ros.status(f"/{n}", "eigen").get("message") == "ok" for n in places))
    assert findings(ros) == []


def test_each_robot_keeps_its_own_source_frames_rate_and_topics(ros, tmp_path, cache):
    transforms = Broadcaster(ros, cache)
    transforms.repeat("/r2/tf", link("world", "r2/chassis", 2.0, 0.5))
    transforms.repeat("/tf", link("world", "r2/chassis", 50.0, 0.0))
    ros.odometry("/sim/r1", x=1.0)
    track(ros, "/tracker", 3.5, 2.5)
    sections = {
        "/r1/**": {"origin": [0, -1, np.pi / 2], "rate": 20},
        "/r2/**": {"position_source": "tf", "base_frame": "~/chassis"},
        "/r3/**": {"position_source": "pose"},
    }
    given = {"namespace": "r1,r2,r3", "odom_topic": "/sim/{name}/odom"}
    outer = ["-r", "__ns:=/lab", "-r", "/r3/pose:=/tracker"]  # As an including launch file adds
    start(ros, tmp_path, given, sections, {"/tf": "tf", "/tf_static": "tf_static"}, outer)
    wait_for_connectivity(ros, {"r1": (0.0, 0.0), "r2": (2.0, 0.5), "r3": (3.5, 2.5)})
    assert ros.node.count_subscribers("/tf") == 0
    nodes = set(ros.node.get_node_names_and_namespaces())
    assert nodes > {(role, f"/r{index}") for role in ("robot", "eigen") for index in (1, 2, 3)}

    def periods(name):
        return sum(int(ros.status(name).get(key, 0)) for key in ("ticks", "missed_ticks"))

    ros.wait(lambda: periods("/r3") > 50)
    assert periods("/r1") > 1.5 * periods("/r3")


def test_on_simulated_time_the_robots_wait_for_the_clock_and_stamp_by_it(ros, tmp_path):
    places = {"r1": (0.0, 0.0), "r2": (2.0, 0.0)}
    for name, place in places.items():
        track(ros, f"/{name}/pose", *place)
    given = {"namespace": "r1,r2", "position_source": "pose", "use_sim_time": "true"}
    start(ros, tmp_path, given)
    ros.wait(lambda: ros.node.count_publishers("/r2/coop/eigen"))
    assert findings(ros) == [("no_clock", "/r1", "/r2")]

    clock = Clock()

    def advance():
        now = clock.clock
        now.sec, now.nanosec = divmod(now.sec * 10**9 + now.nanosec + 20_000_000, 10**9)

    ros.node.create_timer(0.02, advance)
    ros.repeat("/clock", clock, 0.02)
    neighbors = ros.collect(MultiDOFJointState, "/r1/neighbors")
    gradients = ros.collect(Vector3Stamped, "/r2/spectrum/connectivity_gradient")
    wait_for_connectivity(ros, places)
    ros.wait(lambda: neighbors and gradients)
    for messages in (neighbors, gradients):
        assert messages[-1].header.stamp.sec == pytest.approx(clock.clock.sec, abs=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1]", "is no list of robots"),
        ('[{"namespace": "/r1", "robot": {"radius": -1}}]', "/r1: radius must be"),
        ('[{"namespace": "/r1", "robot": {"drive": true}}]', "/r1 drives"),
    ],
)
def test_a_wrong_manifest_is_refused_with_its_cause(ros, tmp_path, text, cause):
    (tmp_path / "robots.json").write_text(text)
    process = ros.start("passengers", manifest="robots.json")
    ros.wait(lambda: process.poll() is not None)
    assert process.returncode == 2
    assert cause in ros.output(process)
