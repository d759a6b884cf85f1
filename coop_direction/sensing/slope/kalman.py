"""Kalman filters that differ only in their process noise, run as interacting multiple models.

Each step mixes the filters' beliefs by the chance that the world has switched between them,
then weighs each by how well it predicted the measurements (Blom and Bar-Shalom, 1988).
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class FilterBank:
    """`means` is (models, states), and `covariances` (models, states, states)."""

    def __init__(self, chances: Floats, switching: float, states: int) -> None:
        self.weights = chances.copy()
        self.means = np.zeros((len(chances), states))
        self.covariances = np.zeros((len(chances), states, states))
        self._switches = (1 - switching) * np.eye(len(chances)) + switching * chances[:, None]

    @property
    def mean(self) -> Floats:
        return self.weights @ self.means

    def belief(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and covariance of rows @ state, over all models."""
        means = self.means @ rows.T
        mean = self.weights @ means
        apart = means - mean
        within = self.weights @ (rows @ self.covariances @ rows.T).reshape(len(means), -1)
        return mean, within.reshape(len(rows), -1) + (apart.T * self.weights) @ apart

    def variances(self) -> Floats:
        """A view of the covariances' diagonals, through which process noise is added."""
        return np.einsum("mii->mi", self.covariances)

    def resize(self, kept: list[int], added: int) -> None:
        """Keep some states, and append new ones that are known to be zero."""
        self.means = np.pad(self.means[:, kept], ((0, 0), (0, added)))
        covariances = self.covariances[:, kept][:, :, kept]
        self.covariances = np.pad(covariances, ((0, 0), (0, added), (0, added)))

    def define(self, state: int, row: Floats, value: float, variance: float) -> None:
        """Set a state of which nothing was known, from a measurement of it plus row @ state."""
        self.means[:, state] = value - self.means @ row
        shared = -self.covariances @ row
        self.covariances[:, state] = self.covariances[:, :, state] = shared
        self.covariances[:, state, state] = variance - shared @ row

    def mix(self) -> None:
        shares = self._switches * self.weights
        self.weights = shares.sum(axis=1)
        shares /= self.weights[:, None]
        means = shares @ self.means
        apart = self.means - means[:, None]
        within = shares @ self.covariances.reshape(len(means), -1)
        between = (apart.transpose(0, 2, 1) * shares[:, None]) @ apart
        self.means, self.covariances = means, within.reshape(between.shape) + between

    def predict(self, transitions: Floats) -> None:
        self.means = (transitions @ self.means[:, :, None])[:, :, 0]
        self.covariances = transitions @ self.covariances @ transitions.transpose(0, 2, 1)

    def update(self, rows: Floats, values: Floats) -> None:
        """Take in measurements of rows @ state, whose noise is independent with variance 1."""
        shared = rows @ self.covariances
        expected = shared @ rows.T + np.eye(len(rows))
        inverse = np.linalg.inv(expected)
        innovations = (values - self.means @ rows.T)[:, None]
        gains = inverse @ shared
        self.means += (innovations @ gains)[:, 0]
        covariances = self.covariances - shared.transpose(0, 2, 1) @ gains
        self.covariances = (covariances + covariances.transpose(0, 2, 1)) / 2
        surprise = (innovations @ inverse * innovations).sum(axis=(1, 2))
        surprise += np.linalg.slogdet(expected)[1]
        self.weights *= np.exp((surprise.min() - surprise) / 2)
        self.weights /= self.weights.sum()
