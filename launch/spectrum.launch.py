"""The spectrum alone, for one or several robots that a controller of your own drives.

Each gets a robot node, which only finds its neighbours, and an eigen node. Nothing here drives.
"""

from launch import LaunchContext, LaunchDescription

from coop_direction.runner.launching import NAMESPACED_TF, RESPAWNED, describe, robot_nodes
from coop_direction.runner.passengers import ARGUMENTS, passengers


def actions(context: LaunchContext) -> list:
    given, nodes = context.launch_configurations, []
    for namespace, parameters, topics in passengers(given, given.get("ros_namespace", "")):
        node = robot_nodes(context, namespace, topics, parameters.use_sim_time)
        nodes.append(node("robot", parameters.robot, **RESPAWNED))
        nodes.append(node("eigen", parameters.eigen, **RESPAWNED))
    return nodes


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, {**ARGUMENTS, **NAMESPACED_TF}, actions)
