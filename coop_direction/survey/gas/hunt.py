"""Makes a swarm's next plan from the rises of its gas sensors.

It goes to where the source is likeliest, for the way there. With a wind that is up the plume. Clean
air moves those chances on, so a lost plume needs no rule of its own. Once the source is near, the
swarm turns about it until the samples show it. Lengths are in link radii.
"""

import cmath
import functools
import math

import numpy as np
from scipy.spatial import cKDTree

from coop_direction.sensing.sweep import Places
from coop_direction.survey.gas import plume as plumes
from coop_direction.survey.gas.plume import Plume
from coop_direction.survey.gas.proof import is_shown
from coop_direction.survey.gas.wind import Wind
from coop_direction.survey.ground import Ground
from coop_direction.survey.plan import (
    NEVER,
    REACHED,
    SWATH,
    Odds,
    Outlook,
    Plan,
    Remit,
    Sensors,
    Terms,
    Tour,
    as_pairs,
    as_places,
)
from coop_direction.survey.samples import Finding, Floats, Samples

_LAPSE = 60.0  # moments without gas, after which a lead is given up and a finding is checked
_SURE, _STILL_SURE = 0.33, 0.6  # the radius that makes a claim, and that keeps one
_CLOSE_IN, _LEAVE = 0.35, 0.7  # shares of the chances on fresh ground
_SURGE = 12.0  # moments after a wisp for which the swarm goes straight up a known wind
_DWELL = 60.0  # moments
_NEAR = 0.45  # A goal that is no further off is gone round.
_ORBIT = 0.25
_BASIN = 0.5  # the ground that a swarm learns of at a goal
_BEYOND = 0.05  # the odds of a source where no robot can go, against one where they can
_SHADOW = math.radians(50)  # to either side of a plume's axis


def hunt(
    last: Plan | None,
    samples: Samples,
    sensors: Sensors,
    terms: Terms,
    remit: Remit,
    tour: Tour | None,
) -> tuple[Plan, Odds | None]:
    """The plan, and the odds that a tour should go by."""
    now, here, scale = sensors.time, sensors.middle, terms.scale
    wind, withdrawn = Wind(sensors.wind, now, terms.moment), last.withdrawn if last else NEVER
    top = last.top if last else Finding(here.real, here.imag, scale)
    plan = Plan(Outlook.FLAT, now, here, here, now, top, withdrawn, tour=tour, gas=True)
    across = functools.partial(wind.transects, scale) if wind.mean else None
    samples = samples.where(samples.time > withdrawn)
    shadows = [_Shadow(finding, samples, wind, scale) for finding in remit.kept]
    for shadow in shadows:
        samples = samples.where(~shadow.holds(as_places(samples.place)))
    risen = samples.time[samples.value[:, 0] > 0]
    quiet = (now - risen.max(initial=NEVER)) / terms.moment
    if last and last.finding and quiet > 2 * _LAPSE:
        return plan._replace(withdrawn=now), across
    if not len(risen):
        return plan, across
    ground = terms.scope.grounds(tour.origin, remit.seen)[1] if terms.scope and tour else None
    focus = last.center if last and last.outlook >= Outlook.UNSURE else plumes.strongest(samples)
    plume = plumes.fit(samples, wind, focus, scale, functools.partial(_prior, ground, scale))
    if any(shadow.holds(np.array([plume.center])).item() for shadow in shadows):
        return plan, across
    finding = plume.finding._replace(radius=math.hypot(plume.finding.radius, sensors.error))
    outlook = _outlook(last, plume, samples, scale)
    if last and last.outlook is Outlook.FOUND and outlook is not Outlook.FOUND:
        return last._replace(outlook=Outlook.DOUBTED, time=now, middle=here, tour=tour), None
    plan = plan._replace(top=finding, tour=tour and _dwelt(last, tour, now, terms))
    if outlook is Outlook.FOUND and quiet < _LAPSE:
        return plan._replace(outlook=outlook, goal=plan.center), None
    if outlook >= Outlook.SURE:
        return _round(plan.center, plan._replace(outlook=outlook), last, terms), None
    if quiet > _LAPSE:
        return plan, plume.density
    chances = plume.chances * (_prior(ground, scale, plume.places) == 1)
    fresh = cKDTree(samples.place).query(as_pairs(plume.places))[0] > SWATH * scale
    if chances @ fresh > _patience(last, plan.tour, terms) * chances.sum():
        if tour and not tour.done and not (wind.mean and quiet < _SURGE):
            return plan, plume.density
        chances = chances * fresh
    aim = _within(ground, _likeliest(plume.places, chances, last, here, scale), scale)
    if abs(aim - here) > _NEAR * scale:
        return plan._replace(outlook=Outlook.UPHILL, goal=aim), None
    return _round(aim, plan._replace(outlook=outlook), last, terms), None


