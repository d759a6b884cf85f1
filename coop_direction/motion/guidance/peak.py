"""The evidence that a peak is near: the slope has been seen to point inwards.

A slope that dies away proves nothing. It does so at a peak, but also on a plain, beyond the edge
of a plume, and when a source is switched off. So a robot goes on until the slope clearly points
back the way that it came. That is a turn, and it brackets a peak. The bracket holds until the
robot has gone further from the turn than the peak can lie.

Neighbours pass on the time of the newest turn, so robots at the back of a swarm, which never
pass the peak themselves, share the evidence. Every threshold is a ratio of slopes or of lengths.
"""

import math
from collections.abc import Sequence

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL, dot, plus, scaled
from coop_direction.motion.share import Turn
from coop_direction.motion.steering import Peer
from coop_direction.network.pose import Point

_BACKWARDS = math.cos(math.radians(120))
_TURNS_TO_CORNER = 3
_FLUKE = 1.5  # times the slope that lasted, beyond which a steeper one is put down to noise
_LAG_SHARE = 0.6  # of the way here, by which a slow estimate may have overshot


class Peak:
    """`strongest` is the steepest slope on the way here, and `heading` the way it has pointed.

    `turns` counts the robot's own turns in this bracket, and `leg` is the way since the last.
    A peak is `cornered` when the turns have come too close together to be worth another.
    """

    def __init__(self, parameters: MotionParameters) -> None:
        self._radius = parameters.radius
        self._latency = parameters.latency
        self._resolution = max(
            parameters.safety_distance, 4 * parameters.position_error, parameters.radius / 100
        )
        self.strongest = 0.0
        self._lasting, self._gentlest, self._held_for = 0.0, math.inf, 0.0
        self.heading = STILL
        self.turns = 0
        self.leg = 0.0
        self.cornered = False
        self._steep_at = self._turned_from = STILL
        self._reach = self._steep = 0.0
        self._turned_at = self._broken_at = self._escaped_at = -math.inf

    @property
    def bracketed(self) -> bool:
        return self._turned_at > self._broken_at

    @property
    def proven(self) -> float:
        """As much of `strongest` as lasted. A filtered sensor's first readings look too sure."""
        return min(self.strongest, _FLUKE * self._lasting)

    def slope_within(self, own: Point, distance: float) -> float:
        """The slope at this distance from a peak here, by how fast it fell on the way in."""
        return self._steep * distance / max(math.dist(own, self._steep_at), 2 * distance)

    def hold(self, least: float, share: float) -> None:
        """Take a slope of at least `least`, for this share of the time that counts as lasting."""
        self._gentlest, self._held_for = min(self._gentlest, least), self._held_for + share
        if self._held_for >= 1 or least <= 0:
            self._lasting = max(self._lasting, self._gentlest)
            self._gentlest, self._held_for = math.inf, 0.0

    def news(self, now: float) -> Turn | None:
        return Turn(now - self._turned_at, self.proven, self.cornered) if self.bracketed else None

    def see(self, now: float, own: Point, direction: Point, least: float, step: float) -> bool:
        """Take a clear slope of at least `least`, after a `step` in metres. True at a turn."""
        turned = dot(direction, self.heading) < _BACKWARDS
        if turned:
            self._turn(now, own)
        if turned or self.heading is STILL:
            self.heading = direction
        else:
            share = min(step / min(self._radius, self.leg + step), 1.0) if step else 0.0
            mean = plus(self.heading, plus(direction, self.heading, -1), share)
            self.heading = scaled(mean, 1 / math.hypot(*mean))
        self.strongest = max(self.strongest, least)
        if 2 * least >= self.strongest:
            self._steep_at, self._steep = own, least
        return turned

    def move(self, now: float, own: Point, step: float, peers: Sequence[Peer]) -> None:
        self.leg += step
        if self.bracketed and math.dist(own, self._turned_from) > self._reach:
            self.forget(now)
        for peer in peers:
            if (turn := peer.share.turn) is not None:
                # The delay is overstated, so that an echo never passes for a newer turn.
                at = now - turn.age - peer.age - self._latency - peer.share.lag
                if at > max(self._turned_at, self._broken_at):
                    self._bracket(at, own)
                if at > self._broken_at:
                    self.strongest = max(self.strongest, turn.strongest)
                    self._lasting = max(self._lasting, turn.strongest / _FLUKE)
                    self.cornered = self.cornered or (turn.cornered and at > self._escaped_at)

    def turned_since(self, time: float) -> bool:
        return self.bracketed and self._turned_at >= time

    def escape(self, now: float) -> None:
        """Look again at a peak that was cornered."""
        self._escaped_at, self.cornered = now, False

    def forget(self, now: float) -> None:
        self._broken_at, self.turns, self.cornered = now, 0, False

    def _turn(self, now: float, own: Point) -> None:
        self.turns += 1
        self.cornered = self.turns >= _TURNS_TO_CORNER and self.leg <= 2 * self._resolution
        self._bracket(now, own)
        self.leg = 0.0

    def _bracket(self, at: float, own: Point) -> None:
        """The peak lies between here and where the slope was last steep, but for lag."""
        if not self.bracketed:
            way = math.dist(own, self._steep_at) if self.strongest else 0.0
            self._reach = max(self._radius, 1.5 * way, _LAG_SHARE * self.leg)
        self._turned_at, self._turned_from = at, own
