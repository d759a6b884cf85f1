"""Parameters that a robot and its eigen node share, and those that decide who is a neighbour."""

import re
from dataclasses import dataclass

from coop_direction.errors import InputError
from coop_direction.network.wire import NAME
from coop_direction.settings import Settings, setting

BEACON_PERIOD = 0.5
"""Seconds between a robot's beacons, which is how long an arrival can go unnoticed."""

MAX_NEIGHBORS = 255
"""A robot listens to its nearest neighbours, up to this many."""


@dataclass(frozen=True, kw_only=True)
class RadioParameters(Settings):
    swarm: str = setting("swarm", "Robots of different swarms ignore each other.")
    rate: float = setting(10.0, "Ticks a second.", low=0.1, high=100)
    simulated_loss: float = setting(
        0.0, "Share of neighbours' messages to discard, for experiments.", low=0, high=1
    )

    def check(self) -> None:
        super().check()
        if not re.fullmatch(r"[\w.-]{1,64}", self.swarm):
            raise InputError(
                f"swarm must be 1 to 64 letters, digits, '_', '.' or '-', not {self.swarm!r:.80}"
            )


@dataclass(frozen=True, kw_only=True)
class NetworkParameters(RadioParameters):
    radius: float = setting(3.0, "Neighbour radius, m.", low=1e-3, high=1e6)
    neighbors: tuple[str, ...] = setting(
        (), "Namespaces of fixed neighbours, such as `/r1`, in place of the radius."
    )
    neighbor_timeout: float = setting(
        1.0, "A neighbour's state is used for this long, s, or three ticks if longer.", above=0
    )
    dimensions: int = setting(
        2, "Length of the learned vector. ROS topics carry 1 to 3.", low=1, high=32
    )

    @property
    def state_lifetime(self) -> float:
        """Seconds for which a neighbour's state is used."""
        return max(self.neighbor_timeout, 3 / self.rate)

    def check(self) -> None:
        super().check()
        if len(self.neighbors) > MAX_NEIGHBORS:
            raise InputError(f"neighbors may list at most {MAX_NEIGHBORS} robots")
        for name in self.neighbors:
            if not NAME.fullmatch(name):
                raise InputError(f"neighbors must be namespaces such as /r1, not {name!r:.80}")
