"""Fits a scenario to an outside simulator, whose robots are differential and drive on a plane."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from coop_direction.errors import InputError
from coop_direction.robot.parameters import RobotParameters
from coop_direction.settings import known_keys, rows
from coop_direction.world.gazebo.scene import ROBOT_DIAMETER
from coop_direction.world.graphs import links_within
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario

TURTLESIM_SIDE = 11.088
"""turtlesim's window, from 0 on both axes."""

_BASE = {
    "base": "differential",
    "cmd_vel_stamped": False,
    "position_source": "odom",
    "origin": (0.0, 0.0, 0.0),
}


def gazebo_roster(scenario: Scenario) -> Roster:
    roster = _fit(scenario, "Gazebo", {"scan_mount": (0.0, 0.0, 0.0)})
    parameters = roster.parameters(0)
    if parameters.safety_filter and parameters.safety_distance < ROBOT_DIAMETER:
        raise InputError(
            f"robot: safety_distance must be at least {ROBOT_DIAMETER} m, the Gazebo robots' width"
        )
    overlaps = links_within(roster.start * (1, 1, 0), ROBOT_DIAMETER)
    if len(overlaps):
        one, other = overlaps[0]
        raise InputError(
            f"robots {roster.ids[one]} and {roster.ids[other]} would start inside each other; "
            f"Gazebo's are {ROBOT_DIAMETER} m wide"
        )
    return roster


def turtlesim_roster(scenario: Scenario) -> Roster:
    """The window's edge becomes the arena, unless the scenario has a smaller one."""
    for key in ("map", "lidars"):
        if getattr(scenario, key):
            raise InputError(f"{key} is for the built-in world and Gazebo, not for turtlesim")
    roster = _fit(scenario, "turtlesim", {"arena": (0.0, 0.0, TURTLESIM_SIDE, TURTLESIM_SIDE)})
    arena = roster.parameters(0).arena
    if not arena or min(arena) < 0 or max(arena) > TURTLESIM_SIDE + 0.001:
        raise InputError(f"robot: arena must lie in turtlesim's window, 0 to {TURTLESIM_SIDE}")
    return roster


def _fit(scenario: Scenario, simulator: str, defaults: Mapping[str, Any]) -> Roster:
    for key in ("tracks", "graph", "edges", "deaths", "odometry_drift", *scenario.awkward_motion):
        if getattr(scenario, key):
            raise InputError(f"{key} is for the built-in world, not for {simulator}")
    if scenario.dimensions != 2:
        raise InputError(f"target must have two numbers in {simulator}")
    given = known_keys(scenario.robot, [row.name for row in rows(RobotParameters)])
    roster = Roster(dataclasses.replace(scenario, robot={**defaults, **_BASE, **given}))
    roster.check_for_nodes()
    parameters = roster.parameters(0)
    for key, value in _BASE.items():
        if getattr(parameters, key) != value:
            raise InputError(f"robot: {key} must be {str(value).lower()} in {simulator}")
    if arena := parameters.arena:
        plane = roster.start[:, :2]
        outside = ((plane <= arena[:2]) | (plane >= arena[2:])).any(axis=1)
        if outside.any():
            index = outside.argmax()
            x, y = plane[index]
            raise InputError(
                f"robot {roster.ids[index]} would start at {x:.3g}, {y:.3g}, outside the arena "
                f"{arena}; change robots, center, spacing or the layout"
            )
    return roster
