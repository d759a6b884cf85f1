"""Turns a robot's estimate into its velocity command.

Each tick the guard looks round, the guide makes a wish, and the guard alone decides how much of
it is allowed. Nothing is added to the command after that. The pilot tells neighbours and
diagnostics.

A user's controller makes the wish in the guide's place, except while an order steers.
"""

from collections.abc import Mapping

from coop_direction.motion import share
from coop_direction.motion.briefing import UNBRIEFED, Briefing
from coop_direction.motion.controller import make_controller
from coop_direction.motion.guidance.guide import Guide
from coop_direction.motion.guidance.helm import Helm
from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.safety.barriers import STILL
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
        controller = make_controller(parameters, name)
        self._helm = None if controller is None else Helm(controller, parameters, name)
        self._message = share.encode(self._guard.standing)

    @property
    def failure(self) -> str | None:
        """What a user's controller did wrong, after which the robot stands for good."""
        return self._helm.failure if self._helm else None

    @property
    def state(self) -> State:
        if self.failure:
            return State.CONTROLLER_FAILED
        return self._guard.state or (State.CONTROLLED if self._controlled else self.guide.state)

    @property
    def settled(self) -> bool:
        return self.state is State.SETTLED

    def steer(self, around: Surroundings) -> Command:
        wish = self._helm.wish(around) if self._helm else STILL
        if self.failure:
            around = around._replace(may_move=False, test=None)
        view = self._guard.look(around)
        if self._controlled:
            self.guide.stand_aside(around, view)
        else:
            wish = self.guide.wish(around, view)
        command = self._guard.allow(wish)
        told = self.guide.tell(self._guard.tell(), around.pose[:3])
        if around.cues.scalar:
            told = told._replace(scalar=around.cues.scalar)
        self._message = share.encode(told)
        return command

    def encode(self) -> bytes:
        return self._message

    def decode(self, payload: bytes) -> share.MotionShare:
        return share.decode(payload)

    def status(self) -> Mapping[str, str]:
        if not self._drives:
            return {}
        activity = self.state.meaning if self._controlled else self.guide.activity
        values = {
            "motion": activity if self.failure else self._guard.activity or activity,
            "settled": str(self.settled).lower(),
            "silent_robots": str(self._guard.silent_robots),
        }
        if warning := self._guard.warning() or (not self._controlled and self.guide.warning()):
            values["warning"] = warning
        return values

    @property
    def _controlled(self) -> bool:
        return self._helm is not None and (self._helm.has_say or self.failure is not None)
