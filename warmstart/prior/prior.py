"""The neighbours' regret at any point of the user's space, and the seeds that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from warmstart.prior.interpolation import Interpolator, typical_gap
from warmstart.prior.neighbors import Neighbor
from warmstart.space import Space, distinct, is_new

POOL = 400
_WORST_REGRET = 1.6
_KNEE = 0.12
_REGRET_PER_STEP_OUTSIDE = 0.05
NEUTRAL = 0.4
_REGRET_PER_LOG_COST = 0.02


class Forecast(NamedTuple):
    """What the neighbours expect at some points."""

    points: np.ndarray
    regrets: np.ndarray  # (n_neighbors, n_points): 0 is a neighbour's best, 1 its median
    log_cost: np.ndarray
    covered: np.ndarray  # False where the regrets are only a neutral guess

    def take(self, which: np.ndarray) -> Forecast:
        """Return the forecast for some of the points."""
        points, regrets, log_cost, covered = self
        return Forecast(points[which], regrets[:, which], log_cost[which], covered[which])

    def join(self, other: Forecast) -> Forecast:
        """Return the forecast for these points and then the other's."""
        pairs = zip(self, other, (0, 1, 0, 0), strict=True)
        return Forecast(*(np.concatenate([a, b], axis) for a, b, axis in pairs))

    @classmethod
    def neutral(cls, points: np.ndarray, n_neighbors: int) -> Forecast:
        """Return the forecast of knowing nothing."""
        n = len(points)
        return cls(points, np.full((n_neighbors, n), NEUTRAL), np.zeros(n), np.zeros(n, bool))


class Prior:
    """The neighbours' surfaces over a space.

    `locate` maps points of `space` to the coordinates of `interpolator`, with NaN where the
    stored surfaces do not apply.

    Attributes
    ----------
    pool : Forecast
        For points spread over the space, and more around each neighbour's best.
    """

    def __init__(
        self,
        space: Space,
        neighbors: Sequence[Neighbor],
        interpolator: Interpolator,
        locate: Callable[[np.ndarray], np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self.neighbors = neighbors
        self.weights = np.array([neighbor.weight for neighbor in neighbors])
        self._interpolator, self._locate = interpolator, locate
        self._scale: tuple[np.ndarray, np.ndarray, float, float] | None = None
        self.pool = self.forecast(space.sample(space.size if space.size <= 4 * POOL else POOL, rng))
        if len(self.pool.points) < space.size:
            for radius in (0.06, 0.02):
                best = self.pool.points[self._preferences(self.pool).argmin(axis=1)]
                near = distinct(space.around(np.repeat(best, 2, axis=0), radius, rng))
                self.pool = self.pool.join(self.forecast(near[is_new(near, self.pool.points)]))

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Return which points the neighbours know something about."""
        return np.isfinite(self._locate(points)).all(axis=1)

    def forecast(self, points: np.ndarray) -> Forecast:
        """Return what the neighbours expect at these points."""
        forecast = Forecast.neutral(points, len(self.neighbors))
        located = self._locate(points)
        forecast.covered[:] = covered = np.isfinite(located).all(axis=1)
        if covered.any():
            losses, cost, outside = self._interpolator(located[covered])
            # Regret is relative to the user's space, which the first points are spread over.
            self._scale = self._scale or (
                losses.min(axis=1, keepdims=True),
                typical_gap(losses),
                np.median(cost),
                outside.min(),
            )
            best, gap, usual_cost, least_outside = self._scale
            regrets = np.clip((losses - best) / gap, -_KNEE / 2, _WORST_REGRET)
            regrets += _REGRET_PER_STEP_OUTSIDE * np.maximum(outside - least_outside, 0)
            # How bad the bad configurations are matters little.
            forecast.regrets[:, covered] = np.log1p(regrets / _KNEE) / np.log1p(1 / _KNEE)
            forecast.log_cost[covered] = cost - usual_cost
        return forecast

    def _preferences(self, forecast: Forecast) -> np.ndarray:
        """Return each neighbour's regrets, with ties going to what the others like, and is cheap."""
        common = self.weights @ forecast.regrets + 0.1 * forecast.log_cost
        return np.where(forecast.covered, forecast.regrets + 0.02 * common, np.inf)

    def seeds(self, n: int, tried: np.ndarray | None = None) -> list[tuple[np.ndarray, str]]:
        """Return up to `n` untried points and their origins: each neighbour's best in turn."""
        open_ = self.pool.covered.copy()
        if tried is not None:
            open_ &= is_new(self.pool.points, tried)
        preferences = self._preferences(self.pool)
        seeds: list[tuple[np.ndarray, str]] = []
        favourites = preferences.argmin(axis=1)
        while len(seeds) < n and open_.any():
            if (waiting := np.flatnonzero(open_[favourites])).size:
                neighbor, choice = waiting[0], favourites[waiting[0]]
            else:
                # Every neighbour's best has been taken; go round again for their next best.
                neighbor = np.count_nonzero(~open_) % len(self.neighbors)
                choice = np.where(open_, preferences[neighbor], np.inf).argmin()
            open_[choice] = False
            seeds.append((self.pool.points[choice], f"neighbor {self.neighbors[neighbor].name}"))
        return seeds

    def portfolio(self, n: int) -> np.ndarray:
        """Return up to `n` points, each lowering most the neighbours' regret with those before."""
        pool = self.pool.take(self.pool.covered)
        reached = np.full((len(self.neighbors), 1), np.inf)
        tie_break = 1e-3 * self.weights @ pool.regrets
        chosen: list[int] = []
        for _ in range(min(n, len(pool.points))):
            expected = self.weights @ np.minimum(pool.regrets, reached) + tie_break
            expected += _REGRET_PER_LOG_COST * pool.log_cost / (1 + len(chosen))
            expected[chosen] = np.inf
            chosen.append(int(expected.argmin()))
            reached = np.minimum(reached, pool.regrets[:, chosen[-1:]])
        return pool.points[chosen]