def _dwelt(last: Plan | None, tour: Tour, now: float, terms: Terms) -> Tour:
    """The time spent turning about a place, which is forgotten again on the way."""
    elapsed = now - last.time if last else 0.0
    if last and last.outlook is Outlook.UNSURE:
        return tour._replace(dwelt=tour.dwelt + elapsed)
    return tour._replace(dwelt=tour.dwelt * math.exp(-elapsed / (_DWELL * terms.moment)))


def _patience(last: Plan | None, tour: Tour | None, terms: Terms) -> float:
    """The share of the chances on fresh ground above which the swarm goes there.

    A stretch of plume can look like a source, and only ground further off can show that it is none.
    """
    share = _LEAVE if last and last.outlook > Outlook.FLAT else _CLOSE_IN
    return share * math.exp(-(tour.dwelt if tour else 0.0) / (_DWELL * terms.moment))


class _Shadow:
    """The ground on which gas is put down to a source that the swarm has been told to leave."""

    def __init__(self, source: Finding, samples: Samples, wind: Wind, scale: float) -> None:
        self._source, self._scale = complex(*source[:2]), scale
        ways = as_places(samples.place) - self._source
        near = (np.abs(ways) < 2 * scale) * np.sqrt(samples.value[:, 0])
        self._downwind = wind.mean or complex(near @ ways)

    def holds(self, places: Places) -> np.ndarray:
        ways = places - self._source
        lee = np.abs(np.angle(ways * self._downwind.conjugate())) < _SHADOW
        return (np.abs(ways) < self._scale) | (lee & bool(self._downwind))


def _prior(ground: Ground | None, scale: float, places: Places) -> Floats:
    if ground is None or not ground.free.any():
        return np.ones(len(places))
    beyond = np.abs(ground.places[ground.footing(places)] - places) / scale
    return np.where(beyond < _BASIN, 1.0, _BEYOND)


def _within(ground: Ground | None, place: complex, scale: float) -> complex:
    """The nearest place to which robots can go."""
    if ground is None or not ground.free.any():
        return place
    nearest = complex(ground.places[ground.footing(np.array([place]))].item())
    return nearest if abs(nearest - place) > max(ground.pitch, REACHED * scale) else place


def _outlook(last: Plan | None, plume: Plume, samples: Samples, scale: float) -> Outlook:
    before = Outlook.FLAT
    if last and abs(last.center - plume.center) < _SURE * scale / 2:
        before = last.outlook
    limit = _STILL_SURE if before >= Outlook.FOUND else _SURE
    if not plume.is_proven or plume.finding.radius > limit * scale:
        return Outlook.UNSURE
    if before >= Outlook.FOUND:
        return Outlook.FOUND
    if not is_shown(plume, samples, scale):
        return Outlook.UNSURE
    return Outlook.FOUND if before is Outlook.SURE else Outlook.SURE


def _likeliest(
    spots: Places, chances: Floats, last: Plan | None, here: complex, scale: float
) -> complex:
    """The middle of the ground with the best chances for the way there."""
    places = spots / scale
    near = np.exp(-(np.abs(places[:, None] - places) ** 2) / (2 * _BASIN**2))
    worth = near @ chances / (1 + np.abs(places - here / scale))
    if last and last.outlook is Outlook.UPHILL:  # Turning back costs time, and teaches nothing.
        worth *= 1.5 + np.cos(np.angle(places - here / scale) - cmath.phase(last.goal - here)) / 2
    weights = near[worth.argmax()] * chances + 1e-300
    return complex(weights @ spots / weights.sum())


def _round(aim: complex, plan: Plan, last: Plan | None, terms: Terms) -> Plan:
    """The next place round `aim`. A wisp is narrow, and only sensors that move will cross it."""
    here, orbit = plan.middle, _ORBIT * terms.scale
    if last and last.outlook >= Outlook.UNSURE and plan.time < last.deadline:
        apt = abs(last.goal - aim) < 2 * orbit
        if apt and abs(last.goal - here) > REACHED * terms.scale:
            return plan._replace(goal=last.goal, deadline=last.deadline)
    goal = aim + cmath.rect(orbit, cmath.phase(here - aim) + 0.3 * math.tau)
    allowed = abs(goal - here) / terms.speed + 2 * terms.moment
    return plan._replace(goal=goal, deadline=plan.time + allowed)
