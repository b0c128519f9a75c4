"""The scikit-learn search estimators, and advice without a search."""

from warmstart.search.pareto import ParetoSearchCV
from warmstart.search.plan import ColdStartWarning
from warmstart.search.single import WarmStartSearchCV
from warmstart.search.suggest import suggest

__all__ = ["ColdStartWarning", "ParetoSearchCV", "WarmStartSearchCV", "suggest"]
