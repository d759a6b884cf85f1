"""An undirected graph and the matrices that the paper builds from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Graph:
    """`links` holds each pair of neighbours once, as rows of two indices."""

    size: int
    links: Indices

    @classmethod
    def of(cls, size: int, links: ArrayLike) -> "Graph":
        return cls(size, np.asarray(links, dtype=np.intp).reshape(-1, 2))

    @cached_property
    def degrees(self) -> Indices:
        return np.bincount(self.links.ravel(), minlength=self.size)

    @cached_property
    def link_weights(self) -> Array:
        """1/max(d_i, d_j) for each link."""
        return 1.0 / self.degrees[self.links].max(axis=1)

    def adjacency(self, weighted: bool = False) -> Array:
        matrix = np.zeros((self.size, self.size))
        one, other = self.links.T
        matrix[one, other] = matrix[other, one] = self.link_weights if weighted else 1.0
        return matrix


def laplacian(adjacency: Array) -> Array:
    return np.diag(adjacency.sum(axis=1)) - adjacency
