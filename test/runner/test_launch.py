"""The launch files under real `ros2 launch`, which needs a ROS install and this package built."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from fake_base import Base
from std_msgs.msg import Bool

pytestmark = pytest.mark.slow


@pytest.fixture
def launch(ros):
    if not shutil.which("ros2"):
        pytest.skip("needs program: ros2")
    return lambda file, *words: ros.run(["ros2", "launch", "coop_direction", file, *words])


def children(launcher):
    """Process ids by command line."""
    ids = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
    return {Path(f"/proc/{id_}/cmdline").read_text(): int(id_) for id_ in ids}


def child(launcher, executable):
    return next(pid for command, pid in children(launcher).items() if f"/{executable}\0" in command)


def gone(pids):
    states = [Path(f"/proc/{pid}/stat") for pid in pids]
    return not any(state.exists() and ") Z " not in state.read_text() for state in states)


def driving(ros, launch):
    base = Base(ros, "/tb3", stamped=True, topic="cmd_vel_swarm")
    ros.repeat("/swarm/enable", Bool(data=True))
    words = ["namespace:=tb3", "profile:=turtlebot3_burger", "distro:=jazzy"]
    launcher = launch("robot.launch.py", *words, "cmd_vel_topic:=cmd_vel_swarm", "origin:=1,2,0")
    ros.wait(lambda: base.moving() and ros.node.count_publishers("/tb3/cmd_vel_swarm") == 2)
    ros.wait(lambda: ros.status("/tb3", "eigen") and ros.status("/tb3").get("position"))
    assert ros.status("/tb3")["position"].startswith("1.0000 2.0000")
    return base, launcher


def test_with_no_profile_a_robot_sends_no_command(ros, launch):
    base = Base(ros)
    launch("robot.launch.py", "namespace:=r1", "swarm:=007", "scalar_topic:=light")
    ros.wait(lambda: ros.status("/r1").get("informed") == "true" and ros.status("/r1", "gradient"))
    assert ros.status("/r1")["swarm"] == "007"
    assert not base.messages
    assert not ros.node.count_publishers("/r1/cmd_vel")


@pytest.mark.parametrize("end", ["ctrl-c", "launcher", "robot_node", "watchdog_node"])
def test_however_the_launch_ends_the_base_stops_and_no_process_is_left(ros, launch, end):
    base, launcher = driving(ros, launch)
    pids = children(launcher).values()
    if end == "ctrl-c":
        os.killpg(launcher.pid, signal.SIGINT)
    else:
        os.kill(launcher.pid if end == "launcher" else child(launcher, end), signal.SIGKILL)
    ros.wait(lambda: launcher.poll() is not None and gone(pids) and base.stopped())
    assert "Traceback" not in ros.output(launcher)


def test_a_hung_robot_is_stopped_and_a_dead_eigen_node_is_replaced(ros, launch):
    base, launcher = driving(ros, launch)
    os.kill(child(launcher, "eigen_node"), signal.SIGKILL)
    ros.wait(lambda: ros.output(launcher).count("process started") == 4)
    ros.wait(base.moving)
    os.kill(child(launcher, "robot_node"), signal.SIGSTOP)
    ros.wait(lambda: base.stopped() and "fell silent" in ros.output(launcher))


@pytest.mark.parametrize(
    ("file", "word", "cause"),
    [
        ("robot.launch.py", "max_sped:=0.1", "did you mean max_speed"),
        ("robot.launch.py", "radius:=-1", "radius must be"),
        ("turtlesim.launch.py", "robots:=100", "outside the arena"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_starts(ros, launch, file, word, cause):
    launcher = launch(file, word)
    ros.wait(lambda: launcher.poll() is not None)
    assert launcher.returncode != 0
    assert cause in ros.output(launcher)
    assert "process started" not in ros.output(launcher)


def test_the_swarm_launch_runs_its_scenario_and_ends(ros, launch, tmp_path):
    launcher = launch("swarm.launch.py", "scenario:=gazebo", "robots:=3", "duration:=2", "out:=run")
    ros.wait(lambda: launcher.poll() is not None, 120)
    assert "3 robots, 20 ticks" in ros.output(launcher)
    assert "Traceback" not in ros.output(launcher)
    assert (tmp_path / "run" / "figure.png").exists()
