"""The scikit-learn search estimator, and advice without a search."""

from warmstart.search.estimator import WarmStartSearchCV
from warmstart.search.plan import ColdStartWarning
from warmstart.search.suggest import suggest

__all__ = ["ColdStartWarning", "WarmStartSearchCV", "suggest"]
