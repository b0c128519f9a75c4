"""The Optuna plumbing that all optimisers share."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from warmstart._sklearn import one_blas_thread
from warmstart.prior import Prior
from warmstart.space import Space

Proposal = tuple[np.ndarray, str]
"""A point, and where it came from."""


@dataclass(frozen=True)
class History:
    """The trials before `trial`, in order. Higher values are better."""

    study: Study
    trial: FrozenTrial
    points: np.ndarray
    values: np.ndarray  # (n_trials, n_objectives); NaN if failed or running
    running: np.ndarray

    def __len__(self) -> int:
        return len(self.points)

    @property
    def comparable(self) -> np.ndarray:
        """The first objective, with trials that have none ranked last."""
        return np.where(np.isnan(self.values[:, 0]), -np.inf, self.values[:, 0])


class Optimizer(BaseSampler):
    """A sampler for a space that is known in advance. It never repeats a candidate."""

    n_seeds = 5

    def __init__(self, space: Space, prior: Prior | None, rng: np.random.Generator) -> None:
        self._space, self._prior, self._rng = space, prior, rng
        self._points: dict[int, np.ndarray] = {}

    @abstractmethod
    def _propose(self, history: History) -> Proposal:
        """Return the next point to try."""

    def expect_batches(self, size: int) -> None:
        """Prepare to be asked for `size` trials at a time."""

    @cached_property
    def _seeds(self) -> list[Proposal]:
        return self._prior.seeds(self.n_seeds) if self._prior else []

    def _random(self) -> Proposal:
        return self._space.snap(self._rng.random(len(self._space.axes))), "random"

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._space.distributions

    @one_blas_thread()
    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        history = self._history(study, trial)
        point, origin = self._propose(history)
        study._storage.set_trial_user_attr(trial._trial_id, "origin", origin)
        return self._space.to_optuna(self._space.untried(point, history.points, self._rng))

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        raise ValueError(f"{param_name!r} with {param_distribution} is not in the search's space.")

    def _history(self, study: Study, trial: FrozenTrial) -> History:
        # Under Hyperband, `study.get_trials` shows only one bracket.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)[: trial.number]
        for past in trials[len(self._points) :]:
            self._points[past.number] = self._space.from_optuna(past.params)
        points = np.reshape([self._points[t.number] for t in trials], (-1, len(self._space.axes)))
        signs = [1 if way == StudyDirection.MAXIMIZE else -1 for way in study.directions]
        values = np.array([t.values or [np.nan] * len(signs) for t in trials], float)
        values = values.reshape(-1, len(signs)) * signs
        values[np.isinf(values).any(axis=1)] = np.nan
        states = np.array([t.state for t in trials], int)
        if (complete := states == TrialState.COMPLETE).any():
            # A pruned trial's few folds may have been the easy ones.
            values = np.minimum(values, np.fmax.reduce(values[complete]))
        return History(study, trial, points, values, states == TrialState.RUNNING)
