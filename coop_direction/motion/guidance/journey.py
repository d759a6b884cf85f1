"""Takes a robot to where an order sends it, and says when it is there. Places are x + iy."""

import math
from collections.abc import Sequence

from coop_direction.motion.guidance.flock import Flock
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.steering import Goal, Peer, Summons
from coop_direction.survey.plan import REACHED

_PATIENCE = 3.0  # seconds without headway, and a half turn, after which near is enough


class Journey:
    """`home` is where the robot set off, unless its swarm was under way by then.

    `in_formation` is the robot's place from the middle of its formation, if it has one.
    """

    def __init__(
        self, parameters: MotionParameters, flock: Flock, in_formation: complex | None
    ) -> None:
        self._limits, self._flock, self._in_formation = parameters, flock, in_formation
        self._leeway = max(REACHED * parameters.radius / 2, 2 * parameters.position_error)
        self._patience = _PATIENCE + math.pi / parameters.max_turn_rate
        self.home: complex | None = None
        self.travelled = self._has_met = False
        self._summons: Summons | None = None
        self._rest: complex | None = None
        self._nearest, self._idle = math.inf, 0.0

    def note(self, own: complex, peers: Sequence[Peer]) -> None:
        """Call it each tick on which the robot may move."""
        if self.home is None and not self.travelled:
            self.home = own
        if peers and not (self._has_met or self.travelled):
            self._has_met = True
            if any(peer.share.travelled for peer in peers):  # It was restarted on the way.
                self.home, self.travelled = None, True
        if self.home is not None and abs(own - self.home) > self._limits.radius:
            self.travelled = True

    def end(self) -> None:
        self._summons = None

    def goal(self, summons: Summons, own: complex, peers: Sequence[Peer]) -> Goal:
        if summons != self._summons:
            self._summons, self._rest, self._nearest = summons, None, math.inf
        if self._rest is not None:
            return Goal(summons.place, self._rest, alone=True)
        if summons.home and self.home is not None:
            return Goal(summons.place, self.home)
        if self._in_formation is not None and not summons.home:
            return Goal(summons.place, summons.place + self._in_formation)
        return self._flock.gather(summons.place, own, peers)

    def is_there(self, goal: Goal, own: complex, peers: Sequence[Peer], elapsed: float) -> bool:
        """If a wall or those who are there bar the last of the way, near is enough."""
        if self._rest is not None:
            return True
        way, room = abs(goal.own - own), self._limits.room
        ends = [goal.own] if way < room else []
        if goal.gathers or way < self._limits.radius:
            ends += [complex(*peer.position[:2]) for peer in peers if peer.share.arrived]
        near = any(abs(end - own) < 1.5 * room and self._flock.sees(own, end) for end in ends)
        self._idle += elapsed
        if not near or way < self._nearest - self._leeway:
            self._nearest, self._idle = way, 0.0
        if way < self._leeway or self._idle > self._patience * (1 if goal.gathers else 4):
            self._rest = own
        return self._rest is not None

    def velocity(self, goal: Goal, own: complex, peers: Sequence[Peer]) -> complex:
        """One that has arrived moves only if a current takes it off."""
        if self._rest is not None and abs(goal.own - own) < 2 * self._leeway:
            return 0j
        return self._flock.velocity(goal, own, peers)
