"""Match the user's scorer to the nearest metric that databases store."""

from __future__ import annotations

from typing import Any

from sklearn.metrics import make_scorer, r2_score

from warmstart.evaluation.costs import Cost

_NEAREST: dict[str, dict[str, tuple[str, ...]]] = {
    "classification": {
        "balanced_accuracy": ("balanced_accuracy", "recall", "geometric_mean"),
        "average_precision": ("average_precision",),
        "f1_macro": ("f1", "fbeta", "jaccard", "matthews", "kappa", "precision"),
        "roc_auc": ("auc", "log_loss", "brier"),
    },
    "regression": {"mae": ("absolute", "pinball")},
}
_USUAL = {"classification": "accuracy", "regression": "nmse"}


def nmse(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """Return the squared error over that of predicting the mean of `y_true`."""
    return 1 - r2_score(y_true, y_pred, sample_weight=sample_weight)


nmse_scorer = make_scorer(nmse, greater_is_better=False)
"""Negated NMSE, for `scoring`: 0 is perfect, and -1 is as good as predicting the mean."""


def stored_metric(scorer: Any, task: str) -> str:
    """Return the stored metric that ranks configurations most like `scorer`, going by its name."""
    if isinstance(scorer, Cost):
        return scorer.name
    name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "")
    # These averages weigh every row alike, as accuracy does.
    if getattr(scorer, "_kwargs", {}).get("average") in ("micro", "weighted") and "auc" not in name:
        return _USUAL[task]
    matches = (metric for metric, words in _NEAREST[task].items() if any(w in name for w in words))
    return next(matches, _USUAL[task])
