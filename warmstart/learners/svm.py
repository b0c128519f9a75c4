"""Support vector machines with an RBF kernel."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import FloatDistribution
from sklearn.svm import SVC, SVR
from sklearn.utils import check_array, check_X_y

from warmstart.features import Sample
from warmstart.features.distances import distance_spread
from warmstart.learners.base import FoldData, Learner, Shortcut
from warmstart.learners.shared_kernel import SharedKernel, as_floats, named_gammas

_BALANCED_METRICS = {"balanced_accuracy", "f1_macro", "roc_auc", "average_precision"}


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
        named = named_gammas(sample.X, sample.n_attributes)
        return Units(distance_spread(sample.X), float(target) or 1.0, named)

    def default_space(self, estimator: Any, units: Units, metrics: set[str]) -> dict[str, Any]:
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
        elif estimator.class_weight is None and metrics & _BALANCED_METRICS:
            space["class_weight"] = [None, "balanced"]
        return space

    def covers(self, params: Mapping[str, np.ndarray]) -> np.ndarray:
        return params["kernel"] == "rbf"

    def to_stored(self, params: Mapping[str, np.ndarray], units: Units) -> dict[str, np.ndarray]:
        stored = {
            "gamma": as_floats(params["gamma"], units.named_gammas) * units.spread,
            "C": as_floats(params["C"]) / units.target,
        }
        if "epsilon" in params:
            return stored | {"epsilon": as_floats(params["epsilon"]) / units.target}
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


def _log_range(low: float, high: float, unit: float) -> FloatDistribution:
    return FloatDistribution(low * unit, high * unit, log=True)
