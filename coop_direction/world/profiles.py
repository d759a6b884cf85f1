"""The bodies of known robots, for a scenario. The files are those that real robots start with."""

import functools
from pathlib import Path
from typing import Any

from coop_direction.errors import InputError
from coop_direction.motion.parameters import MotionParameters
from coop_direction.settings import rows
from coop_direction.world.yaml_file import read_yaml

PROFILES = ("turtlebot3_burger", "turtlebot3_waffle", "turtlebot4", "holonomic")


@functools.cache
def body_of(profile: str) -> dict[str, Any]:
    """A profile's base, limits and margins, without what wires it to a driver."""
    motion = {row.name for row in rows(MotionParameters)} - {"drive"}
    for folder in Path(__file__).parents:  # The source's root, or the prefix of an installation.
        for config in (folder / "config", folder / "share/coop_direction/config"):
            if (path := config / "profiles" / f"{profile}.yaml").is_file():
                values = read_yaml(path)["/**"]["ros__parameters"]
                return {key: value for key, value in values.items() if key in motion}
    raise InputError(f"profile: {profile}.yaml is not installed; install the package again")
