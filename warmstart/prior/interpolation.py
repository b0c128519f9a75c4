"""Read the neighbours' surfaces between, and beyond, the configurations that were measured."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from warmstart.features.distances import squared_distances
from warmstart.prior.neighbors import Neighbor

# A fit that was stopped at the iteration cap would have run about this much longer (in logs).
_CAPPED_COST = 2.5
_SMOOTHING = 0.05
_UNMEASURED = 0.4


class Interpolator:
    """Piecewise near-linear interpolation of the neighbours' measures, and of their mean cost."""

    def __init__(
        self,
        neighbors: Sequence[Neighbor],
        measures: Sequence[str | None],
        embed: Callable[[Mapping[str, np.ndarray]], np.ndarray],
    ) -> None:
        self.measures = measures
        # Neighbours that were measured at the same points share one linear solve.
        groups = defaultdict(list)
        for i, neighbor in enumerate(neighbors):
            groups[id(neighbor.surface.configurations)].append(i)
        self._offsets = np.empty((len(measures), len(neighbors), 1))
        self._groups = []
        for members in groups.values():
            points = embed(neighbors[members[0]].surface.configurations)
            flat = np.full(len(points), _UNMEASURED)
            stored = [neighbors[i].surface.measures for i in members]
            losses = np.array([[each.get(str(name), flat) for each in stored] for name in measures])
            # In logs, a cliff of terrible scores does not spill into the good ones beside it.
            offsets = losses.min(axis=-1, keepdims=True) - 0.3 * typical_gap(losses)
            self._offsets[:, members] = offsets
            cost = sum(neighbors[i].weight * _log_cost(neighbors[i]) for i in members)
            logs = np.log(losses - offsets).reshape(-1, len(points))
            self._groups.append((members, _Spline(points, np.vstack([logs, cost + 0 * flat]))))
        self._low = np.min([spline.low for _, spline in self._groups], axis=0)
        self._high = np.max([spline.high for _, spline in self._groups], axis=0)

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return losses, log costs, and how far outside the measured box each point is.

        The losses have shape (n_measures, n_neighbors, n_points).
        """
        losses, cost = np.empty((*self._offsets.shape[:2], len(points))), np.zeros(len(points))
        for members, spline in self._groups:
            values = spline(points)
            losses[:, members] = np.exp(values[:-1]).reshape(len(losses), len(members), -1)
            cost += values[-1]
        outside = np.abs(points - np.clip(points, self._low, self._high)).sum(axis=1)
        return losses + self._offsets, cost, outside


def typical_gap(losses: np.ndarray) -> np.ndarray:
    """Return each row's gap from its best to its median loss: the unit of regret."""
    gap = np.median(losses, axis=-1, keepdims=True) - losses.min(axis=-1, keepdims=True)
    return np.maximum(gap, 0.01)


def _log_cost(neighbor: Neighbor) -> np.ndarray:
    measures = neighbor.surface.measures
    return np.log(measures.get("fit_time", 1) + 1e-5) + _CAPPED_COST * measures.get("capped", 0)


class _Spline:
    """Kriging with a linear kernel, which is flat outside the box of its points.

    SciPy's `RBFInterpolator` does the same, in a time that rivals a small search's.
    """

    def __init__(self, points: np.ndarray, values: np.ndarray) -> None:
        self._points, self.low, self.high = points, points.min(axis=0), points.max(axis=0)
        self._means = values.mean(axis=1, keepdims=True)
        distances = np.sqrt(squared_distances(points, points))
        # A large constant makes minus the distance positive definite, and acts as the intercept.
        self._constant = 10 * distances.max() + 1
        gram = np.subtract(self._constant, distances, out=distances)
        gram.flat[:: len(gram) + 1] += _SMOOTHING
        factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
        self._coefficients = cho_solve(factor, (values - self._means).T, check_finite=False).T
        self._means += self._constant * self._coefficients.sum(axis=1, keepdims=True)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        distances = squared_distances(self._points, np.clip(points, self.low, self.high))
        return self._means - self._coefficients @ np.sqrt(distances, out=distances)
