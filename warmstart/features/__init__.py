"""Meta-features: a few numbers that describe a dataset."""

from __future__ import annotations

from typing import Any, Literal

import pandas as pd

from warmstart.features.default import default
from warmstart.features.papers import gomes, miranda
from warmstart.features.sample import Sample, Task, choose_rows, take_sample

__all__ = ["SETS", "Sample", "choose_rows", "meta_features", "take_sample"]

SETS = {"default": default, "gomes": gomes, "miranda": miranda}


def meta_features(
    X: Any,
    y: Any,
    features: Literal["default", "gomes", "miranda"] = "default",
    *,
    task: Task | None = None,
) -> pd.Series:
    """Describe a dataset, from a sample of at most 1,000 of its rows.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
        The data as the learner sees it. Categories and missing cells are allowed.
    y : array-like of shape (n_rows,)
        Class labels or numeric targets.
    features : {"default", "gomes", "miranda"}, default="default"
        The set that searches use, the 17 of Gomes et al. or the 8 of Miranda et al.
    task : {"classification", "regression"}, default=None
        If None, numbers with fractions or with many different values mean regression.

    Returns
    -------
    pandas.Series
        Finite floats, by name.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> meta_features(*load_iris(return_X_y=True), "miranda")["classes"].item()
    3.0
    """
    if not isinstance(features, str) or features not in SETS:
        raise ValueError(f"features must be one of {list(SETS)}, not {features!r}.")
    return pd.Series(SETS[features](take_sample(X, y, task)), dtype=float, name=features)
