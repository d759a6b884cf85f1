"""Chooses the next leg of a sweep: the one that covers most fresh ground for its time.

On open floor the sensors go abreast, each in a lane of its own. Where walls allow no lanes, or the
fresh ground lies beyond them, the swarm goes there together. Places are x + iy.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from coop_direction.sensing.sweep import Places
from coop_direction.survey.ground import Ground, Mask
from coop_direction.survey.plan import MAX_LANES, SWATH, Leg, Scope, Sensors, Terms
from coop_direction.survey.samples import Floats

# Lengths are in link radii.
_PATCH = 1 / 4  # the side of the squares that are counted
_OPENING = 1.5  # the way over which a swarm takes up its lanes
_LONGEST = 10.0
_POST = 0.75  # the widest thing that a lane may pass, since a link reaches over it
_TURN = 1.0  # the way that each leg is charged for turning and changing lanes
_IN_FILE = 1.5  # how much longer a way takes in file
_EDGE = 3.0  # extra worth of a patch with no fresh ground round it: left behind, it costs a trip
_GOALS, _SHORTLIST = 160, 24


class _Fresh(NamedTuple):
    """Patches of uncovered ground. `density` is their worth for each m², at every node."""

    places: Places
    worth: Floats
    distances: Floats
    density: Floats


def next_leg(
    ground: Ground, fresh: Mask, sensors: Sensors, terms: Terms, scope: Scope
) -> Leg | None:
    """`fresh` marks the nodes that are still to be covered. None if no way leads to any."""
    starts = sensors.spots
    distances = ground.distances(starts)
    if not (fresh := fresh & (distances < math.inf)).any():
        return None
    patches = _patches(ground, fresh, distances, terms.scale)
    legs = [_together(patches, sensors, terms)]
    if 1 < len(starts) <= MAX_LANES and scope.widest:
        near = distances < _LONGEST * terms.scale
        legs += _abreast(ground, near, patches, sensors, terms.scale, scope)
    _, way, goal, step, order = max(legs, key=lambda leg: leg[0])
    deadline = sensors.time + (way + _TURN * terms.scale) / terms.speed
    return Leg(goal, deadline, step, tuple(sensors.ids[index] for index in order))


class _Option(NamedTuple):
    rate: float
    way: float
    goal: complex
    step: complex = 0j
    order: tuple[int, ...] = ()


def _patches(ground: Ground, fresh: Mask, distances: Floats, scale: float) -> _Fresh:
    width = 2 * round(SWATH * scale / ground.pitch) + 1
    crowding = ndimage.uniform_filter(fresh.reshape(ground.free.shape).astype(float), 2 * width)
    weights = fresh * (1 + _EDGE * (1 - crowding.ravel()) ** 2)
    density = ndimage.uniform_filter(weights.reshape(ground.free.shape), width // 2 | 1).ravel()
    nodes = np.flatnonzero(fresh)
    chosen, patch = _one_a_square(ground.places[nodes], _PATCH * scale)
    worth = np.bincount(patch, weights[nodes]).astype(float) * ground.pitch**2
    return _Fresh(ground.places[nodes[chosen]], worth, distances[nodes[chosen]], density)


def _one_a_square(places: Places, side: float) -> tuple[np.ndarray, np.ndarray]:
    """The place nearest the middle of each square's places, and each place's square."""
    spots = (places - places[0]) / side + (1 + 1j) * 1e-6
    _, square = np.unique(np.floor(spots.real) * 2**20 + np.floor(spots.imag), return_inverse=True)
    middles = np.bincount(square, spots.real) + 1j * np.bincount(square, spots.imag)
    order = np.lexsort((np.abs(spots - (middles / np.bincount(square))[square]), square))
    return order[np.flatnonzero(np.diff(square[order], prepend=-1))], square


def _together(patches: _Fresh, sensors: Sensors, terms: Terms) -> _Option:
    nearest = np.argsort(patches.distances)[: 8 * _GOALS]
    places = patches.places[nearest]
    tree = cKDTree(np.column_stack([places.real, places.imag]))
    reached = tree.query_ball_point(tree.data, SWATH * terms.scale)
    gains = np.array([patches.worth[nearest[each]].sum() for each in reached])
    ways = _IN_FILE * (patches.distances[nearest] + sensors.spread)
    if len(sensors.places) == 1:  # A lone sensor also covers the ground on its way.
        ways /= _IN_FILE
    rates = gains / (ways + _TURN * terms.scale)
    best = int(rates.argmax())
    return _Option(rates[best], ways[best], complex(places[best]))


def _abreast(
    ground: Ground, near: Mask, patches: _Fresh, sensors: Sensors, scale: float, scope: Scope
) -> list[_Option]:
    """All lines of sensors are judged by the density along their lanes, and the best exactly."""
    starts, passable = sensors.spots, ground.but_for_posts(_POST * scale)
    spacing = max(math.sqrt(near.sum() / _GOALS) * ground.pitch, _PATCH * scale)
    goals = ground.places[near][_one_a_square(ground.places[near], spacing)[0]]
    goals, steps = map(np.concatenate, zip(*_lines(goals, sensors.middle, scope), strict=True))
    goals, steps = _fitted(ground, passable, goals, steps, len(starts))
    orders = _orders(starts - sensors.middle, steps)
    slots = steps[:, None] * (np.arange(len(starts)) - (len(starts) - 1) / 2)
    run = goals - sensors.middle
    opened = sensors.middle + run * np.minimum(_OPENING * scale / (np.abs(run) + 1e-9), 1)
    corners = np.stack([starts[orders], opened[:, None] + slots, goals[:, None] + slots], axis=-1)
    lengths = np.abs(np.diff(corners))
    ways = lengths.sum(axis=-1).max(axis=-1)
    across = np.abs((steps * run.conj()).imag) / (np.abs(run) + 1e-9)
    widths = (across * (len(starts) - 1) + 2 * SWATH * scale) / len(starts)
    density = patches.density[ground.nodes(_along(corners, 6))].mean(axis=-1)
    guesses = (density * lengths).sum(axis=(1, 2)) * widths / (ways + _TURN * scale)
    options = []
    for index in np.argsort(-guesses):
        points = _along(corners[index], 2 + int(ways[index] / ground.pitch))
        # A robot may stand nearer to a wall than any lane does.
        beyond = np.abs(points - corners[index, :, :1, None]) > 2 * ground.pitch
        if passable[ground.nodes(points[beyond])].all():
            gain = patches.worth @ _swept(patches.places, corners[index], scale)
            rate = gain / (ways[index] + _TURN * scale)
            options.append(_Option(rate, ways[index], goals[index], steps[index], orders[index]))
            if len(options) == _SHORTLIST:
                break
    return options


def _lines(goals: Places, middle: complex, scope: Scope) -> Iterator[tuple[Places, Places]]:
    """Goals, and steps from lane to lane: across the way, and along each axis."""
    across = 1j * np.exp(1j * np.angle(goals - middle))
    for width in {scope.widest, max(scope.widest * 0.6, scope.room)}:
        for direction in (across, np.ones_like(goals), np.full_like(goals, 1j)):
            yield goals, width * direction


def _fitted(
    ground: Ground, passable: Mask, goals: Places, steps: Places, count: int
) -> tuple[Places, Places]:
    """The lines that have room at their goals."""
    ends = goals[:, None] + steps[:, None] * (np.arange(count) - (count - 1) / 2)
    fits = passable[ground.nodes(ends)].all(axis=1)
    return goals[fits], steps[fits]


def _orders(offsets: Places, steps: Places) -> np.ndarray:
    """Who takes which lane. A line that turns by a right angle keeps its order."""
    axis = np.sqrt((offsets**2).sum() / ((np.abs(offsets) ** 2).sum() + 1e-12))
    ways = steps / np.abs(steps)
    ways = ways + axis * np.where((ways * axis.conjugate()).real < 0, -0.5, 0.5)
    return np.argsort((offsets * ways[:, None].conj()).real, axis=1)


def _along(corners: Places, count: int) -> Places:
    """Points on each stretch between corners, which lie along the last axis."""
    shares = (np.arange(count) + 0.5) / count
    return corners[..., :-1, None] + np.diff(corners)[..., None] * shares


def _swept(places: Places, corners: Places, scale: float) -> Mask:
    runs = np.diff(corners).reshape(-1, 1) + 1e-9
    offsets = places - corners[:, :-1].reshape(-1, 1)
    gaps = np.abs(offsets - runs * np.clip((offsets / runs).real, 0, 1))
    return gaps.min(axis=0) < 0.9 * SWATH * scale
