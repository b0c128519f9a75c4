"""What a learner's module provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from warmstart.features import Sample


class Shortcut(Protocol):
    """Work that all the candidates on one fold have in common."""

    def prepare(self, estimator: Any) -> tuple[Any, Any] | None:
        """Reconfigure `estimator`, and return training and test inputs that predict the same.

        Return None, and leave the estimator alone, where the plain fit is needed.
        """

    def seconds_saved(self, fitted: Any) -> float:
        """Estimate how much longer the plain fit would have taken."""


class Learner(ABC):
    """A kind of estimator: its default space, its scale-free units and its fast evaluation."""

    name: str
    """The key of its surfaces in a database."""

    estimators: tuple[type, ...]

    scope: str
    """What `covers` accepts, in words."""

    parameters: frozenset[str]
    """The parameters that its stored surfaces vary."""

    @abstractmethod
    def units(self, sample: Sample) -> Any:
        """Measure the scales of the data that the estimator's parameters are relative to."""

    @abstractmethod
    def default_space(self, estimator: Any, units: Any, metric: str) -> dict[str, Any]:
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

    def shortcut(self, X: Any, y: Any, X_test: Any, memory: float, n_folds: int) -> Shortcut | None:
        """Return the work to share on one of `n_folds` folds, within `memory` bytes for all."""
        return None
