"""What the launch files share. Only they import this module, and with it launch_ros."""

import atexit
import dataclasses
import difflib
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from coop_direction.errors import InputError
from coop_direction.runner.isolation import child_environment, loopback_environment
from coop_direction.runner.processes import PACKAGE, NodeProcess, Program
from coop_direction.runner.simulation import Simulation
from coop_direction.runner.tether import tether
from coop_direction.settings import Settings
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario
from coop_direction.world.scenario_file import assigned, load_scenario

Arguments = Mapping[str, tuple[str | bool, str]]
"""Each launch argument's default and description. A bool default makes it a switch."""

NAMESPACED_TF: Arguments = {
    "namespaced_tf": (False, "Take TF from the robot's namespace alone, and none from `/tf`.")
}
RESPAWNED: Mapping[str, Any] = {"on_exit": None, "respawn": True, "respawn_delay": 2.0}
"""Options of a node that is started again when it dies, while the launch goes on."""


def describe(
    file: str, arguments: Arguments, actions: Callable[[LaunchContext], list[Any]]
) -> LaunchDescription:
    """The launch description of `file`, whose `actions` are made once the arguments are known."""

    def checked(context: LaunchContext) -> list[Any]:
        if _is_top(Path(file)):
            _refuse_unknown(context.argv, arguments)
        return actions(context)

    declared = [
        DeclareLaunchArgument(
            name,
            default_value=str(default).lower() if isinstance(default, bool) else default,
            description=text,
            choices=["true", "false", "True", "False"] if isinstance(default, bool) else None,
        )
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=checked)])


def is_on(context: LaunchContext, switch: str) -> bool:
    return bool(context.launch_configurations[switch].lower() == "true")


def config_folder() -> Path:
    return Path(get_package_share_directory(PACKAGE), "config")


def node_action(
    executable: str, parameters: Settings | Mapping[str, Any], sim_time: bool = False, **more: Any
) -> Node:
    """A node, by default one of ours, which ends with the launcher and the launch with it."""
    values = dataclasses.asdict(parameters) if isinstance(parameters, Settings) else parameters
    values = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in values.items()}
    # Without a stated type, launch_ros would read a name such as `007` as a number.
    typed = {
        key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for key, value in values.items()
        if value not in (None, "", ())
    }
    more = {
        "package": PACKAGE,
        "on_exit": Shutdown(),
        "additional_env": child_environment(),
        **more,
    }
    return Node(
        executable=executable,
        parameters=[{**typed, "use_sim_time": sim_time}],
        output="screen",
        **more,
    )


def tf_remappings(context: LaunchContext) -> dict[str, str]:
    """For a launch that has `NAMESPACED_TF`."""
    return {"/tf": "tf", "/tf_static": "tf_static"} if is_on(context, "namespaced_tf") else {}


def launch_folder() -> Path:
    """A new folder for files that last as long as the launch."""
    folder = tempfile.mkdtemp(prefix=f"{PACKAGE}_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def robot_nodes(
    context: LaunchContext, namespace: str, topics: Mapping[str, str], sim_time: bool
) -> Callable[..., Node]:
    """Makes one robot's nodes, each from its role, its parameters and options of `node_action`.

    `topics` gives the actual name of each input or output. The launch has `NAMESPACED_TF`.
    """
    remappings = [(topic, actual) for topic, actual in topics.items() if actual]
    remappings += tf_remappings(context).items()

    def node(role: str, parameters: Settings | Mapping[str, Any], **more: Any) -> Node:
        return node_action(
            f"{role}_node",
            parameters,
            sim_time,
            namespace=namespace,
            remappings=remappings,
            ros_arguments=["--enclave", f"{namespace.rstrip('/')}/{role}"],
            **more,
        )

    return node


def scenario_arguments(scenario: str) -> Arguments:
    return {
        "scenario": (scenario, "A scenario file or built-in name."),
        "robots": ("", "Swarm size, if not the scenario's."),
        "seed": ("", "Seed, if not the scenario's."),
        "duration": ("", "Seconds, if not the scenario's."),
        "set": ("", "More of the scenario, as in 'update=fusion robot.max_speed=0.2'."),
        "out": ("", "Folder for the record and report; a new one in runs/ if empty."),
        "rviz": (False, "Show the swarm in RViz."),
        "loopback": (True, "Keep the traffic on this machine."),
    }


def simulation_actions(
    context: LaunchContext,
    fit: Callable[[Scenario], Roster],
    simulate: Callable[[Roster, Path], Simulation],
) -> list[ExecuteProcess]:
    """A simulated swarm's processes, from the `scenario_arguments`."""
    given = context.launch_configurations
    options = [f"{key}={given[key]}" for key in ("robots", "seed", "duration") if given[key]]
    roster = fit(load_scenario(given["scenario"], assigned([*given["set"].split(), *options])))
    roster.check_for_nodes()
    simulation = simulate(roster, launch_folder())
    world = {**simulation.scenario, "out": given["out"], "poses": simulation.poses}
    world["command"] = simulation.command
    processes = [*simulation.processes(), NodeProcess("world_node", world)]
    if is_on(context, "rviz"):
        robot = roster.parameters(0)
        view = ["-d", str(config_folder() / "swarm.rviz"), "-f", robot.world_frame]
        processes += [
            NodeProcess("marker_node", {"swarm": robot.swarm, "world_frame": robot.world_frame}),
            NodeProcess("rviz2", package="rviz2", arguments=view),
        ]
    environment = child_environment() | simulation.environment
    if is_on(context, "loopback"):
        environment |= loopback_environment()
    return [_action(process, simulation.sim_time, environment) for process in processes]


def _action(
    process: NodeProcess | Program, sim_time: bool, environment: Mapping[str, str]
) -> ExecuteProcess:
    if isinstance(process, Program):
        return ExecuteProcess(
            name=process.name,
            cmd=process.command(),
            additional_env=environment,
            output="screen",
            on_exit=Shutdown() if process.essential else None,
        )
    more = {"package": process.package, "arguments": process.arguments}
    if process.package != PACKAGE:
        more |= {"exec_name": process.executable, "prefix": " ".join(tether())}
    given = {key: value for key, value in more.items() if value}
    return node_action(
        process.executable, process.parameters, sim_time, additional_env=environment, **given
    )


def _is_top(file: Path) -> bool:
    """Whether the user launched this file, and not one that includes it and has arguments too."""
    named = PACKAGE in sys.argv and file.name in sys.argv
    paths = (Path(word) for word in sys.argv[1:] if word.endswith(file.name))
    return named or any(path.resolve() == file.resolve() for path in paths)


def _refuse_unknown(words: Iterable[str], arguments: Arguments) -> None:
    # `ros2 launch` itself would ignore a misspelt speed limit.
    for name in (word.partition(":=")[0] for word in words if ":=" in word):
        if name not in arguments:
            close = difflib.get_close_matches(name, arguments, n=1)
            hint = f"did you mean {close[0]}?" if close else "--show-args lists them"
            raise InputError(f"unknown launch argument {name!r:.80}; {hint}")
