"""Turns a robot's estimate into its velocity command.

Each tick the guard looks round, the guide makes a wish, and the guard alone decides how much of
it is allowed. Nothing is added to the command after that. The pilot tells neighbours and
diagnostics.
"""

from collections.abc import Mapping

from coop_direction.motion import share
from coop_direction.motion.briefing import UNBRIEFED, Briefing
from coop_direction.motion.guidance.guide import Guide
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.guard import Guard
from coop_direction.motion.states import State
from coop_direction.motion.steering import Command, Surroundings


class Pilot:
    def __init__(
        self, parameters: MotionParameters, name: str, briefing: Briefing = UNBRIEFED
    ) -> None:
        self._drives = parameters.drive
        self._guard = Guard(parameters, name, briefing.floor)
        self.guide = Guide(parameters, name, briefing, self._guard.standing)
        self._message = share.encode(self._guard.standing)

    @property
    def state(self) -> State:
        return self._guard.state or self.guide.state

    @property
    def settled(self) -> bool:
        return self.state is State.SETTLED

    def steer(self, around: Surroundings) -> Command:
        view = self._guard.look(around)
        command = self._guard.allow(self.guide.wish(around, view))
        self._message = share.encode(self.guide.tell(self._guard.tell(), around.pose[:3]))
        return command

    def encode(self) -> bytes:
        return self._message

    def decode(self, payload: bytes) -> share.MotionShare:
        return share.decode(payload)

    def status(self) -> Mapping[str, str]:
        if not self._drives:
            return {}
        values = {
            "motion": self._guard.activity or self.guide.activity,
            "settled": str(self.settled).lower(),
            "silent_robots": str(self._guard.silent_robots),
        }
        if warning := self._guard.warning() or self.guide.warning():
            values["warning"] = warning
        return values
