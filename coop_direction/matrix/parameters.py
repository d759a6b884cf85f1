"""What to compute, and over which links. The command's options and the node's parameters."""

import itertools
import random
import re
from dataclasses import dataclass

from coop_direction.errors import InputError
from coop_direction.settings import Settings, setting

OWN_GROUP = "COOP_DIRECTION_MPI_GROUP"
"""Set for MPI ranks whose process group holds only them and their launcher."""

_OUTAGE = re.compile(r"(\d{1,4})(?:-(\d{1,4}))?(?:@(\d{1,6}(?:\.\d*)?))?")


@dataclass(frozen=True, kw_only=True)
class SolverParameters(Settings):
    agents: int = setting(10, "Agents that share the rows; at most one a row.", low=1, high=1024)
    k: int = setting(1, "Eigenpairs wanted.", low=1, high=100)
    largest: bool = setting(False, "The largest eigenvalues in place of the smallest.")
    laplacian: bool = setting(False, "The matrix is a graph's adjacency; solve its Laplacian.")
    method: str = setting(
        "lobpcg", "`neural` first trains a network on each agent.", choices=("lobpcg", "neural")
    )
    tolerance: float = setting(
        1e-7, "Largest residual, as a share of the eigenvalue.", low=1e-14, high=0.1
    )
    max_iterations: int = setting(2000, "Give up after this many.", low=1, high=1_000_000)
    seed: int = setting(0, "Seeds the start, the networks and the faults.", low=0, high=2**32 - 1)
    graph: str | None = setting(
        None,
        "Which agents are radio neighbours; a ring if unset.",
        choices=("ring", "line", "star", "complete", "random"),
    )
    loss: float = setting(0.0, "Share of packets lost on each link.", low=0, high=1)
    delay: float = setting(
        0.0,
        "Packets are held for a random time up to this, s, which reorders them.",
        low=0,
        high=60,
    )
    repeat: float = setting(0.0, "Share of packets that arrive twice.", low=0, high=1)
    outages: tuple[str, ...] = setting(
        (), "Faults to inject: `2-3` breaks a link, `4` kills an agent; `4@1.5` at 1.5 s."
    )
    timeout: float | None = setting(
        None,
        "An agent out of reach for this long, s, is dead. If unset 20, and more for long delays "
        "and large parts.",
        low=0.5,
        high=86_400,
    )

    def check(self) -> None:
        super().check()
        self.outage_times()

    @property
    def on_radio(self) -> bool:
        """Whether any parameter of the radio is set."""
        return any((self.graph, self.loss, self.delay, self.repeat, self.outages))

    def outage_times(self) -> dict[frozenset[int], float]:
        """When each failing link (two agents) or agent (one) fails."""
        times = {}
        for text in self.outages:
            match = _OUTAGE.fullmatch(text)
            ends = [int(end) for end in match.group(1, 2) if end] if match else []
            if not match or max(ends) >= self.agents or len(set(ends)) < len(ends):
                raise InputError(
                    f"outages must look like 2-3, 4 or 4@1.5, with agents from 0 to "
                    f"{self.agents - 1}, not {text!r:.80}"
                )
            times[frozenset(ends)] = float(match[3] or 0)
        return times

    def patience(self, entries: int) -> float:
        """The timeout for a part of so many entries: its agent is silent while factoring it."""
        return self.timeout or 20 + 40 * self.delay + entries / 5000

    def links(self, agents: int) -> list[tuple[int, int]]:
        """The radio links, lower number first. `random` is a ring and 30% of the other pairs."""
        chain = [(agent, agent + 1) for agent in range(agents - 1)]
        ring = {*chain, (0, agents - 1)} - {(0, 0)}
        pairs = itertools.combinations(range(agents), 2)
        if self.graph == "line":
            return chain
        if self.graph == "star":
            return [(0, agent) for agent in range(1, agents)]
        if self.graph == "complete":
            return list(pairs)
        if self.graph == "random":
            draw = random.Random(self.seed).random
            return [pair for pair in pairs if draw() < 0.3 or pair in ring]
        return sorted(ring)

    def adjacent(self, agents: int) -> list[list[int]]:
        """Each agent's radio neighbours."""
        near: list[list[int]] = [[] for _ in range(agents)]
        for one, other in self.links(agents):
            near[one].append(other)
            near[other].append(one)
        return near
