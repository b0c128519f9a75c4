"""Fit and score candidates on cross-validation folds, doing shared work once."""

from warmstart.evaluation.evaluator import Evaluator, Fit
from warmstart.evaluation.stem import Stem, configure, find_learner
from warmstart.evaluation.workers import Workers, start_workers

__all__ = ["Evaluator", "Fit", "Stem", "Workers", "configure", "find_learner", "start_workers"]
