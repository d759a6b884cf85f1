"""A swarm's plan: what it makes of its samples, and where it goes next. Places are x + iy."""

import enum
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coop_direction.survey.samples import Finding, Floats

REACHED = 0.12
"""The share of the link radius within which a swarm is at its goal."""

SWATH = 0.5
"""The share of the link radius round a sample that counts as covered."""

NEVER = -1e9
"""A time before all samples, which still fits the wire."""

NOBODY = -1


class Outlook(enum.IntEnum):
    FLAT = 0  # The map shows no relief.
    UPHILL = 1  # It rises beyond the ground near the swarm.
    UNSURE = 2  # The top is near, or the map is too rough for a slope to lead there.
    SURE = 3  # One fit has placed the top. It takes fresh samples to confirm that.
    FOUND = 4
    DOUBTED = 5  # One fit has failed to bear out the finding. A second withdraws it.


class Plan(NamedTuple):
    """The sensors' middle stood at `middle` at the local `time`, and should go to `goal`.

    `top` is the likeliest place of the source. Any other goal is given up at the local time
    `deadline`, and a finding may be checked from then on. The last was `withdrawn` at that time.
    The map leaves out a sensor that is `outvoted`.
    """

    outlook: Outlook
    time: float
    middle: complex
    goal: complex
    deadline: float
    top: Finding
    withdrawn: float = NEVER
    outvoted: int = NOBODY

    def shifted(self, seconds: float) -> "Plan":
        """The same plan on a clock that is this far ahead."""
        withdrawn = self.withdrawn + seconds if self.withdrawn > NEVER else NEVER
        times = self.time + seconds, self.deadline + seconds
        return self._replace(time=times[0], deadline=times[1], withdrawn=withdrawn)

    @property
    def center(self) -> complex:
        return complex(self.top.x, self.top.y)

    @property
    def finding(self) -> Finding | None:
        return self.top if self.outlook >= Outlook.FOUND else None

    @property
    def rests(self) -> bool:
        """Whether the swarm is to stay at its finding."""
        return self.outlook >= Outlook.FOUND and self.goal == self.center


class Terms(NamedTuple):
    """`scale` is the link radius, m, and `moment` the time that a sample covers, s.

    A swarm makes good at least `speed`, m/s. `is_open` says which of some places the robots could
    reach from another without going round a wall, as far as they know. Robots `on_a_line` sense
    and move along x alone.
    """

    scale: float
    moment: float
    speed: float
    is_open: Callable[[Floats, Floats], NDArray[np.bool_]]
    on_a_line: bool = False


class Sensors(NamedTuple):
    """Where each living sensor stood at one `time`, and how far off that may be, m."""

    time: float
    places: Floats
    error: float = 0.0
    named: Sequence[int] = ()  # as faulty

    @property
    def middle(self) -> complex:
        return complex(*self.places.mean(axis=0))

    @property
    def spread(self) -> float:
        """Their root mean square distance from the middle, m."""
        return float(np.sqrt(self.places.var(axis=0).sum()))
