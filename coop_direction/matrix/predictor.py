"""One agent's neural network, trained to predict the smallest eigenvalues of its block.

The paper names no training set. Ours is variations on the agent's own block B: S(B - σI)S + σI
for random positive diagonal S that is constant on each of eight runs of rows. B itself is
held out. Labels are Ritz values in the lowest modes of B, exact for blocks of up to 24 rows.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_matrix, identity

from coop_direction.errors import InputError
from coop_direction.matrix.factor import factor
from coop_direction.matrix.lockstep import Traffic, run_lockstep
from coop_direction.matrix.part import Part
from coop_direction.matrix.scales import row_scales
from coop_direction.spectrum.lobpcg.iteration import Goal, Lobpcg
from coop_direction.spectrum.lobpcg.operations import Array, Program, through_root

_RUNS = 8
_MODES = 24
_SAMPLES = 120
_SPREAD = 0.15
_DENSE_ROWS = 500


@dataclass(frozen=True)
class Prediction:
    """The network's k values for the block, their true values, and the block's lowest modes.

    Every agent has equally many modes; those that a small block lacks are zero.
    """

    values: Array
    truth: Array
    modes: Array


def regressor_class() -> type:
    try:
        from sklearn.neural_network import MLPRegressor
    except ImportError:
        raise InputError(
            "the neural method needs scikit-learn: install the package's `neural` extra"
        ) from None
    return MLPRegressor


def train_and_predict(part: Part, k: int, seed: int) -> Prediction:
    """A block with fewer than k rows repeats its largest eigenvalue."""
    size = len(part.rows)
    random = np.random.default_rng([seed, part.agent, 1])
    block = csr_matrix(part.strip[:, :size])
    count = k + _MODES - 1
    values, modes = _lowest_modes(block, min(size, count), part.lowest, random)
    picks = np.minimum(np.arange(k), len(values) - 1)
    floor = min(2 * values[0], 0.0) - 1e-12 * part.norm
    runs = min(_RUNS, size)
    member = np.eye(runs)[np.arange(size) * runs // size]
    pooled = member.T @ (abs(block - floor * identity(size)) @ member)
    masses = np.array([(modes * inside[:, None]).T @ modes for inside in member.T])
    root = 1 / np.sqrt(values - floor)

    def features(scales: Array) -> Array:
        """What the network sees of a matrix: the size of its entries in each run of rows."""
        return np.log(scales * (scales @ pooled))

    # In the basis S⁻¹·modes the energy stays diagonal, and only the mass matrix changes.
    scales = np.exp(_SPREAD * random.standard_normal((_SAMPLES, runs)))
    inverse = np.linalg.eigvalsh(np.tensordot(scales**-2, masses, 1) * np.outer(root, root))
    labels = -np.log(np.maximum(inverse[:, ::-1][:, picks], 1e-3 / part.norm))
    inputs = features(scales)
    centre, offset = inputs.mean(axis=0), labels.mean(axis=0)
    network = regressor_class()(
        hidden_layer_sizes=(16,),
        activation="tanh",
        solver="lbfgs",
        max_iter=60,
        random_state=random.integers(2**31),
    )
    with warnings.catch_warnings():
        # The budget of steps is fixed; the prediction's error is reported beside it.
        warnings.filterwarnings("ignore", module="sklearn")
        network.fit((inputs - centre) / _SPREAD, np.squeeze(labels - offset))
    output = network.predict((features(np.ones((1, runs))) - centre) / _SPREAD)
    modes = np.pad(modes, ((0, 0), (0, count - modes.shape[1])))
    return Prediction(floor + np.exp(np.ravel(output) + offset), values[picks], modes)


def _lowest_modes(
    block: csr_matrix, count: int, lowest: float, random: np.random.Generator
) -> tuple[Array, Array]:
    size = block.shape[0]
    if size <= _DENSE_ROWS:
        return eigh(block.toarray(), subset_by_index=(0, count - 1))
    scales = row_scales(block)
    solve = (
        factor(block, max(lowest, 0.0), scales)
        or factor(block, lowest - 1e-9, scales)
        or np.asarray
    )

    def multiply(vectors: Array) -> Program[Array]:
        yield from ()
        return block @ vectors

    def precondition(vectors: Array) -> Program[Array]:
        yield from ()
        return solve(vectors)

    start = random.standard_normal((size, count))
    solver = Lobpcg(multiply, start, Goal(count - _MODES + 1, 1e-2, 1e-14), precondition)
    estimate = run_lockstep({0: through_root(solver.solve(30), 0, 1)}, Traffic())[0]
    return estimate.values, estimate.vectors
