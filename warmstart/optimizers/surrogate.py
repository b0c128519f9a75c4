"""A Gaussian process whose mean and covariance come from the neighbours.

With r_j(x) the regret of neighbour j, and m their weighted mean, the new problem's regret is

    constant + (1 + slope) m(x) + sum_j a_j (r_j(x) - m(x)) + smooth(x) + rough(x).

Inferring the a_j reweights the neighbours by how well they agree with the trials. `smooth`
is a Matern process for what they do not explain, and `rough` a short-range one for the noise
of cross-validation, which is shared by candidates that are almost the same.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from warmstart.features.distances import squared_distances

SLOPE = 0.25
SMOOTH, ROUGH, LENGTH = 0.25, 0.05, 0.3
ROUGH_LENGTH = 0.03
DOUBT = 1.0  # standard deviation of the log of SMOOTH, ROUGH and each LENGTH
UNCOVERED = 2.0
EXPLORATION = 1.0
_STEPS = 3


class Inputs(NamedTuple):
    """Points as the surrogate sees them."""

    coordinates: np.ndarray
    regrets: np.ndarray  # (n_neighbors, n_points)
    ignorance: np.ndarray  # from 0 where the neighbours are trusted to 1 where they say nothing


class Surrogate:
    """Predicts regret. Each `fit` moves the kernel's parameters on from the last one."""

    def __init__(self, weights: np.ndarray, n_coordinates: int) -> None:
        self._weights = weights
        # Distances grow with the number of dimensions, and so should the lengths.
        length = LENGTH * np.sqrt(max(n_coordinates, 2) / 2)
        self._usual = np.log([SMOOTH, ROUGH, *[length] * n_coordinates])
        self._logs = self._usual.copy()

    def _basis(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Return the prior mean, and rows whose inner products are the prior covariance."""
        mean = self._weights @ inputs.regrets
        deviations = np.sqrt(self._weights)[:, None] * (inputs.regrets - mean)
        return mean, np.vstack([deviations, SLOPE * mean, np.full(len(mean), 3.0)])

    def _generic(self, a: Inputs, b: Inputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the smooth covariance, its factor for length gradients, and the rough one."""
        smooth, rough, *lengths = np.exp(self._logs)
        r = np.sqrt(squared_distances(a.coordinates / lengths, b.coordinates / lengths))
        decay = np.outer(smooth * amplitude(a), smooth * amplitude(b)) * np.exp(-np.sqrt(3) * r)
        close = rough**2 * np.exp(-r * (LENGTH / ROUGH_LENGTH))
        return (1 + np.sqrt(3) * r) * decay, 3 * decay, close

    def fit(self, inputs: Inputs, regrets: np.ndarray) -> None:
        """Condition on the trials, after a few steps up the parameters' posterior density."""
        self._inputs = inputs
        mean, self._rows = self._basis(inputs)
        known = self._rows.T @ self._rows
        n_steps = _STEPS if len(mean) < 60 else 1
        for step in range(n_steps + 1):
            smooth, decay, close = self._generic(inputs, inputs)
            close.flat[:: len(mean) + 1] += 0.1 * close[0, 0] + 1e-6
            factor, _ = lapack.dpotrf(known + smooth + close, lower=True)
            self._root, _ = lapack.dtrtri(factor, lower=True)
            self._whitened = self._root @ (regrets - mean)
            if step == n_steps:
                break
            alpha = self._root.T @ self._whitened
            surprise = np.outer(alpha, alpha) - self._root.T @ self._root
            pull, x = surprise * decay, inputs.coordinates / np.exp(self._logs[2:])
            by_length = pull.sum(axis=1) @ x**2 - (x * (pull @ x)).sum(axis=0)
            gradient = np.array([np.vdot(surprise, smooth), np.vdot(surprise, close), *by_length])
            gradient -= (self._logs - self._usual) / DOUBT**2
            self._logs += np.clip(gradient / (1 / DOUBT**2 + len(mean) / 2), -0.3, 0.3)

    def expected_improvement(self, inputs: Inputs, target: float) -> np.ndarray:
        """Return how far each point is expected to lower the best regret so far."""
        mean, rows = self._basis(inputs)
        smooth, _, close = self._generic(self._inputs, inputs)
        explained = self._root @ (self._rows.T @ rows + smooth + close)
        variances = np.exp(2 * self._logs[:2])
        variance = (
            np.square(rows).sum(axis=0) + variances[0] * amplitude(inputs) ** 2 + variances[1]
        )
        variance -= np.square(explained).sum(axis=0)
        sd = EXPLORATION * np.sqrt(np.maximum(variance, 1e-12))
        z = (target - mean - self._whitened @ explained) / sd
        return sd * (z * ndtr(z) + np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi))


def amplitude(inputs: Inputs) -> np.ndarray:
    """Return how much room for surprise each point has; more where no neighbour has been."""
    return 1 + (UNCOVERED - 1) * inputs.ignorance
