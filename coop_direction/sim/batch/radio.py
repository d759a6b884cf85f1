"""Who hears whom in a batch of trials that share one graph.

Arrays are (robots, trials, ...). What a robot has from its neighbours is
(slots, robots, trials, ...), with as many slots as the largest degree.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coop_direction.sensing.records import Floats, Mask
from coop_direction.world.graphs import Links, one_way_links
from coop_direction.world.roster import Roster

_DENSE_UP_TO = 100


class Radio:
    """Each tick: `listen`, then ask. An unused slot points at the robot itself."""

    def __init__(self, roster: Roster, trials: Sequence[int]) -> None:
        self._scenario = scenario = roster.scenario
        self._robots, self._trials = len(roster.ids), len(trials)
        timeout = scenario.robot_parameters().state_lifetime
        self._patience = int(timeout * scenario.rate + 1e-9)
        self._randoms = [np.random.default_rng([scenario.seed, trial, 5]) for trial in trials]
        self.lossy = scenario.loss > 0
        self._links: Links = np.full((1, 2), -1)
        self.fresh: Mask = np.empty(0, dtype=bool)
        self.delivered = self._wired = self.fresh
        self.degrees = self._said = self._counts = np.empty(0, dtype=np.intp)
        self._keys = self._cells = np.empty(0, dtype=np.intp)
        self._held: dict[str, NDArray[Any]] = {}
        self._mixing: Any = None

    def listen(self, links: Links) -> None:
        """Deliver last tick's messages over these links."""
        first = not len(self.degrees)
        if links is not self._links and not np.array_equal(links, self._links):
            self._connect(links)
        if not self.lossy:
            said = self._counts if first else self.degrees
            if said is not self._counts or said is not self._said:
                self._mixing = None
            self._said, self.degrees = said, self._counts
            return
        self.delivered = np.repeat(self._wired, self._trials, axis=2)
        if not first:
            draws = np.array([random.random(len(self._keys)) for random in self._randoms])
            self.delivered.reshape(-1, self._trials)[self._cells] = self._scenario.loss <= draws.T
        silence = self._held.get("silence", np.zeros(self.delivered.shape, dtype=np.intp))
        self._held["silence"] = silence = np.where(self.delivered, 1, silence + (silence > 0))
        self.fresh = (silence > 0) & (silence <= self._patience)
        counts = self.fresh.sum(axis=0)
        self._said, self.degrees = counts if first else self.degrees, counts

    def hear(self, topic: str, values: NDArray[Any]) -> NDArray[Any]:
        """Each neighbour's newest value to arrive. Under loss, call it once each tick."""
        sent = values.take(self.senders, axis=0)
        if not self.lossy:
            return sent
        held = self._held.setdefault(topic, sent)
        np.copyto(held, sent, where=self.delivered[..., None] if sent.ndim > 3 else self.delivered)
        return held

    def weights(self) -> Floats:
        """1 / max(d_i, d_j) in each slot that is fresh."""
        return self.fresh / np.maximum(np.maximum(self.degrees, self.hear("d", self._said)), 1)

    def mixing(self) -> Any:
        """Without loss: -L_w as a matrix."""
        if self._mixing is None:
            weights = self.weights()[..., 0]
            matrix = self._as_matrix(weights) - sparse.diags(weights.sum(axis=0))
            dense = self._robots <= _DENSE_UP_TO
            self._mixing = matrix.toarray() if dense else matrix.tocsr()
        return self._mixing

    def graph(self) -> sparse.csr_matrix:
        """The weights as they would be without loss, made symmetric."""
        degrees = np.maximum(self._counts[:, 0], 1)
        matrix = self._as_matrix(self._wired[..., 0] / np.maximum(degrees, degrees[self.senders]))
        return (matrix + matrix.T) / 2

    def _as_matrix(self, slots: Floats) -> sparse.csr_matrix:
        ends = np.divmod(self._keys, self._robots)
        return sparse.csr_matrix((slots.ravel()[self._cells], ends), shape=(self._robots,) * 2)

    def _connect(self, links: Links) -> None:
        robots, scenario = self._robots, self._scenario
        keys = np.sort(np.concatenate([links @ (robots, 1), links @ (1, robots)]))
        if scenario.one_way:
            cut = one_way_links(robots, links, scenario.one_way, scenario.seed)
            keys = np.setdiff1d(keys, [receiver * robots + sender for sender, receiver in cut])
        receivers, senders = np.divmod(keys, robots)
        counts = np.bincount(receivers, minlength=robots)
        slots = np.arange(len(keys)) - (np.cumsum(counts) - counts)[receivers]
        cells = slots * robots + receivers
        self.senders = np.tile(np.arange(robots), (max(counts.max(), 1), 1))
        self.senders.ravel()[cells] = senders
        self._carry_over(keys, cells)
        self._wired = (self.senders != np.arange(robots))[..., None]
        self.fresh = self.delivered = self._wired
        self._links, self._keys, self._cells, self._counts = links, keys, cells, counts[:, None]

    def _carry_over(self, keys: NDArray[np.intp], cells: NDArray[np.intp]) -> None:
        """Links that last keep what was last heard on them."""
        if not self._held:
            return
        _, old, new = np.intersect1d(self._keys, keys, assume_unique=True, return_indices=True)
        for topic, held in self._held.items():
            moved = np.zeros((self.senders.size, *held.shape[2:]), dtype=held.dtype)
            moved[cells[new]] = held.reshape(-1, *held.shape[2:])[self._cells[old]]
            self._held[topic] = moved.reshape(*self.senders.shape, *held.shape[2:])
