"""Describe the user's data as the learner will see it, after the estimator's earlier steps."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import _safe_indexing

from warmstart import _sklearn
from warmstart.evaluation import Stem, find_learner
from warmstart.evaluation.stem import inner_estimator
from warmstart.features import Sample, choose_rows, take_sample
from warmstart.features.default import VERSION, default
from warmstart.features.sample import Task
from warmstart.learners import Learner

_MOST_ROWS = 2000


def stored_features(sample: Sample) -> dict[str, float]:
    """Return the default meta-features under the names that databases keep them by."""
    return {f"{name}@{VERSION}": value for name, value in default(sample).items()}


class Description(NamedTuple):
    """The data that a learner sees, reduced to a few numbers."""

    task: Task
    features: dict[str, float]
    units: Any


class Dataset:
    """The training `rows` of one fold, of which a bounded part is described.

    After `deadline`, on the `perf_counter` clock, only what is essential should be.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        rows: np.ndarray | None = None,
        fit_params: dict[str, Any] | None = None,
        deadline: float = math.inf,
    ) -> None:
        self._X, self._y, self._n_rows = X, y, _sklearn.count_rows(X)
        self._rows = np.arange(self._n_rows)[slice(None) if rows is None else np.asarray(rows)]
        # Only a whole pipeline knows where routed metadata goes.
        self._fit_params = {} if get_config()["enable_metadata_routing"] else fit_params or {}
        self.deadline = deadline
        self._described: dict[Any, Description] = {}

    def describe(self, estimator: Any, learner: Learner, key: Any = ()) -> Description:
        """Describe the input of `estimator`'s learner. Equal keys mean equal earlier steps."""
        if self._y is None:
            raise ValueError("The estimator requires y to be passed, but the target y is None.")
        if key not in self._described:
            # In their own order, in case an earlier step depends on it.
            some = self._rows[np.sort(choose_rows(len(self._rows), _MOST_ROWS))]
            try:
                X, y = self._transform(estimator, some)
            except ValueError:
                if len(some) == len(self._rows):
                    raise
                # A step may need more rows, as a vectoriser with min_df does.
                X, y = self._transform(estimator, self._rows)
            is_class = is_classifier(find_learner(estimator)[1])
            sample = take_sample(X, y, "classification" if is_class else "regression", self._n_rows)
            self._described[key] = Description(
                sample.task, stored_features(sample), learner.units(sample)
            )
        return self._described[key]

    def _transform(self, estimator: Any, rows: np.ndarray) -> tuple[Any, Any]:
        X, y = _safe_indexing(self._X, rows), _safe_indexing(self._y, rows)
        stem = Stem(estimator, X, y, _sklearn.slice_params(self._X, self._fit_params, rows), ())
        X, y, rest = stem.X, stem.y, stem.rest
        # What a stem cannot split exactly, such as a resampling pipeline, can still be imitated.
        while inner := inner_estimator(rest):
            for _, step in getattr(rest, "steps", [])[:-1]:
                if hasattr(step, "fit_resample"):
                    X, y = step.fit_resample(X, y)
                elif hasattr(step, "fit"):
                    X = make_pipeline(step).fit_transform(X, y)
            rest = inner[1]
        return X, y
