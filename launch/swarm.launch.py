"""A swarm in the built-in world. It ends, and leaves a record, when the scenario does."""

from launch import LaunchContext, LaunchDescription

from coop_direction.runner.launching import describe, scenario_arguments, simulation_actions
from coop_direction.runner.simulation import Simulation
from coop_direction.world.roster import Roster


def actions(context: LaunchContext) -> list:
    return simulation_actions(context, Roster, Simulation)


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, scenario_arguments("source-seeking"), actions)
