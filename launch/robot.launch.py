"""One real robot: its robot node, its eigen node and, if it drives, a watchdog.

It drives only with a profile or `drive:=true`, and then only while `coop-direction enable` runs.
"""

import os
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import Shutdown, TimerAction

from coop_direction.runner.launching import (
    NAMESPACED_TF,
    RESPAWNED,
    config_folder,
    describe,
    robot_nodes,
)
from coop_direction.runner.profiles import PROFILES, ROWS, full_namespace, profile_files, resolve

TOPICS = ("cmd_vel", "odom", "pose", "fix", "imu", "scan", "gradient")
ARGUMENTS = {
    "namespace": ("", "The robot's name, which no other robot may have."),
    "profile": ("", f"The base: {', '.join(PROFILES)}."),
    "distro": (os.environ.get("ROS_DISTRO", "jazzy"), "The ROS version of the base's driver."),
    "params_file": ("", "A ROS parameter file, laid over the profile."),
    **{f"{topic}_topic": (topic, f"The topic to use for `{topic}`.") for topic in TOPICS},
    "scalar_topic": ("", "A scalar sensor's topic, from which to work out `gradient`."),
    "wind_topic": ("", "An anemometer's topic, of type geometry_msgs/Vector3Stamped."),
    **NAMESPACED_TF,
    **{name: ("", row.rule.doc) for name, row in ROWS.items()},
}
WATCHDOG_LINGER = 2.0  # seconds for which it goes on sending stops once the robot node is gone


def actions(context: LaunchContext) -> list:
    given = context.launch_configurations
    files = profile_files(config_folder() / "profiles", given["profile"], given["distro"].lower())
    files += [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    namespace = full_namespace(given["namespace"], given.get("ros_namespace", ""))
    resolved = resolve(namespace, files, {name: given[name] for name in ROWS if given[name]})
    topics = {topic: given[f"{topic}_topic"] for topic in (*TOPICS, "scalar", "wind")}
    node = robot_nodes(context, namespace, topics, resolved.use_sim_time)

    def robot_ended(_: object, context: LaunchContext) -> TimerAction | None:
        linger = TimerAction(period=WATCHDOG_LINGER, actions=[Shutdown(reason="no robot node")])
        return None if context.is_shutdown else linger

    robot = resolved.robot
    nodes = [
        node("robot", robot, on_exit=robot_ended),
        node("eigen", resolved.eigen, **RESPAWNED),
    ]
    if topics["scalar"] or topics["wind"] or resolved.gradient.gas:
        nodes.append(node("gradient", resolved.gradient, **RESPAWNED))
    if robot.drive:  # If the watchdog ends, so does the launch: no robot drives unguarded.
        base = {"cmd_vel_stamped": robot.cmd_vel_stamped, "base_frame": robot.base_frame}
        nodes.append(node("watchdog", base))
    return nodes


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, actions)
