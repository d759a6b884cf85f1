"""Decides whether a searching swarm stays with a top, or goes on with its tour.

Reflections and shadows put gentle hills into a radio's field, and each is a true top. A source
stands out sharply from the ground round it. So a faint top is not claimed while ground is left: it
is set aside, and only a higher or a sharp one breaks the tour again. When the ground is covered,
the swarm goes back to the highest. The tour is then over, and it takes proof to set it off again.
"""

import numpy as np

from coop_direction.survey.kriging import Map
from coop_direction.survey.plan import LOCAL, Terms, Tour
from coop_direction.survey.summit import WAYS, Summit

_SHARP = 3.0  # deviations of a sample by which a top stands above the ground a radius away
_DWELL = 20.0  # moments that a faint top gets, since samples from the very top make it sharper
_HIGHER = 1.0  # deviations of the difference


def vetted(
    top: Summit, at_the_rim: bool, chart: Map, tour: Tour, elapsed: float, terms: Terms
) -> tuple[Summit, Tour]:
    """The top, with no relief if the tour should go on. `elapsed` is since the last plan, s."""
    if tour.done:
        return top._replace(relief=top.evident), tour
    if not top.relief or not chart.of_scalars:
        return top, tour
    if not at_the_rim and chart.sharpness(top.center, top.center + terms.scale * WAYS) > _SHARP:
        return top, tour._replace(dwelt=0.0)
    place, dwelt = complex(*top.center), tour.dwelt + elapsed * (not at_the_rim)
    if tour.aside is not None:
        rise = chart.rises(top.center[None], np.array([[tour.aside.real, tour.aside.imag]])).item()
        if rise < _HIGHER or abs(place - tour.aside) < LOCAL * terms.scale:
            return top._replace(relief=False), tour
    if dwelt > _DWELL * terms.moment:
        return top._replace(relief=False), tour._replace(aside=place, dwelt=0.0)
    return top._replace(proven=False), tour._replace(dwelt=dwelt)
