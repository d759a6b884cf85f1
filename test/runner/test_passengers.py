"""The arguments of spectrum.launch.py, worked out with no launch system."""

import json
from pathlib import Path

import pytest

from coop_direction.errors import InputError
from coop_direction.runner.passengers import passengers, shared_processes

BURGER = Path(__file__).parents[2] / "config" / "profiles" / "turtlebot3_burger.yaml"


def test_one_robot_takes_its_origin_and_topic_from_the_arguments():
    given = {"namespace": "r1", "origin": "1,2,0.5", "odom_topic": "/odom", "radius": "5"}
    ((namespace, parameters, topics),) = passengers({**given, "swarm": "007", "rate": "20"})
    assert (namespace, topics) == ("/r1", {"odom": "/odom"})
    assert (parameters.robot.origin, parameters.robot.radius) == ((1, 2, 0.5), 5)
    assert (parameters.eigen.swarm, parameters.eigen.rate) == ("007", 20)


def test_several_robots_take_their_origins_from_their_own_sections(tmp_path):
    file = tmp_path / "swarm.yaml"
    file.write_text(
        "/**: {ros__parameters: {radius: 4, byte_budget: 3000}}\n"
        "/r2/**: {ros__parameters: {origin: [2, 0, 1]}}\n"
    )
    found = passengers({"namespace": "['r1', 'r2']", "params_file": str(file), "radius": "6"})
    assert [each.parameters.robot.origin for each in found] == [(0, 0, 0), (2, 0, 1)]
    assert [each.parameters.robot.radius for each in found] == [6, 6]
    assert [each.parameters.eigen.byte_budget for each in found] == [3000, 3000]


@pytest.mark.parametrize(
    ("text", "outer", "topics"),
    [
        ("/mocap/{name}/pose", "", ["/mocap/r1/pose", "/mocap/r2/pose"]),
        ("/mocap/{name}/pose", "/lab", ["/mocap/r1/pose", "/mocap/r2/pose"]),
        ("local/pose", "/lab", ["/lab/r1/local/pose", "/lab/r2/local/pose"]),
        ("/red, /blue", "", ["/red", "/blue"]),
    ],
)
def test_a_pose_topic_is_each_robots_own_and_chooses_the_source(text, outer, topics):
    found = passengers({"namespace": "r1,r2", "pose_topic": text}, outer)
    assert [each.namespace for each in found] == [f"{outer}/r1", f"{outer}/r2"]
    assert [each.topics["pose"] for each in found] == topics
    assert {each.parameters.robot.position_source for each in found} == {"pose"}


def test_an_including_launch_file_may_name_the_robot():
    (only,) = passengers({"odom_topic": "/sim/{name}/odom"}, "/r7")
    assert (only.namespace, only.topics) == ("/r7", {"odom": "/sim/r7/odom"})


@pytest.mark.parametrize(("robots", "count"), [(2, 1), (11, 2), (30, 3), (203, 8)])
def test_however_many_robots_there_are_a_few_processes_host_each_once(robots, count, tmp_path):
    names = [f"/r{index}" for index in range(robots)]
    found = shared_processes(passengers({"namespace": ",".join(names)}), {}, tmp_path)
    shares = [json.loads(Path(each.parameters["manifest"]).read_text()) for each, _ in found]
    assert [entry["namespace"] for share in shares for entry in share] == names
    assert len({each.name for each, _ in found}) == len(found) == count


def test_robots_on_different_clocks_do_not_share_a_process(tmp_path):
    file = tmp_path / "swarm.yaml"
    file.write_text("/r2/**: {ros__parameters: {use_sim_time: true}}\n/**: {ros__parameters: {}}")
    robots = passengers({"namespace": "r1,r2,r3", "params_file": str(file)})
    found = [(each.name, sim_time) for each, sim_time in shared_processes(robots, {}, tmp_path)]
    assert found == [("passengers_r1", False), ("passengers_r2", True)]


def test_a_file_made_for_driving_does_not_drive(tmp_path):
    file = tmp_path / "driver.yaml"
    file.write_text(
        "/**: {ros__parameters: {drive: true, require_enable: false, controller: 'absent:Class',"
        " control: {gain: 2}, map: absent.yaml, position_error: 0.1}}"
    )
    for path in (BURGER, file):
        (only,) = passengers({"namespace": "r1", "params_file": str(path), "drive": "true"})
        robot = only.parameters.robot
        assert (robot.drive, robot.controller, robot.map) == (False, None, "")
    assert robot.position_error == 0.1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"namespace": ""}, "name the robot"),
        ({"namespace": "r1,/r1"}, "/r1 is given twice"),
        ({"namespace": "r1,r-2"}, "namespace must be a ROS name"),
        ({"origin": "1,2,0"}, "origin is for one robot"),
        ({"odom_topic": "/odom"}, "several robots would read /odom"),
        ({"pose_topic": "/a,/b,/c"}, "one for each of the 2 in namespace, not 3"),
        ({"pose_topic": "/mocap/{robot}"}, "pose_topic must be a ROS name"),
        ({"pose_topic": "pose", "position_source": "tf"}, "pose_topic has no effect"),
        ({"pose_topic": "pose", "odom_topic": "odom"}, "pose_topic has no effect"),
        ({"namespace": "r1", "pose_topic": "pose", "origin": "1,2,0"}, "origin has no effect"),
        ({"radius": "-1"}, "radius must be"),
        ({"params_file": "absent.yaml"}, "absent.yaml"),
    ],
)
def test_a_wrong_argument_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        passengers({"namespace": "r1,r2", **given})
