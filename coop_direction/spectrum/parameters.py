"""Parameters of the eigen node."""

from dataclasses import dataclass

from coop_direction.network.parameters import RadioParameters
from coop_direction.settings import setting
from coop_direction.spectrum.moves import MAX_MOVING


@dataclass(frozen=True, kw_only=True)
class EigenParameters(RadioParameters):
    method: str = setting(
        "auto",
        "`gossip` passes every row to every node. `partitioned` keeps each row at its own node. "
        "`auto` chooses by the swarm's size.",
        choices=("auto", "gossip", "partitioned"),
    )
    gossip_limit: int = setting(
        200,
        "`auto` leaves gossip above this many robots, and returns below 80% of it.",
        low=2,
        high=400,
    )
    weighted_limit: int = setting(
        50,
        "The largest swarm for which the weighted λ₂ is given. 0 saves its traffic.",
        low=0,
        high=MAX_MOVING,
    )
    byte_budget: int = setting(
        6000, "Bytes a second that an eigen node may send over a link.", low=1500, high=10**6
    )
