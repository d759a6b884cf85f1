"""The neural method: agents predict their blocks' eigenvalues and mix the predictions.

The printed update adds the prediction again in every round and diverges, so agents start from
their predictions and run lazy consensus, which is what the paper's Theorem 1 describes. They
come to agree, but on an average of the blocks' eigenvalues, and each of those lies above the
matrix's smallest. LOBPCG then finds the true value.
"""

import math
from dataclasses import dataclass

import numpy as np

from coop_direction.matrix.parameters import SolverParameters
from coop_direction.matrix.part import Part
from coop_direction.matrix.predictor import Prediction, train_and_predict
from coop_direction.spectrum.lobpcg.operations import Array, Exchange, Program, Reduce

ROUNDS = 100
_ROUNDS_A_SECOND = 10


@dataclass(frozen=True)
class Mixing:
    """One agent's k estimates before and after each round, and all agents' weighted mean."""

    prediction: Prediction
    history: Array
    published: Array


def predict_and_mix(part: Part, parameters: SolverParameters) -> Program[Mixing]:
    """Links fail for a round with probability `loss`, and values are up to `delay` old.

    Transports repair their own losses, so these faults are drawn here, from the seed: both ends
    of a link agree on them, and they are the same on every transport.
    """
    me = part.agent
    prediction = train_and_predict(part, parameters.k, parameters.seed)
    adjacent = parameters.adjacent(part.agents)
    oldest = math.ceil(parameters.delay * _ROUNDS_A_SECOND)
    weights, working, ages = {}, {}, {}
    for peer in adjacent[me]:
        random = np.random.default_rng([parameters.seed, min(me, peer), max(me, peer), 2])
        weights[peer] = 0.5 / max(len(adjacent[me]), len(adjacent[peer]))
        working[peer] = random.random(ROUNDS) >= parameters.loss
        ages[peer] = random.integers(oldest + 1, size=ROUNDS)
    history = np.tile(prediction.values, (ROUNDS + 1, 1))
    for now in range(ROUNDS):
        peers = [peer for peer in weights if working[peer][now]]
        got = yield Exchange({p: history[max(now - ages[p][now], 0), None] for p in peers})
        own = history[now]
        history[now + 1] = own + sum(weights[peer] * (got[peer][0] - own) for peer in peers)
    published = yield Reduce(history[-1] * len(part.rows) / part.size)
    return Mixing(prediction, history, published)
