"""What is known about each kind of estimator, one module to a learner."""

from __future__ import annotations

from typing import Any

from warmstart.learners.base import FoldData, Learner, Shortcut
from warmstart.learners.svm import RbfSvm

__all__ = ["LEARNERS", "FoldData", "Learner", "Shortcut", "learner_for"]

LEARNERS: list[Learner] = [RbfSvm()]


def learner_for(estimator: Any) -> Learner | None:
    """Return the learner that this estimator is an instance of, if any."""
    return next((known for known in LEARNERS if isinstance(estimator, known.estimators)), None)
