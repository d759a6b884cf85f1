"""Makes a swarm's next plan from the rises of its gas sensors.

It goes to where the source is likeliest, for the way there. With a wind that is up the plume. Clean
air moves those chances on, so a lost plume needs no rule of its own. Once the source is near, the
swarm turns about it until the samples show it. Lengths are in link radii.
"""

import cmath
import functools
import math

import numpy as np

from coop_direction.sensing.sweep import Places
from coop_direction.survey.gas import plume as plumes
from coop_direction.survey.gas.plume import Plume
from coop_direction.survey.gas.proof import is_shown
from coop_direction.survey.gas.wind import Wind
from coop_direction.survey.ground import Ground
from coop_direction.survey.plan import (
    NEVER,
    REACHED,
    Outlook,
    Plan,
    Remit,
    Sensors,
    Terms,
    Tour,
    as_places,
)
from coop_direction.survey.samples import Finding, Floats, Samples

_LAPSE = 60.0  # moments without gas, after which a lead is given up and a finding is checked
_PROOF = 8.0  # log odds
_SURE, _STILL_SURE = 0.33, 0.6  # the radius that makes a claim, and that keeps one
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
    wind: Wind,
) -> Plan:
    now, here, scale = sensors.time, sensors.middle, terms.scale
    withdrawn = last.withdrawn if last else NEVER
    top = last.top if last else Finding(here.real, here.imag, scale)
    plan = Plan(Outlook.FLAT, now, here, here, now, top, withdrawn, tour=tour, gas=True)
    samples = samples.where(samples.time > withdrawn)
    shadows = [_Shadow(finding, samples, wind, scale) for finding in remit.kept]
    for shadow in shadows:
        samples = samples.where(~shadow.holds(as_places(samples.place)))
    quiet = (now - samples.time[samples.value[:, 0] > 0].max(initial=NEVER)) / terms.moment
    if last and last.finding and quiet > 2 * _LAPSE:
        return plan._replace(withdrawn=now)
    if quiet > _LAPSE and not (last and last.finding):
        return plan
    ground = terms.scope.grounds(tour.origin, remit.seen)[1] if terms.scope and tour else None
    focus = last.center if last and last.outlook >= Outlook.UNSURE else plumes.strongest(samples)
    plume = plumes.fit(samples, wind, focus, scale, functools.partial(_prior, ground, scale))
    if any(shadow.holds(np.array([plume.center])).item() for shadow in shadows):
        return plan
    finding = plume.finding._replace(radius=math.hypot(plume.finding.radius, sensors.error))
    plan = plan._replace(outlook=_outlook(last, plume, samples, scale), top=finding)
    if last and last.outlook is Outlook.FOUND and not plan.finding:
        return last._replace(outlook=Outlook.DOUBTED, time=now, middle=here, tour=tour)
    if plan.finding and quiet < _LAPSE:
        return plan._replace(goal=plan.center)
    aim = plan.center if plan.outlook >= Outlook.SURE else _likeliest(plume, last, here, scale)
    aim = _within(ground, aim, scale)
    if abs(aim - here) > _NEAR * scale and not plan.finding:
        return plan._replace(outlook=Outlook.UPHILL, goal=aim)
    return _round(aim, plan, last, terms)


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
    if plume.evidence < _PROOF or plume.finding.radius > limit * scale:
        return Outlook.UNSURE
    if before >= Outlook.FOUND:
        return Outlook.FOUND
    if not is_shown(plume, samples, scale):
        return Outlook.UNSURE
    return Outlook.FOUND if before is Outlook.SURE else Outlook.SURE


def _likeliest(plume: Plume, last: Plan | None, here: complex, scale: float) -> complex:
    """The middle of the ground with the best chances for the way there."""
    places = plume.places / scale
    near = np.exp(-(np.abs(places[:, None] - places) ** 2) / (2 * _BASIN**2))
    worth = near @ plume.chances / (1 + np.abs(places - here / scale))
    if last and last.outlook is Outlook.UPHILL:  # Turning back costs time, and teaches nothing.
        worth *= 1.5 + np.cos(np.angle(places - here / scale) - cmath.phase(last.goal - here)) / 2
    weights = near[worth.argmax()] * plume.chances
    return complex(weights @ plume.places / weights.sum())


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
