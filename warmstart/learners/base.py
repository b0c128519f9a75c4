"""What a learner's module provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from warmstart.features import Sample

USUAL_GROWTH = 1.3


class FoldData(NamedTuple):
    """One fold, as the unfitted `estimator` sees it."""

    estimator: Any
    X: Any
    y: Any
    fit_params: dict[str, Any]
    X_test: Any


class QuickFit(NamedTuple):
    """A model that predicts from `X_test` what the plain fit would from the fold's test rows."""

    model: Any
    X_test: Any
    seconds_saved: float  # an estimate, to plan for the refit


class Shortcut(Protocol):
    """Work that all the candidates on one fold have in common."""

    def fit(self, params: Mapping[str, Any]) -> QuickFit | None:
        """Fit a candidate, or return None where it needs the plain fit."""


class Learner(ABC):
    """A kind of estimator: its default space, scale-free units, size and fast evaluation."""

    name: str
    """The key of its surfaces in a database."""

    estimators: tuple[type, ...]

    growth: float = USUAL_GROWTH
    """The power of the number of rows that its fit time grows with."""

    scope: str
    """What `covers` accepts, in words."""

    parameters: frozenset[str]
    """The parameters that its stored surfaces vary."""

    @abstractmethod
    def units(self, sample: Sample) -> Any:
        """Measure the scales of the data that the estimator's parameters are relative to."""

    @abstractmethod
    def default_space(self, estimator: Any, units: Any, metrics: set[str]) -> dict[str, Any]:
        """Return the space to search when the user gives none."""

    @abstractmethod
    def covers(self, params: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return which of these candidates the stored surfaces say anything about."""

    @abstractmethod
    def to_stored(self, params: Mapping[str, np.ndarray], units: Any) -> dict[str, np.ndarray]:
        """Convert columns of estimator parameters to the scale-free ones of a database."""

    @abstractmethod
    def embed(self, stored: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return coordinates in which a unit step is about the least that changes a score."""

    @abstractmethod
    def complexity(self, fitted: Any) -> float:
        """Return the size of a fitted estimator. Databases store it divided by the rows."""

    def shortcut(self, fold: FoldData, memory: float, n_folds: int) -> Shortcut | None:
        """Return the work to share on one of `n_folds` folds, within `memory` bytes for all."""
        return None
