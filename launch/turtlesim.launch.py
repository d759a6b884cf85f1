"""A swarm of turtles. It ends, and leaves a record, when the scenario does."""

from launch import LaunchContext, LaunchDescription

from coop_direction.runner.launching import describe, scenario_arguments, simulation_actions
from coop_direction.runner.simulation import TurtlesimSimulation
from coop_direction.world.simulators import turtlesim_roster


def actions(context: LaunchContext) -> list:
    return simulation_actions(context, turtlesim_roster, TurtlesimSimulation)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, scenario_arguments("turtlesim"), actions)
