"""The topics that a robot hears only for the sake of a user's controller."""

from geometry_msgs.msg import Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import Float64

from coop_direction.nodes import cdr
from coop_direction.nodes.scalar import listen_to_scalar
from coop_direction.nodes.ticker import Ticker
from coop_direction.robot.cues import CueKeeper
from coop_direction.sensing.slope.parameters import ScalarParameters


def listen_for_cues(
    node: Node, cues: CueKeeper, parameters: ScalarParameters, ticker: Ticker
) -> None:
    listen_to_scalar(node, parameters, 1, lambda value: cues.sense_scalar(ticker.now(), value))
    ticker.inbox.subscribe(
        node,
        Float64,
        "spectrum/weighted_connectivity",
        1,
        lambda at, raw: cues.hear_connectivity(at, cdr.float64(raw)),
    )
    ticker.inbox.subscribe(
        node,
        Vector3Stamped,
        "spectrum/connectivity_gradient",
        1,
        lambda at, raw: cues.hear_gradient(at, cdr.vector(raw, stamped=True)),
    )
