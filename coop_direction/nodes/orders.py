"""The topics of an operator's orders: the robots' end, and the operator's."""

import secrets

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node

from coop_direction.network.wire import Kind, Sender, WireError
from coop_direction.nodes import cdr, radio
from coop_direction.nodes.ticker import Ticker
from coop_direction.orders import messages
from coop_direction.orders.order import Order
from coop_direction.robot.agent import RobotAgent

ORDER, GOAL = "/swarm/order", "/swarm/goal"

_DEPTH = 16


class OrderInput:
    """One process's subscriptions, shared by all of its `agents`."""

    def __init__(self, node: Node, ticker: Ticker) -> None:
        self.agents: list[RobotAgent] = []
        self._logger = node.get_logger()
        radio.listen(node, ticker.inbox, ORDER, _DEPTH, self._hear_order)
        # RViz sends a goal only once.
        ticker.inbox.subscribe(node, PoseStamped, GOAL, _DEPTH, self._hear_goal, reliable=True)

    def _hear_order(self, at: float, payload: bytes) -> None:
        for agent in self.agents:
            agent.hear_order(at, payload)

    def _hear_goal(self, at: float, raw: bytes) -> None:
        try:
            stamp, frame, (x, y, _) = cdr.stamped_position(raw)
        except WireError as error:
            for agent in self.agents:
                agent.gate.dropped[str(error)] += 1
            return
        causes = {agent.take_goal(at, frame, complex(x, y), stamp) for agent in self.agents}
        for cause in filter(None, causes):
            self._logger.warning(f"refused the goal on {GOAL}: {cause}")


class OrderOutput:
    """It is best effort, so repeat an order until it is answered."""

    def __init__(self, node: Node, swarm: str) -> None:
        self._sender = Sender(messages.OPERATOR, swarm, secrets.randbits(32))
        self._transmitter = radio.Transmitter(node, ORDER)

    def send(self, order: Order) -> None:
        self._transmitter.send(self._sender.pack(Kind.ORDER, messages.encode([order])))
