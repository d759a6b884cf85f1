"""Two-level additive Schwarz: about (A - shift·I)⁻¹, in two exchanges.

Each agent solves on its patch. Agent 0 also solves on the coarse space, in which every agent
has a few vectors that live on its own rows. The result is symmetric positive definite for
any shift, which is all that LOBPCG needs; a good shift only makes it faster.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.linalg import block_diag, qr
from scipy.sparse import diags

from coop_direction.matrix.factor import Solve, dense_factor, factor
from coop_direction.matrix.part import Part
from coop_direction.spectrum.lobpcg.operations import Array, Exchange, Program, Reduce

_MASS = -1  # In a report to agent 0, this stands in the place of a peer's number.


class Schwarz:
    def __init__(self, part: Part) -> None:
        self.shift = part.lowest
        self._part = part
        self._lift = np.zeros_like(part.scales)
        self._solve_patch: Solve = np.asarray
        self._basis: Array | None = None
        self._coarse_pencil: tuple[Array, Array] | None = None
        self._solve_coarse: Solve = np.asarray

    def begin(self) -> Program[None]:
        """Take the matrix for semidefinite unless a patch shows that it is not."""
        part = self._part
        shift = max(part.lowest, 0.0)
        solve = factor(part.patch, shift, part.scales)
        failures = yield Reduce(np.array([float(solve is None)]))
        if solve is None or failures[0]:
            self.move_shift(part.lowest, 1e-9 * abs(part.lowest))
        else:
            self.shift, self._solve_patch = shift, solve

    def pass_over(self, below: float) -> None:
        """From the next shift on, take rows with a diagonal below this for stiff, not negative.

        The iteration holds their eigenvectors already, and now seeks values far above them.
        """
        part = self._part
        self._lift = np.where(part.patch.diagonal() < below, 2 * part.scales, 0.0)
        self._basis = self._coarse_pencil = None

    def move_shift(self, shift: float, margin: float) -> None:
        """Factor again. A patch with an eigenvalue below the shift backs off, from `margin` up."""
        self.shift = shift
        self._solve_patch = np.asarray  # Frees the old factor before the new one is made.
        patch, scales = self._part.patch, self._part.scales
        if self._lift.any():
            patch = patch + diags(self._lift)
        self._solve_patch = _backing_off(lambda at: factor(patch, at, scales), shift, margin)
        self._factor_coarse(margin)

    def set_coarse_space(self, vectors: Array, margin: float) -> Program[None]:
        """Span the coarse space with own rows of `vectors`. Every agent gives equally many."""
        part, width = self._part, vectors.shape[1]
        own = len(part.rows)
        basis = np.zeros((own, width))
        # Orthogonal in the rows' own scales, or a stiff row's energy would be in every column.
        roots = np.sqrt(part.scales[:own, None] + abs(self.shift))
        basis[:, :own] = qr(vectors * roots, mode="economic", check_finite=False)[0] / roots
        # The matrix is symmetric, so each pair of agents works out its block once.
        earlier = {peer: span for peer, span in part.halo.borrowed.items() if peer < part.agent}
        got = yield Exchange(
            {peer: basis[rows] for peer, rows in part.halo.lent.items() if peer > part.agent},
            earlier,
        )
        blocks = {
            part.agent: basis.T @ (part.strip[:, :own] @ basis + self._lift[:own, None] * basis)
        }
        blocks[part.agent][own:, own:] = np.eye(max(width - own, 0))
        blocks[_MASS] = basis.T @ basis
        for peer, span in earlier.items():
            rows = part.halo.lent[peer]
            blocks[peer] = basis[rows].T @ (part.strip[rows][:, span] @ got[peer])
        report = np.array([np.append(peer, block) for peer, block in blocks.items()])
        self._basis = basis
        if part.agent:
            yield Exchange({0: report}, ())
        else:
            reports = yield Exchange({}, range(1, part.agents))
            self._coarse_pencil = _assemble({0: report, **reports}, width)
            self._factor_coarse(margin)

    def apply(self, residual: Array) -> Program[Array]:
        """Coarse terms travel as extra rows at the end of the parcels to and from agent 0."""
        part, basis = self._part, self._basis
        lent, borrowed = part.overlap.lent, part.overlap.borrowed
        hub = [] if basis is None else [0] if part.agent else list(range(1, part.agents))
        parcels = part.overlap.parcels(residual)
        terms = residual[:0] if basis is None else basis.T @ residual
        width = len(terms)
        if hub and part.agent:
            _append(parcels, 0, terms)
        got = yield Exchange(parcels, borrowed if part.agent else {*borrowed, *hub})

        pieces = (got[peer][: span.stop - span.start] for peer, span in borrowed.items())
        solved = self._solve_patch(np.concatenate([residual, *pieces]))
        parcels = {peer: solved[span] for peer, span in borrowed.items()}
        if basis is not None and not part.agent:
            terms = self._solve_coarse(np.concatenate([terms, *(got[p][-width:] for p in hub)]))
            for peer in hub:
                _append(parcels, peer, terms[peer * width : (peer + 1) * width])
        got = yield Exchange(parcels, {*lent, *hub} if part.agent else lent)

        search = np.array(solved[: len(residual)], order="C")
        for peer, rows in lent.items():
            search[rows] = search.take(rows, axis=0) + got[peer][: len(rows)]
        if basis is not None:
            search += basis @ (got[0][-width:] if part.agent else terms[:width])
        return search

    def _factor_coarse(self, margin: float) -> None:
        if self._coarse_pencil is not None:
            matrix, mass = self._coarse_pencil
            # The space holds the Ritz vectors, so a shift right at an eigenvalue is singular.
            self._solve_coarse = _backing_off(
                lambda at: dense_factor(matrix - at * mass), self.shift - 0.1 * margin, margin
            )


def _backing_off(attempt: Callable[[float], Solve | None], shift: float, margin: float) -> Solve:
    while (solve := attempt(shift)) is None:
        shift -= margin
        margin *= 8
    return solve


def _append(parcels: dict[int, Array], peer: int, rows: Array) -> None:
    parcels[peer] = np.concatenate([parcels[peer], rows]) if peer in parcels else rows


def _assemble(reports: Mapping[int, Array], width: int) -> tuple[Array, Array]:
    """The lower triangle of the coarse matrix, and the basis's inner products."""
    blocks, masses = np.zeros((len(reports), width, len(reports), width)), {}
    for agent, report in reports.items():
        for row in report:
            if row[0] == _MASS:
                masses[agent] = row[1:].reshape(width, width)
            else:
                blocks[agent, :, int(row[0])] = row[1:].reshape(width, width)
    mass = block_diag(*(masses[agent] for agent in sorted(masses)))
    return blocks.reshape(len(mass), -1), mass
