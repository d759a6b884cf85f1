"""Symmetric matrices with known spectra."""

import decimal

import numpy as np
from scipy import sparse

SCALINGS = ("penalised", "tied", "blocks", "graded", "graded indefinite")


def with_spectrum(values, seed=0):
    """A dense matrix with these eigenvalues, and its eigenvectors as columns."""
    vectors = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(values),) * 2))[0]
    return (vectors * values) @ vectors.T, vectors


def path_laplacian(size):
    adjacency = sparse.diags([1.0, 1.0], [-1, 1], shape=(size, size))
    return (sparse.diags(np.ravel(adjacency.sum(axis=1))) - adjacency).tocsr()


def grid_laplacian(side):
    """The five-point Laplacian with fixed edges."""
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return sparse.kronsum(line, line).tocsr()


def grid_spectrum(side):
    line = 4 * np.sin(np.arange(1, side + 1) * np.pi / (2 * side + 2)) ** 2
    return np.sort(np.add.outer(line, line), axis=None)


def eigenvalues_below(matrix, bound):
    """How many there are, by Sylvester's law of inertia in arithmetic of 150 digits."""
    with decimal.localcontext() as context:
        context.prec = 150
        rows = [[decimal.Decimal(entry) for entry in row] for row in np.asarray(matrix).tolist()]
        for index, row in enumerate(rows):
            row[index] -= decimal.Decimal(bound)
        for index, pivots in enumerate(rows):
            columns = [column for column in range(index + 1, len(rows)) if pivots[column]]
            for place, other in enumerate(columns):
                ratio, row = pivots[other] / pivots[index], rows[other]
                for column in columns[place:]:
                    row[column] -= ratio * pivots[column]
        return sum(row[index] < 0 for index, row in enumerate(rows))


def misplaced_values(matrix, solution, largest):
    """The eigenvalues that are off by more than 1e-7 and 1e-14 of what their vectors touch."""
    sign, wrong = -1 if largest else 1, []
    for index, vector in enumerate(np.abs(solution.eigenvectors.T)):
        value = sign * solution.eigenvalues[index]
        error = 1e-7 * abs(value) + 1e-14 * vector @ abs(matrix) @ vector
        fewest, most = (eigenvalues_below(sign * matrix, value + side) for side in (-error, error))
        if not fewest <= index < most:
            wrong.append(sign * value)
    return wrong


def badly_scaled(kind, seed):
    """A matrix of up to 58 rows whose scales span up to 30 orders of magnitude, and options."""
    random = np.random.default_rng(seed)
    orders = random.uniform(6, 30)
    size = int(random.integers(3, 8)) ** 2
    base = random.choice(["path", "grid", "sparse"])
    if base == "sparse":
        half = random.normal(size=(size, size)) * (random.random((size, size)) < 3 / size)
        matrix = half + half.T + np.diag(abs(half + half.T).sum(axis=1) + 0.1)
    else:
        side = round(size**0.5)
        matrix = (grid_laplacian(side) if base == "grid" else path_laplacian(size)).toarray()
    rows = random.permutation(size)[: random.integers(1, size // 3 + 1)]
    if kind == "penalised":
        matrix[rows, rows] += 10.0**orders
    elif kind == "tied":  # Penalties that hold pairs of rows together.
        for row in rows[:3]:
            pair = np.ix_([row - 1, row], [row - 1, row])
            matrix[pair] += 10 ** (orders / 2) * np.array([[1, -1], [-1, 1]])
    elif kind == "blocks":
        matrix = sparse.block_diag([matrix, 10.0**orders * grid_laplacian(3)]).toarray()
    else:
        roots = 10 ** (orders / 2 * random.permutation(np.linspace(0, 1, size)))
        matrix += 0.1 * np.eye(size)
        if kind == "graded indefinite":
            matrix[rows, rows] *= -1
        matrix *= np.outer(roots, roots)
    return matrix * 10.0 ** random.integers(-20, 20), {
        "k": int(random.choice([1, 1, 2, 3, 5])),
        "largest": bool(random.random() < 0.3),
        "agents": int(random.choice([1, 2, 4, 10])),
        "seed": seed,
    }
