"""Passes a door in single file, and closes the file up again behind it.

The robot with the shorter way to the swarm's waypoint is ahead. Each robot tells that length, so
any two agree on their order.

1. A robot keeps clear of those ahead. It backs off if it must, and passes at the side if it can.
2. On its way round a wall it falls in behind them, so that no two come to a door abreast.
3. It waits for the next robot behind it, and turns back for it before their link is taut.
4. The further it is ahead of the rest the slower it goes, and one that is far behind hurries.
   One that is far out to the side draws in.
"""

import math
from collections.abc import Sequence

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.lookout import is_kept, reach
from coop_direction.motion.share import Course, MotionShare
from coop_direction.motion.steering import Peer
from coop_direction.network.pose import Point

_SLACK = 0.75  # share of a taut link's length, from which a robot turns back
_CRAWL = 0.15  # of its speed, which a waiting robot keeps in case it is itself in the way
_SLOWEST, _FASTEST = 0.6, 2.0  # shares of its own speed, for a robot far ahead and far behind


class File:
    """`give` is the distance over which a robot comes to a stop behind another, m."""

    def __init__(
        self, parameters: MotionParameters, name: str, standing: MotionShare, give: float
    ) -> None:
        self._name, self._max_speed, self._give = name, parameters.max_speed, give
        cruising = standing._replace(velocity=(parameters.max_speed, 0.0, 0.0))
        doubt = parameters.position_error + reach(cruising, standing.lag)
        self._apart = parameters.safety_distance + doubt + give / 2
        self._taut = parameters.radius - doubt
        self._leads: dict[str, float] = {}

    def join(
        self, own: Point, velocity: complex, course: Course, rounding: bool, peers: Sequence[Peer]
    ) -> complex:
        """The velocity, x + iy, that keeps the file. `rounding` is true on a way round a wall."""
        # By how much each is ahead. Ways to two different waypoints cannot be compared.
        self._leads = leads = {
            peer.name: course.left - theirs.left
            if theirs.serial == course.serial
            else self._leads.get(peer.name, 0.0)
            for peer in peers
            if (theirs := peer.share.course)
        }
        ahead: list[tuple[Peer, float, complex]] = []
        behind: list[tuple[Peer, float, complex]] = []
        for peer in peers:
            if (lead := leads.get(peer.name)) is not None:
                offset = complex(peer.position[0] - own[0], peer.position[1] - own[1]) or self._give
                first = (lead, self._name) > (0.0, peer.name)
                (ahead if first else behind).append((peer, abs(lead), offset))
        apart = self._apart
        lateness = sum(leads.values()) / (len(leads) + 1) / apart
        pace = max(1 + (lateness - min(max(lateness, -1.0), 1.0)) / 2, _SLOWEST)
        if behind:
            pace *= max(_ramp(2.5 - min(lag for _, lag, _ in behind) / apart), _CRAWL)
        if rounding:
            near = [lead for _, lead, offset in ahead if abs(offset) < 2 * apart]
            pace *= _ramp(2 * min(near, default=apart) / apart - 0.5)
        top = min(abs(velocity) * _FASTEST, self._max_speed)
        velocity *= min(pace, top / (abs(velocity) or 1.0))
        if velocity and not course.detouring:
            middle = sum(offset for _, _, offset in ahead + behind) / (len(leads) + 1)
            aside = (middle / velocity).imag * abs(velocity)
            velocity *= complex(1, math.copysign(_ramp(abs(aside) / apart - 1), aside))
        for peer, _, offset in behind:
            strain = _ramp((abs(offset) / self._taut - _SLACK) / (1 - _SLACK))
            if strain and is_kept(own, peer, peers):
                velocity += strain * (top * offset / abs(offset) - velocity)
        for _, _, offset in ahead:
            toward = offset / abs(offset)
            approach = velocity / toward
            excess = approach.real - self._max_speed * (abs(offset) - apart) / self._give
            if excess > 0:
                side = 0.0 if course.detouring else math.copysign(1.0, approach.imag)
                velocity += toward * excess * complex(-1, side)
        return velocity * min(1.0, top / (abs(velocity) or 1.0))


def _ramp(value: float) -> float:
    return min(max(value, 0.0), 1.0)
