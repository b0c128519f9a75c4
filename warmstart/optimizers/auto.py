"""The default optimiser: Bayesian optimisation that the neighbours guide throughout."""

from __future__ import annotations

import numpy as np

from warmstart.optimizers.base import History, Optimizer, Proposal
from warmstart.optimizers.surrogate import Inputs, Surrogate
from warmstart.prior import Forecast, Prior
from warmstart.prior.prior import NEUTRAL, POOL
from warmstart.space import Space, is_new

THRIFT = 0.25
SCATTER = 0.05
COLD_SCATTER = 0.4
HALF_LIFE = 20
POWER = 3
MARGIN = 0.04
_COLD_TRIALS = 5
_MOST_TRIALS = 200  # that the surrogate is fitted to
_FRESH = 96


class Auto(Optimizer):
    """Tries the candidate with the highest expected improvement, for its cost."""

    def __init__(self, space: Space, prior: Prior | None, rng: np.random.Generator) -> None:
        super().__init__(space, prior, rng)
        self._weights = prior.weights if prior else np.full(32, 1 / 32)
        self._pool = prior.pool if prior else self._forecast(space.sample(POOL, rng))
        self._tried = self._promising = self._pool.take(np.arange(0))
        self._surrogate = Surrogate(self._weights, space.embed(self._pool.points[:1]).shape[1])
        self._scatter = rng.standard_normal((len(self._weights), _MOST_TRIALS))

    def _forecast(self, points: np.ndarray) -> Forecast:
        if self._prior:
            return self._prior.forecast(points)
        return Forecast.neutral(points, len(self._weights))

    def _inputs(self, forecast: Forecast, trust: float) -> Inputs:
        regrets = trust * forecast.regrets + (1 - trust) * NEUTRAL
        return Inputs(self._space.embed(forecast.points), regrets, 1 - trust * forecast.covered)

    def _propose(self, history: History) -> Proposal:
        if np.isnan(history.scores).all() or (not self._prior and len(history) < _COLD_TRIALS):
            return self._opening(history)
        # A running trial counts as middling, which sends a batch's other trials elsewhere.
        scores = np.where(history.running, np.nanmedian(history.scores), history.comparable)
        order = np.argsort(-scores, kind="stable")
        # One forecast serves the trials that are new and the fresh candidates.
        latest = history.points[len(self._tried.points) :]
        forecast = self._forecast(np.vstack([latest, self._fresh(history.points[order[:3]])]))
        is_trial = np.arange(len(forecast.points)) < len(latest)
        self._tried = self._tried.join(forecast.take(is_trial))
        options = self._pool.join(forecast.take(~is_trial))
        options = options.take(is_new(options.points, history.points))
        if not len(options.points):
            return self._random()

        if len(order) > _MOST_TRIALS:
            half = _MOST_TRIALS // 2
            order = np.append(order[:half], np.sort(order[half:])[-half:])
        trust = 1 / (1 + (len(history) / HALF_LIFE) ** POWER)
        tried = self._inputs(self._tried.take(order), trust)
        regrets, target = self._as_regrets(scores[order], tried)
        self._surrogate.fit(tried, regrets)
        worth = self._surrogate.expected_improvement(self._inputs(options, trust), target - MARGIN)
        ranking = np.argsort(-worth * np.exp(-THRIFT * options.log_cost))
        self._promising = options.take(ranking[:4])
        return options.points[ranking[0]], "surrogate"

    def _opening(self, history: History) -> Proposal:
        """Choose without scores. If the prior's first few all fail, look elsewhere."""
        n_failed = np.count_nonzero(~history.running)
        if self._prior and n_failed < 3:
            points = self._prior.portfolio(len(history) + 1)
            if (new := is_new(points, history.points)).any():
                return points[new][0], "prior"
        if not self._prior and len(history) < len(self._pool.points) < self._space.size:
            return self._pool.points[len(history)], "random"
        return self._random()

    def _fresh(self, best: np.ndarray) -> np.ndarray:
        """Return candidates around the best trials and the last step's favourites, and anywhere."""
        rng, space = self._rng, self._space
        if len(self._pool.points) == space.size:
            return best[:0]
        centres = np.vstack([best[:1], best, self._promising.points])
        radii = np.exp(rng.uniform(np.log(0.01), np.log(0.25), (_FRESH, 1)))
        near = space.around(centres[np.arange(_FRESH) % len(centres)], radii, rng)
        return np.vstack([near, space.snap(rng.random((_FRESH // 4, len(space.axes))))])

    def _as_regrets(self, scores: np.ndarray, tried: Inputs) -> np.ndarray:
        """Give the k-th best trial the regret that the prior expects of the k-th best of them.

        Only the order of the scores is used, so any metric works, at any scale, and one
        terrible score cannot flatten the differences between the good ones.
        """
        scatter = (SCATTER + COLD_SCATTER * tried.ignorance) * self._scatter[:, : len(scores)]
        expected = self._weights @ np.sort(tried.regrets + scatter, axis=1)
        _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
        totals = np.add.reduceat(expected, np.cumsum(sizes) - sizes)
        return (totals / sizes)[tie], expected[0]
