"""Link reporters and eigen agents on a graph that a test controls, and a dense oracle."""

import random
from collections import defaultdict

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from coop_direction.network.parameters import NetworkParameters
from coop_direction.spectrum.agent import EigenAgent
from coop_direction.spectrum.links import LinkReporter
from coop_direction.spectrum.parameters import EigenParameters
from coop_direction.spectrum.places import Fix


class EigenSwarm:
    """A message takes one tick, plus up to `delay`. `sensors` gives ticks between readings."""

    def __init__(
        self, count, links, sensors=None, seed=0, loss=0.0, names=None, radius=1.5, **parameters
    ):
        self.parameters = EigenParameters(**parameters)
        self._network = NetworkParameters(rate=self.parameters.rate, radius=radius)
        self.names = names or [f"/r{robot}" for robot in range(count)]
        self.sensors = {0: 1} if sensors is None else sensors
        self.loss, self.delay, self.repeat = loss, 0, 0.0
        self.random = random.Random(seed)
        self.ticks = self.messages = self.bytes = self.largest = 0
        self.clocks = [self.random.uniform(0, 1e5) for _ in range(count)]
        self.reporters, self.agents, self.positions = {}, {}, None
        self._flying = defaultdict(list)
        self._index = {name: robot for robot, name in enumerate(self.names)}
        for robot in range(count):
            self.restart(robot)
        self.link(links)

    def restart(self, robot):
        name, boot = self.names[robot], self.random.getrandbits(32)
        self.reporters[robot] = LinkReporter(self._network, name, boot)
        self.agents[robot] = EigenAgent(self.parameters, name, boot)

    def link(self, links, one_way=()):
        """`one_way` lists (listener, speaker) pairs."""
        self.links = [(int(a), int(b)) for a, b in links]
        hears = [set() for _ in self.names]
        for listener, speaker in [*self.links, *((b, a) for a, b in self.links), *one_way]:
            hears[listener].add(speaker)
        self._neighbors = [{self.names[j]: len(hears[j]) for j in heard} for heard in hears]

    def place(self, positions, shielded=()):
        """Link the robots that are within the radius, but for the `shielded` pairs."""
        self.positions = np.column_stack([positions, np.zeros((len(positions), 3))])[:, :3]
        links = disc_links(positions, self._network.radius).tolist()
        self.link([link for link in links if tuple(link) not in shielded])
        return self

    def run(self, seconds):
        for _ in range(round(seconds * self.parameters.rate)):
            self.step()
        return self

    def step(self):
        self.ticks += 1
        now = self.ticks / self.parameters.rate
        for robot, peer, payload in self._flying.pop(self.ticks, ()):
            if robot in self.agents:
                self.agents[robot].hear(now + self.clocks[robot], peer, payload)
        sent = {}
        for robot, agent in self.agents.items():
            local = now + self.clocks[robot]
            if robot in self.reporters:
                measured = robot in self.sensors and self.ticks % self.sensors[robot] == 0
                fix = None if self.positions is None else Fix(tuple(self.positions[robot].tolist()))
                reporter = self.reporters[robot]
                if report := reporter.observe(local, self._neighbors[robot], measured, fix):
                    agent.hear_links(local, report)
            if payloads := agent.tick(local):
                sent[self.names[robot]] = payloads
                self.messages += len(payloads)
                self.bytes += sum(map(len, payloads))
                self.largest = max(self.largest, *map(len, payloads))
        for robot, agent in self.agents.items():
            for peer in sorted(sent.keys() & agent.peers):
                for payload in sent[peer]:
                    self.post(robot, peer, payload)

    def post(self, robot, peer, payload):
        if self.loss and self.random.random() < self.loss:
            return
        for _ in range(2 if self.repeat and self.random.random() < self.repeat else 1):
            wait = self.random.randint(0, self.delay) if self.delay else 0
            self._flying[self.ticks + 1 + wait].append((robot, peer, payload))

    def read(self, field):
        """Each running agent's value, NaN where it has none."""
        spectra = [agent.spectrum for _, agent in sorted(self.agents.items())]
        return np.array([np.nan if s is None else getattr(s, field) for s in spectra], float)

    def truth(self):
        """Each robot's values for its own component, by dense LAPACK."""
        count = len(self.names)
        adjacency = np.zeros((count, count))
        for a, b in self.links:
            adjacency[a, b] = adjacency[b, a] = 1
        degrees = adjacency.sum(axis=1)
        weights = adjacency / np.maximum(1, np.maximum.outer(degrees, degrees))
        readings = [1 / self.sensors.get(robot, np.inf) for robot in range(count)]
        plain = np.diag(degrees) - adjacency
        grounded = np.diag(weights.sum(axis=1) + readings) - weights
        truth = defaultdict(lambda: np.zeros(count))
        parts, labels = connected_components(adjacency)
        for part in range(parts):
            members = np.flatnonzero(labels == part)
            block = np.ix_(members, members)
            values, vectors = np.linalg.eigh(plain[block])
            truth["size"][members] = len(members)
            truth["learning_rate"][members] = np.linalg.eigvalsh(grounded[block])[0]
            truth["max_eigenvalue"][members] = values[-1]
            truth["algebraic_connectivity"][members] = values[1] if len(members) > 1 else 0
            truth["fiedler"][members] = vectors[:, 1] if len(members) > 1 else 0
        return truth

    def error(self, field, truth=None):
        """The worst running agent's relative error; infinite if one has no value."""
        expected = (truth or self.truth())[field][sorted(self.agents)]
        errors = np.abs(self.read(field) - expected) / np.maximum(np.abs(expected), 1e-6)
        return float(np.nan_to_num(errors, nan=np.inf).max())


def weighted_truth(positions, radius, shielded=()):
    """The weighted Laplacian's eigenvalues, and the gradient of λ₂ in each robot's position."""
    offsets = positions[:, None] - positions[None]
    weights = np.maximum(1 - (offsets**2).sum(axis=2) / radius**2, 0)
    for a, b in shielded:
        weights[a, b] = weights[b, a] = 0
    values, vectors = np.linalg.eigh(np.diag(weights.sum(axis=1)) - weights)
    strains = np.subtract.outer(vectors[:, 1], vectors[:, 1]) ** 2 * (weights > 0)
    return values, -2 / radius**2 * (strains[:, :, None] * offsets).sum(axis=1)


def disc_links(positions, radius):
    return KDTree(positions).query_pairs(radius, output_type="ndarray")


def scattered(count, seed=0):
    """A jittered grid with unit spacing, connected at radius 1.5 with about six neighbours each."""
    side = int(np.ceil(np.sqrt(count)))
    grid = np.stack(np.divmod(np.arange(count), side), axis=1)
    return grid + np.random.default_rng(seed).uniform(-0.22, 0.22, (count, 2))


def line(count):
    return [(robot, robot + 1) for robot in range(count - 1)]
