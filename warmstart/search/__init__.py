"""The scikit-learn search estimators, and advice without a search."""

from warmstart.search.advice import suggest
from warmstart.search.pareto import ParetoSearchCV
from warmstart.search.plan import ColdStartWarning
from warmstart.search.single import WarmStartSearchCV

__all__ = ["ColdStartWarning", "ParetoSearchCV", "WarmStartSearchCV", "suggest"]
