"""The meta-features of Gomes et al. (2012) and Miranda et al. (2012)."""

from __future__ import annotations

import numpy as np
from scipy import stats

from warmstart.features.sample import Sample


def gomes(sample: Sample) -> dict[str, float]:
    """Return the 17 meta-features for regression. Classes count as their numbers."""
    X, numeric = sample.columns()
    y = sample.y.astype(float)
    Z, target = standardize(X), standardize(y)
    relevance = np.abs(target @ Z) / len(y)
    trimmed = stats.trimboth(Z[:, numeric], 0.05).std(axis=0) if numeric.any() else np.zeros(0)
    outlier_share = mean(_has_outliers(X[:, numeric]))
    variation = y.std() / y.mean() if abs(y.mean()) > 1e-12 * y.std() else 1e12 * y.any()
    return {
        "examples": sample.n_rows,
        "attributes": sample.n_attributes,
        "examples_per_attribute": sample.n_rows / sample.n_attributes,
        "max_target_correlation": relevance.max(initial=0),
        "max_continuous_target_correlation": relevance[numeric].max(initial=0),
        "sd_over_trimmed_sd": mean(1 / trimmed[trimmed > 1e-9]),
        "attributes_with_outliers": outlier_share * sample.numeric.sum(),
        "share_with_outliers": outlier_share,
        "target_variation": variation,
        "target_sparsity": float(np.digitize(abs(variation), [0.2, 0.5])),
        "target_has_outliers": float(_has_outliers(y)),
        "target_stationarity": y.std() > y.mean(),
        "r2_numeric": _r2(Z[:, numeric], target),
        "r2_binarized": _r2(Z, target),
        "attribute_correlation": _mean_correlation(Z),
        "target_correlation": mean(relevance),
        "dispersion_gain": mean(_best_split_gains(Z, target)),
    }


def miranda(sample: Sample) -> dict[str, float]:
    """Return the 8 meta-features for classification."""
    X, _ = sample.columns()
    Z = standardize(X)
    counts = np.unique(sample.y, return_counts=True)[1]
    return {
        "examples": sample.n_rows,
        "attributes": sample.n_attributes,
        "classes": len(counts),
        "attribute_correlation": _mean_correlation(Z),
        "skewness": mean(Z * Z * Z),
        "kurtosis": mean(np.square(Z * Z) - 3),
        # Zero and negative cells have no logarithm, so this is over the non-zero magnitudes.
        "geometric_mean": np.exp(mean(np.log(np.abs(X[X != 0])))),
        "class_entropy": stats.entropy(counts, base=2),
    }


def standardize(X: np.ndarray) -> np.ndarray:
    """Give columns mean 0 and variance 1; constant ones become 0."""
    shifted = X - X[0]
    spread = shifted.std(axis=0)
    return (shifted - shifted.mean(axis=0)) / np.where(spread > 0, spread, 1)


def mean(values: np.ndarray) -> float:
    """Return the mean, or 0 if there is nothing to average."""
    return float(values.mean()) if values.size else 0.0


def _has_outliers(X: np.ndarray) -> np.ndarray:
    if not X.size:
        return np.zeros(0)
    low, high = np.quantile(X, [0.25, 0.75], axis=0)
    return (np.abs(X - (low + high) / 2) > 2 * (high - low)).any(axis=0)


def _mean_correlation(Z: np.ndarray) -> float:
    return mean(np.abs(Z.T @ Z / len(Z))[np.triu_indices(Z.shape[1], 1)])


def _r2(Z: np.ndarray, target: np.ndarray) -> float:
    return mean(np.square(Z @ np.linalg.lstsq(Z, target)[0])) if Z.size else 0.0


def _best_split_gains(Z: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the share of the target's variance that each column's best split removes."""
    order = np.argsort(Z, axis=0)
    left = np.arange(1, len(Z))[:, None]
    gains = np.cumsum(target[order], axis=0)[:-1] ** 2 / (left * (len(Z) - left))
    can_split = np.diff(np.take_along_axis(Z, order, axis=0), axis=0) > 0
    return (gains * can_split).max(axis=0)
