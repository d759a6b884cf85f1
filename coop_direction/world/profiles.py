"""The bodies of known robots, for a scenario. The files are those that real robots start with."""

import functools
from pathlib import Path
from typing import Any

from coop_direction.errors import InputError
from coop_direction.motion.parameters import MotionParameters
from coop_direction.settings import rows
from coop_direction.world.yaml_file import read_yaml

PROFILES = ("turtlebot3_burger", "turtlebot3_waffle", "turtlebot4", "holonomic")

TURRETS = dict.fromkeys(PROFILES[:3], 0.035)
"""The radius of all that one robot's lidar sees of another, m: that one's own lidar, on top."""


@functools.cache
def body_of(profile: str) -> dict[str, Any]:
    """A profile's base, limits, margins and lidar, without what wires it to a driver."""
    body = {row.name for row in rows(MotionParameters)} - {"drive"} | {"odometry_error"}
    for folder in Path(__file__).parents:  # The source's root, or the prefix of an installation.
        for config in (folder / "config", folder / "share/coop_direction/config"):
            if (path := config / "profiles" / f"{profile}.yaml").is_file():
                values = read_yaml(path)["/**"]["ros__parameters"]
                mount = {"scan_mount": values.get("stock_scan_mount", ())}
                return {key: value for key, value in values.items() if key in body} | mount
    raise InputError(f"profile: {profile}.yaml is not installed; install the package again")
