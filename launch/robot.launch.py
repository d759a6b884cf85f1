"""One real robot: its robot node, its eigen node and, if it drives, a watchdog.

It drives only with a profile or `drive:=true`, and then only while `coop-direction enable` runs.
"""

import os
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import Shutdown, TimerAction
from launch_ros.actions import Node

from coop_direction.runner.launching import config_folder, describe, is_on, node_action
from coop_direction.runner.profiles import PROFILES, ROWS, profile_files, resolve

TOPICS = ("cmd_vel", "odom", "pose", "fix", "imu", "scan", "gradient")
ARGUMENTS = {
    "namespace": ("", "The robot's name, which no other robot may have."),
    "profile": ("", f"The base: {', '.join(PROFILES)}."),
    "distro": (os.environ.get("ROS_DISTRO", "jazzy"), "The ROS version of the base's driver."),
    "params_file": ("", "A ROS parameter file, laid over the profile."),
    **{f"{topic}_topic": (topic, f"The topic to use for `{topic}`.") for topic in TOPICS},
    "scalar_topic": ("", "A scalar sensor's topic, from which to work out `gradient`."),
    "namespaced_tf": (False, "Take TF from the robot's namespace alone, and none from `/tf`."),
    **{name: ("", row.rule.doc) for name, row in ROWS.items()},
}
WATCHDOG_LINGER = 2.0  # seconds for which it goes on sending stops once the robot node is gone


def actions(context: LaunchContext) -> list:
    given = context.launch_configurations
    files = profile_files(config_folder() / "profiles", given["profile"], given["distro"].lower())
    files += [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    own = given["namespace"]
    outer = "" if own.startswith("/") else given.get("ros_namespace", "")  # PushRosNamespace
    namespace = "/" + "/".join(word for word in f"{outer}/{own}".split("/") if word)
    resolved = resolve(namespace, files, {name: given[name] for name in ROWS if given[name]})
    topics = {topic: given[f"{topic}_topic"] for topic in (*TOPICS, "scalar")}
    remappings = [(topic, actual) for topic, actual in topics.items() if actual]
    if is_on(context, "namespaced_tf"):
        remappings += [("/tf", "tf"), ("/tf_static", "tf_static")]

    def node(name: str, parameters: object, **more: object) -> Node:
        return node_action(
            f"{name}_node",
            parameters,
            resolved.use_sim_time,
            namespace=namespace,
            remappings=remappings,
            ros_arguments=["--enclave", f"{namespace.rstrip('/')}/{name}"],
            **more,
        )

    def robot_ended(_: object, context: LaunchContext) -> TimerAction | None:
        linger = TimerAction(period=WATCHDOG_LINGER, actions=[Shutdown(reason="no robot node")])
        return None if context.is_shutdown else linger

    robot, dispensable = resolved.robot, {"on_exit": None, "respawn": True, "respawn_delay": 2.0}
    nodes = [
        node("robot", robot, on_exit=robot_ended),
        node("eigen", resolved.eigen, **dispensable),
    ]
    if topics["scalar"]:
        nodes.append(node("gradient", resolved.gradient, **dispensable))
    if robot.drive:  # If the watchdog ends, so does the launch: no robot drives unguarded.
        base = {"cmd_vel_stamped": robot.cmd_vel_stamped, "base_frame": robot.base_frame}
        nodes.append(node("watchdog", base))
    return nodes


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, actions)
