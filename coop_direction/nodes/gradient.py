"""`gradient_node`: a robot's gradient agent on ROS topics, and the robot node's end of them."""

import functools
import math
import secrets

from geometry_msgs.msg import Vector3, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Float64

from coop_direction.network.pose import Pose
from coop_direction.network.wire import Kind, Sender, WireError
from coop_direction.nodes import cdr, radio
from coop_direction.nodes.anemometer import WindInput
from coop_direction.nodes.declare import declare, robot_name
from coop_direction.nodes.diagnostics import Diagnostics
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.scalar import listen_to_scalar
from coop_direction.nodes.ticker import Ticker
from coop_direction.robot.agent import RobotAgent
from coop_direction.sensing.attitude import yaw_of
from coop_direction.sensing.slope.agent import WISPS, GradientAgent, Reading
from coop_direction.sensing.slope.messages import encode_whereabouts
from coop_direction.sensing.slope.parameters import SlopeParameters

SAMPLES = "coop/scalar"
WHEREABOUTS = "coop/whereabouts"

_SCALAR_DEPTH = 100
_LEAST_RATE = 10.0  # A position's time is known to within a tick.


class GradientNode:
    """Readings are in the world's frame, or in the body's if no robot node gives a position."""

    def __init__(self, node: Node, parameters: SlopeParameters, ticker: Ticker) -> None:
        self._node = node
        self.agent = agent = GradientAgent(parameters, robot_name(node), secrets.randbits(32))
        ticker.add(self._tick)
        self._now, self._inbox = ticker.now, ticker.inbox
        inbox = ticker.inbox
        self._reading = Vector3Stamped()
        self._readings = node.create_publisher(Vector3Stamped, "gradient", 10)
        self._errors = node.create_publisher(Float64, "gradient_error", 1)
        self._probes = node.create_publisher(Vector3, "probe", 1)
        self._samples = radio.Transmitter(node, SAMPLES)
        self._peers = radio.PeerTopics(node, inbox, SAMPLES, 2, agent.hear_sample)
        self._diagnostics = Diagnostics(node, "gradient", agent.gate, ticker, self._status)
        radio.listen(node, inbox, WHEREABOUTS, 1, agent.hear_whereabouts)
        self._odometry = inbox.subscribe(node, Odometry, "odom", 1, self._on_odometry)
        listen_to_scalar(
            node,
            parameters,
            _SCALAR_DEPTH,
            lambda value: agent.sense_scalar(ticker.now(), value),
        )
        self._wind = WindInput(node, agent, ticker)
        # Whoever renames a topic means to use it, so its silence is a fault.
        agent.expects_scalar, agent.expects_wind = (
            node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True)
            for topic in ("scalar", "wind")
        )
        self._told_of_wisps = False

    def _status(self, now: float) -> dict[str, str]:
        values = self.agent.status(now, self._wind.warning(now))
        if WISPS in values.get("warning", "") and not self._told_of_wisps:
            self._told_of_wisps = True
            self._node.get_logger().warning(WISPS)
        return values

    def _tick(self, now: float) -> None:
        if self.agent.in_world and self._odometry is not None:
            self._inbox.unsubscribe(self._node, self._odometry)
            self._odometry, self._reading.header.frame_id = None, ""
        sample, reading, probe = self.agent.tick(now)
        if sample is not None:
            self._samples.send(sample)
        if reading is not None:
            self._publish(reading)
        if probe is not None:
            self._probes.publish(Vector3(x=probe.real, y=probe.imag))
        self._peers.follow(self.agent.peers)
        self._diagnostics.update(now)

    def _publish(self, reading: Reading) -> None:
        self._errors.publish(Float64(data=reading.error))
        if self.agent.in_world:
            self._reading.header.stamp = self._node.get_clock().now().to_msg()
        self._reading.vector = Vector3(x=reading.gradient.real, y=reading.gradient.imag)
        self._readings.publish(self._reading)

    def _on_odometry(self, _since: float, raw: bytes) -> None:
        try:
            stamp, _, frame, position, turn = cdr.odometry_fix(raw)
        except WireError:
            self.agent.gate.dropped["bad_pose"] += 1
            return
        yaw = yaw_of(*turn) if 0.9 < math.hypot(*turn) < 1.1 else math.nan
        if self.agent.sense_odometry(self._now(), Pose(*position, yaw)):
            # The robot finds the heading that goes with a reading by this stamp.
            header = self._reading.header
            header.stamp = Time(seconds=max(stamp, 0.0)).to_msg()
            header.frame_id = frame or self.agent.parameters.base_frame


class GradientLink:
    """In a robot's node: tells a gradient node where the robot is, and takes its samples."""

    def __init__(self, node: Node, robot: RobotAgent, ticker: Ticker) -> None:
        self._robot = robot
        self._sender = Sender(robot.name, robot.parameters.swarm, secrets.randbits(32))
        self._whereabouts = radio.Transmitter(node, WHEREABOUTS)
        ticker.add(self._tick)
        subscribe = functools.partial(ticker.inbox.subscribe, node)
        subscribe(
            Float64,
            "gradient_error",
            1,
            lambda at, raw: robot.hear_reading_error(at, cdr.float64(raw)),
        )
        subscribe(Vector3, "probe", 1, lambda at, raw: robot.hear_probe(at, cdr.vector(raw)))
        radio.listen(node, ticker.inbox, SAMPLES, 2, robot.hear_scalars)

    def _tick(self, now: float) -> None:
        if self._whereabouts.heard and (whereabouts := self._robot.whereabouts(now)):
            body = encode_whereabouts(whereabouts)
            self._whereabouts.send(self._sender.pack(Kind.WHEREABOUTS, body))


def build(host: Host) -> GradientNode:
    node = host.node("gradient")
    parameters = declare(node, SlopeParameters)
    return GradientNode(node, parameters, Ticker(node, max(parameters.rate, _LEAST_RATE)))
