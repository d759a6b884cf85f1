"""Link-state routing: every agent passes on the newest list it has of whom each agent hears."""

from collections.abc import Iterable, Sequence


class Routes:
    """`table` has a version and a mask of agents heard, for each agent; version 0 is no news."""

    def __init__(self, agent: int, agents: int) -> None:
        self.table: list[tuple[int, ...]] = [(0, 0)] * agents
        self.table[agent] = (1, 0)
        self.next_hop: dict[int, int] = {}
        self._agent = agent
        self._changed = False

    def hear(self, neighbors: Iterable[int]) -> None:
        version, old = self.table[self._agent]
        if (mask := sum(1 << peer for peer in neighbors)) != old:
            self.table[self._agent] = (version + 1, mask)
            self._changed = True

    def merge(self, table: Sequence[tuple[int, ...]]) -> None:
        for agent, row in enumerate(table):
            if agent != self._agent and row[0] > self.table[agent][0]:
                self.table[agent] = row
                self._changed = True

    def update(self) -> bool:
        """Find the shortest paths over two-way links, if there is news. Tells if there was."""
        if not self._changed:
            return False
        self._changed = False
        hops = {self._agent: self._agent}
        reached = [self._agent]
        for near in reached:
            for far in range(len(self.table)):
                if far not in hops and self._hears(near, far) and self._hears(far, near):
                    hops[far] = far if near == self._agent else hops[near]
                    reached.append(far)
        del hops[self._agent]
        self.next_hop = hops
        return True

    def missing(self) -> list[int]:
        return [a for a in range(len(self.table)) if a != self._agent and a not in self.next_hop]

    def last_heard_beside(self, agent: int, others: Iterable[int]) -> bool:
        """Whether the last news of an agent had it next to one of `others`."""
        return any(self._hears(agent, other) for other in others)

    def _hears(self, listener: int, speaker: int) -> bool:
        return bool(self.table[listener][1] >> speaker & 1)
