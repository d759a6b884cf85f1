"""What a robot is doing, or why it is not, in one word."""

import enum
from collections.abc import Iterable


class State(str, enum.Enum):
    """`kind` is moving, resting, waiting or fault. `meaning` is a line for a legend."""

    kind: str
    meaning: str

    def __new__(cls, word: str, kind: str = "", meaning: str = "") -> "State":
        state = str.__new__(cls, word)
        state._value_, state.kind, state.meaning = word, kind, meaning
        return state

    def __str__(self) -> str:
        return str(self.value)

    LISTENING = "listening", "waiting", "waiting for neighbours or for enough readings"
    FOLLOWING = "following", "moving", "following the estimate"
    SEARCHING = "searching", "moving", "moving to measure the field"
    SETTLED = "settled", "resting", "settled at the source"
    NO_SIGNAL = "no_signal", "waiting", "no signal: no slope stands out from the noise"
    SENSORS_DISAGREE = "sensors_disagree", "fault", "sensors disagree about the direction"
    BLOCKED = "blocked", "fault", "blocked by an obstacle, a wall, a robot or a kept link"
    REJOINING = "rejoining", "moving", "looking for the robots that a lost neighbour linked it to"
    GOING = "going", "moving", "going where it was ordered"
    STANDING_BY = "standing_by", "waiting", "standing where it was ordered to go"
    HELD = "held", "waiting", "held by an order, while the others go on"
    RETIRED = "retired", "waiting", "taken out of the swarm by an order"
    POSITION_IN_DOUBT = "position_in_doubt", "fault", "stopped, with its position in doubt"
    CONTROLLED = "controlled", "moving", "steered by a user's controller"
    CONTROLLER_FAILED = "controller_failed", "fault", "stopped for good: its controller failed"
    PARKED = "parked", "waiting", "not driving, or not enabled"
    ABSENT = "absent", "fault", "dead, or not heard from"


def is_sent(states: Iterable[str]) -> bool:
    """Whether an order has sent a swarm with these states somewhere."""
    return any(state in (State.GOING, State.STANDING_BY) for state in states)
