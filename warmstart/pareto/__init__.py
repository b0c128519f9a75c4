"""Pareto fronts of points whose every column is to be minimised."""

from warmstart.pareto.fronts import hypervolume, is_nondominated, maximum_spread, spacing

__all__ = ["hypervolume", "is_nondominated", "maximum_spread", "spacing"]
