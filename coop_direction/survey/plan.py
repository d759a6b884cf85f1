"""What a swarm should make of its samples: its finding, and where to measure next.

`revise` is a pure function, and a plan holds all that the next one needs. So any robot can make
it, and the swarm goes by the newest that it hears.
"""

import cmath
import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from coop_direction.survey.cells import pool
from coop_direction.survey.kriging import Map
from coop_direction.survey.samples import Finding, Floats, Samples
from coop_direction.survey.summit import Summit, rings, summit

# Lengths are in scales.
_NEAR, _WIDE = 0.8, 3.0  # how far round the sensors the top is sought: usually, and on a rough map
_SURE, _STILL_SURE = 0.4, 0.8  # the radius that makes a claim, and that keeps one
_LOCAL = 0.65  # A smooth map has one top, so that only needs to stand above the ground this near.
_ORBIT = 0.4
REACHED = 0.12
_CHECKS = (
    120  # moments between looks at a finding that cannot be checked from where the sensors rest
)
_ROUGH = 0.04
_NEXT_BEARING = cmath.rect(1, math.tau * 0.3)  # Ten legs pass before a place comes again.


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
    `deadline`, and a finding may be checked from then on. Places are x + iy.
    """

    outlook: Outlook
    time: float
    middle: complex
    goal: complex
    deadline: float
    top: Finding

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
    reach from another without going round a wall, as far as they know.
    """

    scale: float
    moment: float
    speed: float
    is_open: Callable[[Floats, Floats], NDArray[np.bool_]]


class Sensors(NamedTuple):
    """Where each living sensor stood at one `time`, and how far off that may be, m."""

    time: float
    places: Floats
    error: float


def revise(last: Plan | None, samples: Samples, sensors: Sensors, terms: Terms) -> Plan:
    scale = terms.scale
    middle = sensors.places.mean(axis=0)
    here = complex(*middle)
    spread = math.sqrt(((sensors.places - middle) ** 2).sum(axis=1).mean())
    # On the very top a gradient is zero whether or not the source is still there.
    is_blind = samples.value.shape[1] == 2 and spread < REACHED * scale
    reach = _NEAR * scale + spread / 2
    focus = np.array(last.top[:2]) if last and abs(last.center - here) < reach / 2 else middle
    chart = Map(pool(samples, focus, scale, terms.moment), scale, terms.moment)
    rough = chart.roughness > _ROUGH
    if rough:
        reach = _WIDE * scale
    places = rings(focus, scale / 20, 1.5 * reach)
    places = np.vstack([places[np.hypot(*(places - middle).T) < 0.9 * reach], _rim(middle, reach)])
    top = summit(chart, places, samples.place, scale, math.inf if rough else _LOCAL * scale)
    center = complex(*top.center)
    outlook = _outlook(last, top, scale, abs(center - here) > 0.7 * reach and not rough)
    if last and last.outlook is Outlook.FOUND and outlook is not Outlook.FOUND:
        return last._replace(outlook=Outlook.DOUBTED, time=sensors.time, middle=here)
    checks = outlook is Outlook.FOUND and last is not None and last.finding is not None
    measures = outlook in (Outlook.FLAT, Outlook.UNSURE)
    if last and (measures or checks) and _is_pending(last, sensors, scale):
        goal, deadline = last.goal, last.deadline
    elif measures or (last and last.rests and sensors.time > last.deadline and is_blind):
        goal = _next_goal(top, last, middle, samples, terms)
        deadline = sensors.time + abs(goal - here) / terms.speed + 2 * terms.moment
    elif last and last.rests:
        goal, deadline = center, last.deadline
    else:
        goal, deadline = center, sensors.time + _CHECKS * terms.moment
    radius = math.hypot(top.finding.radius, sensors.error)
    return Plan(outlook, sensors.time, here, goal, deadline, top.finding._replace(radius=radius))


def _rim(middle: Floats, reach: float) -> Floats:
    bearings = np.linspace(0, math.tau, 18, endpoint=False)
    return middle + reach * np.column_stack([np.cos(bearings), np.sin(bearings)])


def _outlook(last: Plan | None, top: Summit, scale: float, at_the_rim: bool) -> Outlook:
    if not top.relief:
        return Outlook.FLAT
    moved = abs(last.center - complex(*top.center)) if last else math.inf
    confirms = last is not None and last.outlook >= Outlook.SURE and moved < _SURE * scale / 2
    claimed = confirms and last is not None and last.outlook >= Outlook.FOUND
    if top.proven and top.finding.radius < (_STILL_SURE if claimed else _SURE) * scale:
        return Outlook.FOUND if confirms else Outlook.SURE
    return Outlook.UPHILL if at_the_rim else Outlook.UNSURE


def _is_pending(last: Plan, sensors: Sensors, scale: float) -> bool:
    left = abs(last.goal - complex(*sensors.places.mean(axis=0)))
    return last.goal != last.center and sensors.time < last.deadline and left > REACHED * scale


def _next_goal(
    top: Summit, last: Plan | None, middle: Floats, samples: Samples, terms: Terms
) -> complex:
    """The most promising fresh ground for the way there, or else the next place round the top.

    Samples from either side of a top place it better than those from the top itself.
    """
    scale, places = terms.scale, top.places
    unvisited = np.minimum(cdist(places, samples.place).min(axis=1) / (_ORBIT * scale), 1) ** 2
    way = np.hypot(*(places - middle).T)
    worth = top.promise * (unvisited + 0.01) / (way + 2 * scale) * terms.is_open(middle, places)
    if last and last.goal != last.center:  # A goal that was not reached in time is out of reach.
        worth *= np.abs(places @ (1, 1j) - last.goal) > _ORBIT * scale
    worth *= np.hypot(*(places - top.center).T) < top.finding.radius
    best, center = int(worth.argmax()), complex(*top.center)
    if worth[best] > 0 and unvisited[best] > 1 / 4:
        return complex(*places[best])
    bearing = cmath.phase((last.goal if last else complex(*middle)) - center)
    return center + cmath.rect(_ORBIT * scale, bearing) * _NEXT_BEARING
