"""A swarm in Gazebo, on simulated time. It ends, and leaves a record, when the scenario does."""

import functools
from pathlib import Path

from launch import LaunchContext, LaunchDescription

from coop_direction.runner.launching import describe, is_on, scenario_arguments, simulation_actions
from coop_direction.runner.simulation import GazeboSimulation
from coop_direction.world.simulators import gazebo_roster

ARGUMENTS = {
    **scenario_arguments("gazebo"),
    "gui": (True, "Open Gazebo's window. Closing it leaves the run going."),
    "gazebo": ("", "A conda environment with Gazebo, to use in place of ros_gz."),
}


def actions(context: LaunchContext) -> list:
    prefix = context.launch_configurations["gazebo"]
    simulate = functools.partial(
        GazeboSimulation, prefix=Path(prefix) if prefix else None, gui=is_on(context, "gui")
    )
    return simulation_actions(context, gazebo_roster, simulate)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, ARGUMENTS, actions)
