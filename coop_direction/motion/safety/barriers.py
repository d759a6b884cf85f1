"""The safety filter's geometry: the nearest allowed velocity, and the room along a direction.

A barrier is a sphere to stay out of, a sphere to stay in, or a wall. Its radius already holds
every allowance for error and age, so a robot may find itself on the wrong side of one. It may
then move only in directions that help wherever the other robot really is. Standing still is
always allowed, so the quadratic program always has a solution.
"""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from coop_direction.network.pose import Point

STILL: Point = (0.0, 0.0, 0.0)

PAD = 0.1
"""Radians by which a plan clears the allowed directions, so that a turning base gets there."""

_WIDEST = 0.8  # Straight away from a robot stays allowed however uncertain its position is.
_TARGET = (1.0, 0.0, 0.0, 0.0)

_Plane = tuple[float, float, float, float]
"""By how much the wish exceeds a limit, as a share of its speed; and the limit's normal."""


class Kind(enum.Enum):
    ROBOT = enum.auto()
    OBSTACLE = enum.auto()
    WALL = enum.auto()
    LINK = enum.auto()


class Barrier(NamedTuple):
    """`normal` is the unit direction in which `gap` shrinks. Lengths are in metres.

    `distance` is to the sphere's centre, and `doubt` is how far off that centre may be.
    A positive `breach` is how far the limit is broken even by the reported positions.
    """

    kind: Kind
    name: str
    normal: Point
    gap: float
    distance: float
    doubt: float
    breach: float

    @property
    def sine(self) -> float:
        """Of the angle by which the normal may be wrong."""
        return min(self.doubt / self.distance, _WIDEST)


def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def scaled(a: Point, factor: float) -> Point:
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def plus(a: Point, b: Point, factor: float = 1.0) -> Point:
    return (a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2])


def limited(a: Point, length: float) -> Point:
    size = math.hypot(*a)
    return a if size <= length else scaled(a, length / size)


def free_run(barriers: Sequence[Barrier], direction: Point) -> float:
    """How far the robot may travel along a unit direction."""
    x, y, z = direction
    shortest = math.inf
    for barrier in barriers:
        kind, _, normal, gap, distance, _, _ = barrier
        cosine = normal[0] * x + normal[1] * y + normal[2] * z
        if gap <= 0:
            escape = -cosine - barrier.sine
            if escape < 0:
                return 0.0
            run = distance * escape if kind is Kind.LINK else math.inf
        elif kind is Kind.LINK:
            along = distance * cosine
            run = math.sqrt(along * along + gap * (2 * distance + gap)) - along
        elif cosine <= 0:
            continue
        elif kind is Kind.WALL:
            run = gap / cosine
        else:
            along = distance * cosine
            square = along * along - gap * (2 * distance - gap)
            run = along - math.sqrt(square) if square > 0 else math.inf
        if run < shortest:
            shortest = run
    return shortest


def nearest_allowed(wish: Point, barriers: Sequence[Barrier], horizon: float) -> Point:
    """The velocity nearest the wish that closes no gap in less than `horizon` seconds."""
    planes = _planes(wish, barriers, horizon)
    excess, a, b, c = max(planes, default=(0.0, *STILL))
    if excess <= 0:
        return wish
    speed = math.hypot(*wish)
    if all(over <= excess * (a * d + b * e + c * f) + 1e-12 for over, d, e, f in planes):
        allowed = plus(wish, (a, b, c), -excess * speed)  # One plane is enough, as it mostly is.
    else:
        # Lawson and Hanson's least-distance program.
        matrix = np.array(planes).T
        try:
            weights, _ = nnls(matrix, np.array(_TARGET), maxiter=30 * len(planes))
        except (RuntimeError, np.linalg.LinAlgError):
            return STILL
        first, a, b, c = (matrix @ weights).tolist()
        allowed = plus(wish, (a, b, c), speed / (first - 1)) if first < 1 else STILL
    return allowed if math.hypot(*allowed) > 1e-6 * speed else STILL


def _planes(wish: Point, barriers: Sequence[Barrier], horizon: float) -> list[_Plane]:
    """Each barrier gives the two worst cases of its normal, in the plane of normal and wish."""
    speed = math.hypot(*wish)
    if not speed:
        return []
    x, y, z = scaled(wish, 1 / speed)
    planes = []
    for barrier in barriers:
        bound = max(barrier.gap, 0.0) / (horizon * speed)
        if bound >= 1:
            continue
        a, b, c = barrier.normal
        along = a * x + b * y + c * z
        d, e, f = x - along * a, y - along * b, z - along * c
        across = size = math.hypot(d, e, f)
        if size < 1e-9:
            d, e, f = (-b, a, 0.0) if abs(c) < 0.9 else (0.0, -c, b)
            size = math.hypot(d, e, f)
        angle = math.asin(barrier.sine) + PAD
        cos, sin = math.cos(angle), math.sin(angle)
        for side in (sin, -sin):
            approach = along * cos + across * side
            # The answer lies in the ball whose diameter is the wish; a plane may miss that ball.
            if approach + 1 > 2 * bound:
                lean = side / size
                planes.append(
                    (approach - bound, a * cos + d * lean, b * cos + e * lean, c * cos + f * lean)
                )
    return planes
