"""The gradient agents of a trial with scalar sensors, each beside its robot."""

from collections.abc import Callable, Mapping, Sequence

from coop_direction.robot.agent import RobotAgent
from coop_direction.sensing.slope.agent import GradientAgent
from coop_direction.world.roster import Roster


class Gradients:
    """`clock` and `carry` are the loop's."""

    def __init__(
        self, roster: Roster, clock: Callable[[int], float], carry: Callable[..., None]
    ) -> None:
        self.agents: dict[int, GradientAgent] = {}
        self._parameters = roster.scenario.gradient_parameters()
        self._names = {index: roster.names[index] for index in sorted(roster.gradient_nodes)}
        self._indices = {name: index for index, name in self._names.items()}
        self._clock, self._carry = clock, carry

    def boot(self, index: int, boot: int) -> None:
        if index in self._names:
            self.agents[index] = GradientAgent(self._parameters, self._names[index], boot)

    def sense_winds(self, winds: Sequence[tuple[int, complex]]) -> None:
        for index, felt in winds:
            self.agents[index].sense_wind(self._clock(index), felt, in_body=True)

    def step(
        self, robots: Mapping[int, RobotAgent], scalars: Sequence[tuple[int, list[float]]]
    ) -> None:
        """Give the running robots what their gradient agents make of this tick's scalars."""
        for index, (value,) in scalars:
            if index in robots:
                self.agents[index].sense_scalar(self._clock(index), value)
                if cues := robots[index].cues:
                    cues.sense_scalar(self._clock(index), value)
        running = [(index, agent) for index, agent in self.agents.items() if index in robots]
        samples = {}
        for index, agent in running:
            robot, now = robots[index], self._clock(index)
            if whereabouts := robot.whereabouts(now):
                agent.sense_whereabouts(now, whereabouts)
            sample, reading, probe = agent.tick(now)
            if sample:
                samples[agent.name] = sample
                robot.hear_scalars(now, sample)
            if reading:
                robot.hear_reading_error(now, reading.error)
                robot.sense_gradient((reading.gradient.real, reading.gradient.imag))
            if probe is not None:
                robot.hear_probe(now, (probe.real, probe.imag, 0.0))
        for index, agent in running if samples else ():
            for peer in sorted(agent.peers & samples.keys()):
                self._carry(self._indices[peer], index, agent.hear_sample, peer, samples[peer])
