"""Update rules on a graph of the test's choosing, with no robot around them."""

import itertools

import numpy as np

from coop_direction.learning.factory import make_rule
from coop_direction.learning.parameters import LearningParameters
from coop_direction.learning.rule import Heard, Tick

BUDGET = 995


class RuleSwarm:
    """Change `links`, `truths`, `chances` and `clocks` between calls of `run`."""

    def __init__(self, robots, sensors, noise=0.5, seed=0, rate=0.05, **parameters):
        self.parameters = LearningParameters.load(parameters)
        self.links = list(itertools.pairwise(range(robots)))
        self.truths = dict.fromkeys(sensors, (1.0, 0.0))
        self.chances = dict.fromkeys(sensors, 0.5)
        self.noise, self.rate, self.delay, self.ticks = noise, rate, 1, 0
        self.random = np.random.default_rng(seed)
        self.clocks = self.random.uniform(0, 1e5, robots)
        self.read = lambda robot: self.random.normal(self.truths[robot], self.noise, 2)
        self.error, self.seeking = 0.0, 0
        self.places = [None] * robots
        self.rules, self.beliefs = [None] * robots, [None] * robots
        self.readings, self.largest, self._sent = [], 0, []
        for robot in range(robots):
            self.boot(robot)

    def boot(self, robot):
        boot = int(self.random.integers(2**32))
        self.rules[robot] = make_rule(self.parameters, f"/r{robot}", boot)

    def turn(self, truth):
        self.truths = dict.fromkeys(self.truths, truth)

    def run(self, seconds):
        for _ in range(round(10 * seconds)):
            self.step()
        return self

    def step(self):
        neighbors = [[] for _ in self.rules]
        for first, second in self.links:
            neighbors[first].append(second)
            neighbors[second].append(first)
        sent = [rule.encode(BUDGET) for rule in self.rules]
        self.largest = max(self.largest, *map(len, sent))
        self._sent = [*self._sent, sent][-self.delay :]
        for robot, rule in enumerate(self.rules):
            heard = [
                Heard(f"/r{other}", len(neighbors[other]), 0.1, rule.decode(self._sent[0][other]))
                for other in neighbors[robot]
            ]
            readings = []
            if robot in self.truths:
                count = int(self.chances[robot] + self.random.random())
                readings = [np.array(self.read(robot), dtype=float) for _ in range(count)]
                self.readings += readings
            now = self.clocks[robot] + self.ticks / 10
            self.beliefs[robot] = rule.step(
                Tick(now, heard, readings, self.places[robot], self.rate, self.error, self.seeking)
            )
        self.ticks += 1

    def errors(self, truth=(1.0, 0.0)):
        return np.array(
            [np.inf if b is None else np.hypot(*(b.estimate - truth)) for b in self.beliefs]
        )

    def named(self):
        return {
            name for rule in self.rules for name in rule.status().get("faulty_sensors", "").split()
        }
