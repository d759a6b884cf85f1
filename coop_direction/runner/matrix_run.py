"""A partitioned matrix on one eigen node an agent, on loopback and in a domain of their own."""

import os
import secrets
from collections.abc import Sequence

from coop_direction.matrix.agent import Progress, Solution
from coop_direction.matrix.local import verdict
from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import Part
from coop_direction.matrix.radio.station import Station, default_names
from coop_direction.network.parameters import RadioParameters
from coop_direction.nodes.lifecycle import hosting
from coop_direction.nodes.matrix import RATE, MatrixNode
from coop_direction.nodes.ticker import Ticker
from coop_direction.runner.isolation import private_domain


def solve_over_ros(
    parts: Sequence[Part], parameters: SolverParameters, progress: Progress | None = None
) -> Solution:
    names, adjacent = default_names(len(parts)), parameters.adjacent(len(parts))
    stations = [
        Station(
            part, parameters, RadioParameters(), names, adjacent[part.agent],
            secrets.randbits(32), None if part.agent else progress,
        )
        for part in parts
    ]  # fmt: skip
    with private_domain() as environment:
        os.environ.update(environment)
        with hosting([]) as host:
            guests = [host.guest("eigen", name) for name in names]
            ticker = Ticker(guests[0], RATE)
            nodes = [
                MatrixNode(guest, station, parameters, names, near, ticker)
                for guest, station, near in zip(guests, stations, adjacent, strict=True)
            ]

            def answer() -> Solution | None:
                return verdict(stations, [node.station for node in nodes if node.alive])

            host.spin(until=lambda: answer() is not None)
            if (solution := answer()) is None:
                raise KeyboardInterrupt
            return solution
