"""The spectrum alone, for one or several robots that a controller of your own drives.

Each gets a robot node, which only finds its neighbours, and an eigen node. Nothing here drives.
One robot's nodes have a process and an SROS2 enclave each. Several robots share a few processes.
"""

from launch import LaunchContext, LaunchDescription

from coop_direction.runner.launching import (
    NAMESPACED_TF,
    RESPAWNED,
    describe,
    launch_folder,
    node_action,
    robot_nodes,
    tf_remappings,
)
from coop_direction.runner.passengers import ARGUMENTS, passengers, shared_processes


def actions(context: LaunchContext) -> list:
    given = context.launch_configurations
    robots = passengers(given, given.get("ros_namespace", ""))
    if len(robots) > 1:
        return [
            node_action(each.executable, each.parameters, sim_time, name=each.name, **RESPAWNED)
            for each, sim_time in shared_processes(robots, tf_remappings(context), launch_folder())
        ]
    ((namespace, parameters, topics),) = robots
    node = robot_nodes(context, namespace, topics, parameters.use_sim_time)
    return [
        node("robot", parameters.robot, **RESPAWNED),
        node("eigen", parameters.eigen, **RESPAWNED),
    ]


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, {**ARGUMENTS, **NAMESPACED_TF}, actions)
