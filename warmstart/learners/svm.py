"""Support vector machines with an RBF kernel."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import FloatDistribution
from scipy import sparse
from sklearn import config_context
from sklearn.svm import SVC, SVR
from sklearn.utils import check_array, check_X_y
from sklearn.utils.extmath import row_norms

from warmstart.features import Sample
from warmstart.features.distances import distance_spread, rbf, squared_distances
from warmstart.learners.base import FoldData, Learner, QuickFit, Shortcut

_BALANCED_METRICS = {"balanced_accuracy", "f1_macro", "roc_auc", "average_precision"}
# With gamma times a squared norm above this, rounding shows in the kernel, and LibSVM's own
# rounding is then the only way to get LibSVM's scores.
_SAFE_REACH = 1e7


class Units(NamedTuple):
    """The scales of a dataset that an SVM's parameters depend on."""

    spread: float  # median squared distance between rows
    target: float  # standard deviation of y; 1 for classes
    named_gammas: dict[str, float]


class RbfSvm(Learner):
    """`SVC` and `SVR`: gamma is relative to the distances between rows, C and epsilon to y."""

    name = "rbf_svm"
    estimators = (SVC, SVR)
    growth = 2.0
    scope = "kernel='rbf'"
    parameters = frozenset({"C", "gamma", "epsilon", "class_weight"})

    def units(self, sample: Sample) -> Units:
        target = (sample.y - sample.y[0]).std() if sample.task == "regression" else 1.0
        named = _named_gammas(sample.X, sample.n_attributes)
        return Units(distance_spread(sample.X), float(target) or 1.0, named)

    def default_space(self, estimator: Any, units: Units, metric: str) -> dict[str, Any]:
        if estimator.kernel != "rbf":
            raise ValueError(
                f"There is no default space for kernel={estimator.kernel!r}, only for 'rbf'. "
                "Pass param_distributions."
            )
        space: dict[str, Any] = {
            "gamma": _log_range(2**-10, 2**8, 1 / units.spread),
            "C": _log_range(2**-5, 2**13, units.target),
        }
        if isinstance(estimator, SVR):
            # Both are in the units of y, so scikit-learn's defaults suit one scale only.
            defaults = SVR()
            if estimator.epsilon == defaults.epsilon:
                space["epsilon"] = _log_range(0.02, 0.8, units.target)
            if estimator.tol == defaults.tol:
                space["tol"] = [defaults.tol * units.target]
        elif estimator.class_weight is None and metric in _BALANCED_METRICS:
            space["class_weight"] = [None, "balanced"]
        return space

    def covers(self, params: Mapping[str, np.ndarray]) -> np.ndarray:
        return params["kernel"] == "rbf"

    def to_stored(self, params: Mapping[str, np.ndarray], units: Units) -> dict[str, np.ndarray]:
        stored = {
            "gamma": _floats(params["gamma"], units.named_gammas) * units.spread,
            "C": _floats(params["C"]) / units.target,
        }
        if "epsilon" in params:
            return stored | {"epsilon": _floats(params["epsilon"]) / units.target}
        # Weights of the user's own making lie somewhere between none and balanced.
        weights = params["class_weight"]
        balanced = np.where(weights == "balanced", 1.0, np.where(weights.astype(bool), 0.5, 0.0))
        return stored | {"balanced": balanced}

    def embed(self, stored: Mapping[str, np.ndarray]) -> np.ndarray:
        # An epsilon far below the noise acts like zero, hence the offset.
        third = (
            np.log2(np.abs(stored["epsilon"]) + 0.1) if "epsilon" in stored else stored["balanced"]
        )
        gamma, C = np.log2(np.clip([stored["gamma"], stored["C"]], 1e-30, 1e30))
        return np.column_stack([gamma, C, 3 * third])

    def complexity(self, fitted: Any) -> float:
        return len(fitted.support_)

    def shortcut(self, fold: FoldData, memory: float, n_folds: int) -> Shortcut | None:
        # The plain fit reports bad input, in the words that users know.
        with contextlib.suppress(ValueError, TypeError):
            X, _ = check_X_y(fold.X, fold.y, accept_sparse="csr", dtype=np.float64)
            X_test = check_array(fold.X_test, accept_sparse="csr", dtype=np.float64)
            size = 8 * X.shape[0] * (X.shape[0] + X_test.shape[0])
            if size <= memory and X.shape[1] == X_test.shape[1]:
                fold = fold._replace(X=X, X_test=X_test)
                return SharedKernel(fold, keep_distances=size * (n_folds + 1) <= memory)
        return None


class SharedKernel:
    """Hands LibSVM each candidate's Gram matrix, from distances computed once if they fit."""

    def __init__(self, fold: FoldData, *, keep_distances: bool) -> None:
        X = fold.X
        self._fold = fold
        self._width = X.nnz / X.shape[0] if sparse.issparse(X) else X.shape[1]
        self._named_gammas = _named_gammas(X, X.shape[1])
        self._reach = max(row_norms(rows, squared=True).max() for rows in (X, fold.X_test))
        self._keep_distances = keep_distances
        self._distances: np.ndarray | None = None

    def _measure(self) -> np.ndarray:
        X, X_test = self._fold.X, self._fold.X_test
        return squared_distances(
            (sparse.vstack if sparse.issparse(X) else np.vstack)([X, X_test]), X
        )

    def fit(self, params: Mapping[str, Any]) -> QuickFit | None:
        fold, n = self._fold, self._fold.X.shape[0]
        # On small data, `clone` and `set_params` would take longer than the solver.
        model = copy.copy(fold.estimator)
        vars(model).update(copy.deepcopy(params))
        gamma = _floats(np.array([model.gamma], object), self._named_gammas).item()
        if (
            model.kernel != "rbf"
            or not 0 <= gamma * self._reach < _SAFE_REACH
            or self._drops_rows()
        ):
            return None
        distances = self._measure() if self._distances is None else self._distances
        if self._keep_distances:
            self._distances = distances
        gram = rbf(distances, gamma, out=None if self._keep_distances else distances)
        model.kernel = "precomputed"
        with config_context(assume_finite=True):
            model.fit(gram[:n], fold.y, **fold.fit_params)
        # LibSVM would have computed at least one kernel column for each support vector.
        return QuickFit(model, gram[n:], len(model.support_) * n * (2e-8 + 5e-10 * self._width))

    def _drops_rows(self) -> bool:
        """LibSVM drops rows of no weight, and then reads the wrong columns of a Gram matrix."""
        weights = self._fold.fit_params.get("sample_weight")
        return weights is not None and not np.all(np.asarray(weights) > 0)


def _named_gammas(X: Any, n_columns: int) -> dict[str, float]:
    """Return what scikit-learn makes of gamma="scale" and "auto"."""
    if sparse.issparse(X):
        cells = X.shape[0] * n_columns
        variance = X.multiply(X).sum() / cells - (X.sum() / cells) ** 2
    else:
        variance = X.var()
    return {"scale": 1 / (n_columns * variance) if variance else 1.0, "auto": 1 / n_columns}


def _floats(values: np.ndarray, named: Mapping[str, float] | None = None) -> np.ndarray:
    """Convert a column to floats; what is neither a number nor a known name becomes NaN."""
    if values.dtype != object:
        return values.astype(float)
    named = named or {}
    return np.array(
        [v if isinstance(v, Real) else named.get(str(v), np.nan) for v in values], float
    )


def _log_range(low: float, high: float, unit: float) -> FloatDistribution:
    return FloatDistribution(low * unit, high * unit, log=True)
