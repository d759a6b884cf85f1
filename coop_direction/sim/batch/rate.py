"""The learning rate for a batch, which has no eigen nodes: solved centrally, for each part."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from coop_direction.sensing.records import Floats
from coop_direction.sim.batch.radio import Radio
from coop_direction.spectrum.links import LINK_WINDOW
from coop_direction.world.roster import Roster
from coop_direction.world.spectrum import learning_rates


class LearningRates:
    """Like the eigen nodes, it averages a changing graph over the last few seconds."""

    def __init__(self, roster: Roster) -> None:
        scenario = roster.scenario
        self._chances = np.zeros(len(roster.ids))
        self._chances[roster.sensors] = scenario.measure_prob
        self._interval = math.ceil(scenario.rate) if scenario.moves or roster.tracks else 0
        self._share = min(self._interval / scenario.rate / LINK_WINDOW, 1.0)
        self._weights = sparse.csr_matrix((len(roster.ids),) * 2)
        self._rates = np.zeros(len(roster.ids))

    def at(self, tick: int, radio: Radio) -> Floats:
        if tick == 0 or (self._interval and tick % self._interval == 0):
            share = max(self._share, self._interval / (tick + self._interval)) if tick else 1.0
            weights = ((1 - share) * self._weights + share * radio.graph()).tocsr()
            weights.data[weights.data < 1e-3] = 0
            weights.eliminate_zeros()
            self._weights = weights
            self._rates = learning_rates(csgraph.laplacian(weights), self._chances)
        return self._rates
