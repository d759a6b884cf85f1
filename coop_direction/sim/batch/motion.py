"""Commands for one trial of a moving batch."""

import numpy as np

from coop_direction.motion.pilot import Pilot
from coop_direction.motion.states import State
from coop_direction.motion.steering import Peer, Surroundings
from coop_direction.network.pose import Pose
from coop_direction.robot.fieldwork import Fieldwork, terms_of
from coop_direction.sensing.records import Floats, Mask
from coop_direction.sim.batch.radio import Radio
from coop_direction.sim.batch.updates import BatchRule
from coop_direction.survey.samples import Finding
from coop_direction.survey.surveyor import Surveyor
from coop_direction.world.roster import Roster


class Drivers:
    """The paper's plain motion is one product. Any other is left to each robot's own pilot.

    The pilots share one survey, as if every sample reached every robot at once.
    """

    def __init__(self, roster: Roster) -> None:
        self._names = roster.names
        self._parameters = limits = roster.parameters(0)
        plain = not limits.safety_filter and limits.base == "holonomic" and limits.gain is not None
        names = () if plain else roster.names
        self._pilots = [Pilot(limits, name, roster.briefing) for name in names]
        self._places = [tuple(place) for place in roster.start.tolist()]
        self._sensors = roster.sensors
        self._faulty: tuple[str, ...] = ()
        self._surveyor = Surveyor(terms_of(limits, roster.briefing.floor), 0)
        self._fieldwork = [Fieldwork(self._surveyor, name, 0, limits.descend) for name in names]

    def findings(self) -> list[Finding | None]:
        return [self._surveyor.finding] * len(self._pilots)

    def survey(self, now: float, poses: Floats, taken: Mask, readings: Floats) -> None:
        """`taken` and `readings` have a row for each sensor."""
        if self._fieldwork:
            read = dict(zip(self._sensors[taken].tolist(), readings[taken, None], strict=True))
            for robot, pose in enumerate(poses.tolist()):
                self._fieldwork[robot].note(now, Pose(*pose), list(read.get(robot, ())))
            self._surveyor.tick(now, self._faulty, self._parameters.position_error)

    def commands(self, now: float, poses: Floats, rule: BatchRule, radio: Radio) -> Floats:
        if self._pilots:
            return self._steer(now, poses, rule, radio)
        limits = self._parameters
        axes = min(limits.dimensions, 3 if limits.flies else 2)
        commands = np.zeros((len(poses), 4))
        commands[:, :axes] = np.nan_to_num(rule.estimates[:, 0, :axes])
        return commands * (limits.gain or 0.0) * (-1 if limits.descend else 1)

    def states(self, rule: BatchRule) -> tuple[str, ...]:
        if self._pilots:
            return tuple(pilot.state.value for pilot in self._pilots)
        known = np.isfinite(rule.estimates[:, 0, 0]).tolist()
        return tuple((State.FOLLOWING if one else State.LISTENING).value for one in known)

    def _steer(self, now: float, poses: Floats, rule: BatchRule, radio: Radio) -> Floats:
        age = 1 / self._parameters.rate
        peers = [
            Peer(name, place, age, True, pilot.decode(pilot.encode()))
            for name, place, pilot in zip(self._names, self._places, self._pilots, strict=True)
        ]
        own = [Pose(*pose) for pose in poses.tolist()]
        self._places = [pose.position for pose in own]
        commands, self._faulty = [], tuple({name for each in rule.accusations() for name in each})
        for robot, (senders, belief) in enumerate(
            zip(radio.senders.T.tolist(), rule.beliefs(), strict=True)
        ):
            near = [peers[sender] for sender in senders if sender != robot]
            around = Surroundings(now, own[robot], 0.0, True, None, None, near, None)
            if belief is not None:
                around = around._replace(
                    estimate=belief.estimate,
                    variance=belief.variance,
                    noise=belief.noise,
                    live=belief.live,
                    disputed=belief.disputed,
                    errand=self._fieldwork[robot].errand(),
                )
            commands.append(self._pilots[robot].steer(around))
        return np.array(commands)
