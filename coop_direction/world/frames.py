"""One instant of a run, as the engines hand it to the run record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coop_direction.survey.samples import Finding

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Frame:
    """NaN stands for what is absent or not yet known. n robots, d dimensions, m links."""

    time: float
    poses: Floats  # (n, 4): x, y, z, yaw
    links: NDArray[np.intp]  # (m, 2): indices of robots
    estimates: Floats  # (n, d)
    stepsizes: Floats  # (n,)
    connectivity: Floats  # (n,): each eigen node's value
    true_connectivity: float  # of the robots that are present
    truth: Floats  # (d,)
    central: Floats  # (d,): a server that hears every reading
    source: Floats  # (3,): where the field peaks
    messages: int  # received by all robots and eigen nodes since the start
    bytes: int
    states: tuple[str, ...] = ()  # each robot's `State`, "" if unknown; or empty
    faulty: tuple[int, ...] = ()  # robots whose sensor some robot names as faulty
    finding: Finding | None = None  # where the swarm claims that the source is


def named_faulty(names: Sequence[str], accusations: Iterable[Iterable[str]]) -> tuple[int, ...]:
    """`Frame.faulty`, from the names that each robot gives."""
    accused = set().union(*accusations)
    return tuple(index for index, name in enumerate(names) if name in accused) if accused else ()
