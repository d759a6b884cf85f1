"""What a robot is told before it starts, from the files that its parameters name.

An agent reads no file. Whoever starts it calls `world.briefing.read_briefing` and hands it this.
"""

from collections.abc import Mapping
from typing import NamedTuple

from coop_direction.motion.floor import FloorPlan
from coop_direction.network.pose import Point


class Briefing(NamedTuple):
    """`places` are the rows of `formation_file`, by namespace. `floor` is the `map`."""

    places: Mapping[str, Point] | None = None
    floor: FloorPlan | None = None


UNBRIEFED = Briefing()
