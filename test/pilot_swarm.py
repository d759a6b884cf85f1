"""Pilots on their own, with estimates given by the test, a radio and bases of their own."""

import math
from collections import deque

import numpy as np
from scipy.sparse.csgraph import connected_components

from coop_direction.motion.parameters import MotionParameters
from coop_direction.motion.pilot import Pilot
from coop_direction.motion.steering import Peer, Surroundings
from coop_direction.network.pose import Pose
from coop_direction.sensing.lidar import Lidar
from coop_direction.world.briefing import read_briefing
from coop_direction.world.kinematics import advance
from coop_direction.world.lidar import Lidars


def grid(columns, rows, pitch):
    return [(pitch * x, pitch * y) for y in range(rows) for x in range(columns)]


class Swarm:
    """`delay` and `response` are in ticks. `errors` (n, 2) is added to the reported positions."""

    def __init__(self, places, *, loss=0.0, delay=0, response=0, seed=0, each=None, **parameters):
        count = len(places)
        self.random = np.random.default_rng(seed)
        self.names = [f"/r{index}" for index in range(count)]
        parameters = {"drive": True, "formation_members": self.names, **parameters}
        self.limits = [
            MotionParameters(**{**parameters, **(each or {}).get(index, {})})
            for index in range(count)
        ]
        self.pilots = [
            Pilot(p, name, read_briefing(p))
            for p, name in zip(self.limits, self.names, strict=True)
        ]
        self.poses = np.zeros((count, 4))
        self.poses[:, : len(places[0])] = places
        self.poses[:, 3] = self.random.uniform(-math.pi, math.pi, count)
        self.errors = np.zeros((count, 2))
        self.dead, self.mute, self.disabled = set(), set(), set()
        self.connectivity = None
        self.now = 0.0
        self.history, self.commands = [self.poses], []
        self._loss, self._delay, self._response = loss, delay, response
        self._period = 1 / self.limits[0].rate
        self._in_flight = deque()
        self._heard = [{} for _ in range(count)]
        self._lidars, self._eyes = None, [Lidar(1.0, 0.0, 0.0) for _ in range(count)]

    def with_lidars(self, floor):
        self._lidars = Lidars(floor, self.limits[0], [0])
        return self

    @property
    def places(self):
        return self.poses[:, :2]

    def run(self, seconds, estimates):
        """`estimates` is one vector for all, a list with one each, or a function giving either."""
        for _ in range(round(seconds / self._period)):
            given = estimates(self) if callable(estimates) else estimates
            self._step(given if isinstance(given, list) else [given] * len(self.pilots))
        return self

    def distances(self):
        """(ticks, n, n) true distances, infinite from a robot to itself."""
        places = np.array(self.history)[:, :, :3]
        distances = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1)
        return distances + np.diag([np.inf] * len(self.pilots))

    def always_connected(self, slack=0.0):
        alive = [index for index in range(len(self.pilots)) if index not in self.dead]
        links = self.distances()[:, alive][:, :, alive] <= self.limits[0].radius + slack
        return all(connected_components(graph)[0] == 1 for graph in np.unique(links, axis=0))

    def _step(self, estimates):
        reported = self.poses.copy()
        reported[:, :2] += self.errors
        poses = [Pose(*row) for row in reported.tolist()]
        commands, sent = np.zeros((len(poses), 4)), {}
        if self._lidars:
            for index, scan in self._lidars.scans(self.poses, np.ones(len(poses), bool)):
                self._eyes[index].locate(self.now, poses[index])
                self._eyes[index].hear(self.now, scan)
        for index, (pilot, pose) in enumerate(zip(self.pilots, poses, strict=True)):
            if index in self.dead:
                continue
            estimate = None if estimates[index] is None else np.array(estimates[index], float)
            may_move = index not in self.disabled
            peers = self._peers(index, pose)
            around = Surroundings(
                self.now, pose, 0.0, may_move, estimate, 0.0, peers, self.connectivity
            )
            commands[index] = pilot.steer(around._replace(sweep=self._eyes[index].sweep))
            if index not in self.mute:
                sent[index] = (pose.position, pilot.decode(pilot.encode()))
        self._deliver(sent, poses)
        self.commands.append(commands)
        if len(self.commands) > self._response:
            self.poses = self._move(self.commands[-1 - self._response])
        self.history.append(self.poses)
        self.now += self._period

    def _move(self, commands):
        if all(limits == self.limits[0] for limits in self.limits[1:2] + self.limits[-1:]):
            return advance(self.poses, commands, self._period, self.limits[0])
        each = zip(self.poses, commands, self.limits, strict=True)
        return np.array([advance(pose, command, self._period, p) for pose, command, p in each])

    def _peers(self, index, pose):
        radius, peers = self.limits[index].radius, []
        for other, (at, position, share) in list(self._heard[index].items()):
            distance = math.dist(pose.position, position)
            if distance > 1.1 * radius or self.now - at > 1.0:
                del self._heard[index][other]
            else:
                peers.append(
                    Peer(self.names[other], position, self.now - at, distance <= radius, share)
                )
        return peers

    def _deliver(self, sent, poses):
        self._in_flight.append(sent)
        if len(self._in_flight) <= self._delay:
            return
        lost = (self.random.random((len(poses),) * 2) < self._loss).tolist()
        beacon = len(self.commands) % 5 == 0
        for sender, (position, share) in self._in_flight.popleft().items():
            for index, heard in enumerate(self._heard):
                if index == sender or lost[sender][index]:
                    continue
                radius = self.limits[index].radius
                if sender in heard or (
                    beacon and math.dist(position, poses[index].position) <= radius
                ):
                    heard[sender] = (self.now, position, share)
