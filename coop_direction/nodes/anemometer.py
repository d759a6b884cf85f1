"""The `wind` topic, from whatever frame it is in to the body's or the world's."""

import math

from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from coop_direction.network.wire import WireError
from coop_direction.nodes import cdr, radio
from coop_direction.nodes.ticker import Ticker
from coop_direction.nodes.transforms import Transforms
from coop_direction.sensing.attitude import IDENTITY, Quaternion, Transform, given_mount, rotate
from coop_direction.sensing.position.locator import LOST, Fix
from coop_direction.sensing.slope.agent import GradientAgent

_DEPTH = 100
_DISCOVERY = 3.0  # seconds in which odometry that is being published will have come
_WARN_FOR = 5.0  # seconds


class WindInput:
    """It listens to `odom` and TF only once the wind names a frame that they must explain."""

    def __init__(self, node: Node, agent: GradientAgent, ticker: Ticker) -> None:
        self._node, self._agent, self._ticker = node, agent, ticker
        self._transforms = Transforms(node, ticker.now)
        self._asked_at: float | None = None
        self._fix: Fix | None = None
        self._fix_at = self._lacked_at = -math.inf
        self._lack = ""
        node.create_subscription(Vector3Stamped, "wind", self._on_wind, radio.best_effort(_DEPTH))

    def warning(self, now: float) -> str | None:
        return self._lack if now - self._lacked_at < _WARN_FOR else None

    def _on_wind(self, message: Vector3Stamped) -> None:
        now, parameters = self._ticker.now(), self._agent.parameters
        frame, vector = message.header.frame_id.lstrip("/"), message.vector
        if not parameters.wind_mount and frame in ("", parameters.world_frame.lstrip("/")):
            self._agent.sense_wind(now, complex(vector.x, vector.y), in_body=False)
        elif turn := self._turn(now, frame):
            # An anemometer that measures in the plane may say NaN of the third axis.
            up = 0.0 if math.isnan(vector.z) else vector.z
            forward, left, _ = rotate(turn, (vector.x, vector.y, up))
            self._agent.sense_wind(now, complex(forward, left))

    def _turn(self, now: float, frame: str) -> Quaternion | None:
        """How a frame is turned in the body's."""
        parameters, fix, transforms = self._agent.parameters, self._fix, self._transforms
        if parameters.wind_mount:
            return given_mount(parameters.wind_mount).turn
        body = (fix.child_frame.lstrip("/") if fix else "") or parameters.base_frame
        if frame in (body, parameters.base_frame.lstrip("/")):
            return IDENTITY.turn
        if self._asked_at is None:
            self._asked_at = now
            self._ticker.inbox.subscribe(self._node, Odometry, "odom", 1, self._on_odometry)
        if fix is None and now - self._asked_at < _DISCOVERY:
            return None
        if fix and frame == fix.frame.lstrip("/"):
            if now - self._fix_at <= LOST:
                return Transform(fix.position, fix.orientation).inverse().turn
            self._agent.gate.dropped["reading_without_pose"] += 1
        elif mount := transforms.mount((), frame, body, parameters.base_frame):
            return mount.turn
        elif not transforms.waiting:
            self._agent.gate.dropped["unknown_frame"] += 1
            self._lack = f"the wind has {transforms.lacks(body, frame)}, so set wind_mount"
            self._lacked_at = now
        return None

    def _on_odometry(self, _since: float, raw: bytes) -> None:
        try:
            fix = cdr.odometry_fix(raw)
        except WireError:
            fix = None
        if fix and 0.9 < math.hypot(*fix.orientation) < 1.1:
            self._fix, self._fix_at = fix, self._ticker.now()
        else:
            self._agent.gate.dropped["bad_pose"] += 1
