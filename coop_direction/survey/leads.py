"""Decides whether a searching swarm stays with a top, or goes on with its tour.

Reflections and shadows put gentle hills into a radio's field, and each is a true top. A source
stands out sharply from the ground round it. So a faint top is not claimed while ground is left: it
is set aside, and only a higher or a sharp one breaks the tour again. When the ground is covered,
the swarm goes back to the highest. The tour is then over, and it takes proof to set it off again.
"""

import math

import numpy as np

from coop_direction.survey.kriging import Map
from coop_direction.survey.plan import LOCAL, Outlook, Plan, Sensors, Terms, Tour
from coop_direction.survey.summit import WAYS, Summit

# Deviations of a sample by which a top stands above the ground a radius away. The figure varies
# from fit to fit, so a top that has been set aside must do better than it could by chance.
_GENTLE, _SHARP, _REVIVED = 2.0, 3.0, 4.0
_DWELL = 15.0  # moments on a gentle top, since samples from the very top may make it sharper
_ON_TOP = 0.5  # radii
_PROMISING = 1 / 4  # what time counts for, on the way to a top or on one that is nearly sharp
_HIGHER = 1.0  # deviations of the difference


def vetted(
    top: Summit, chart: Map, last: Plan, tour: Tour, sensors: Sensors, terms: Terms
) -> tuple[Summit, Tour]:
    """The top, with no relief if the tour should go on."""
    if tour.done and not last.finding:
        return top._replace(relief=top.evident), tour
    if not (top.relief and chart.of_scalars) or last.outlook >= Outlook.SURE:
        return top, tour
    sharpness = chart.sharpness(top.center, top.center + terms.scale * WAYS)
    place, rise = complex(*top.center), math.inf
    same = tour.aside is not None and abs(place - tour.aside) < LOCAL * terms.scale
    if sharpness > (_REVIVED if same else _SHARP):
        return top, tour
    if tour.aside is not None:
        rise = chart.rises(top.center[None], np.array([[tour.aside.real, tour.aside.imag]])).item()
        if last.outlook is Outlook.FLAT and (same or rise < _HIGHER):
            return top._replace(relief=False), tour
    in_vain = sharpness < _GENTLE and abs(place - sensors.middle) < _ON_TOP * terms.scale
    dwelt = tour.dwelt + (sensors.time - last.time) * (1.0 if in_vain else _PROMISING)
    if last.outlook is Outlook.UPHILL:  # However long a climb is, it is not in vain.
        dwelt = tour.dwelt * math.exp(-abs(sensors.middle - last.middle) / terms.scale)
    if dwelt < _DWELL * terms.moment:
        return top._replace(proven=False), tour._replace(dwelt=dwelt)
    aside = place if rise > 0 else tour.aside
    return top._replace(relief=False), tour._replace(aside=aside, dwelt=0.0)
