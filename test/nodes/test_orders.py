"""Orders to real robot nodes: from the command, from RViz's goal tool and from a scenario."""

import math
import sys
from pathlib import Path

import yaml
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import UInt8MultiArray

from coop_direction.runner.processes import node_command

ORDER = [sys.executable, "-m", "coop_direction", "order"]
VIEW = yaml.safe_load((Path(__file__).parents[2] / "config" / "swarm.rviz").read_text())
NAMES = ("/r1", "/r2")


def start_pair(ros):
    """They are out of each other's range, so each must hear for itself."""
    parameters = {"drive": True, "require_enable": True, "arena": [-9.0, -9.0, 9.0, 9.0]}
    robots = []
    for name, x in zip(NAMES, (0, 6), strict=True):
        ros.odometry(name, x)
        robots.append(ros.start("robot", name, **parameters))
    ros.wait(lambda: all(ros.status(name).get("drive") == "not enabled" for name in NAMES))
    return robots


def test_the_command_gives_the_robots_answers(ros):
    start_pair(ros)
    expected = {
        "go -2.5 -1": (0, "2 robot(s) took the order go -2.5 -1: /r1, /r2", "since not enabled"),
        "go 20 0": (1, "refused the order go 20 0: (20, 0) is outside the arena"),
        "retire 7": (0, "took the order retire /r7: /r1, /r2", "Nothing is heard from /r7"),
        "hold r9": (2, "no robot is called 'r9'; the robots are /r1, /r2"),
    }
    commands = {words: ros.run([*ORDER, *words.split(), "--timeout", "40"]) for words in expected}
    ros.wait(lambda: all(command.poll() is not None for command in commands.values()))
    for words, (status, *phrases) in expected.items():
        said = ros.output(commands[words])
        assert commands[words].returncode == status, said
        assert all(phrase in said for phrase in phrases), said
    assert [ros.status(name)["order"] for name in NAMES] == ["go -2.5 -1"] * 2


def test_one_goal_from_rviz_is_enough_and_a_bad_one_is_refused_with_its_cause(ros):
    robots = start_pair(ros)
    manager = VIEW["Visualization Manager"]
    (tool,) = (t["Topic"] for t in manager["Tools"] if t["Class"] == "rviz_default_plugins/SetGoal")
    goals = ros.node.create_publisher(PoseStamped, tool["Value"], tool["Depth"])
    orders = ros.node.create_publisher(UInt8MultiArray, "/swarm/order", 1)
    ros.wait(lambda: goals.get_subscription_count() == orders.get_subscription_count() == 2)
    ros.spin(0.3)  # The robots' end may match a moment later.
    world = manager["Global Options"]["Fixed Frame"]
    for frame, x in ((world, 3.0), ("camera", 1.0), (world, math.nan), (world, 50.0)):
        goal = PoseStamped()
        goal.header.frame_id, goal.header.stamp = frame, ros.node.get_clock().now().to_msg()
        goal.pose.position.x, goal.pose.position.y = x, -4.0
        goals.publish(goal)
    ros.repeat("/swarm/order", UInt8MultiArray(data=b"no order"), period=0.5)
    ros.wait(lambda: all(ros.status(name).get("order") == "go 3 -4" for name in NAMES))
    ros.wait(lambda: all("dropped_undecodable" in ros.status(name) for name in NAMES))
    for cause in ("'camera' is not the swarm's", "(nan, -4) is no place", "outside the arena"):
        ros.wait(lambda cause=cause: cause in ros.output(robots[0]))
    assert [robot.poll() for robot in robots] == [None, None]


def test_the_world_node_gives_a_scenarios_orders_in_turn_to_robots_in_one_process(ros, tmp_path):
    orders = [{"order": "next"}, {"order": "go", "to": [4, -1]}, {"order": "hold", "robot": 1}]
    scenario = tmp_path / "orders.yaml"
    scenario.write_text(yaml.safe_dump({"robots": 3, "duration": 60, "orders": orders}))
    ros.run(node_command("swarm", "", scenario=str(scenario)))
    world = ros.run(node_command("world", "", scenario=str(scenario)))
    sent = ros.collect(UInt8MultiArray, "/swarm/order")
    ros.wait(lambda: all(ros.status(f"/r{n}").get("order") == "go 4 -1" for n in range(3)))
    assert len(ros.status("/r0")["orders_taken"].split()) == 2
    assert "At 0 s the swarm refused the order next: the swarm has no" in ros.output(world)

    def repeats_have_ceased():
        sent.clear()
        ros.spin(0.5)
        return not sent

    assert ros.wait(repeats_have_ceased) < 5
