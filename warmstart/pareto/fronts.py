"""Find a front, and measure it. Dominated, repeated and non-finite points never count."""

from __future__ import annotations

import moocore
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist


def is_nondominated(points: ArrayLike) -> np.ndarray:
    """Return which rows are on the front; of equal rows, the first.

    Examples
    --------
    >>> is_nondominated([[1, 2], [2, 1], [2, 2], [1, 2], [0, float("nan")]]).tolist()
    [True, True, False, False, False]
    """
    points = _as_table(points)
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    on_front = np.zeros(len(points), bool)
    if finite.size:
        rows = finite[np.unique(points[finite], axis=0, return_index=True)[1]]
        on_front[rows] = moocore.is_nondominated(points[rows])
    return on_front


def hypervolume(points: ArrayLike, reference: ArrayLike) -> float:
    """Return the volume that the points dominate, up to `reference`. Higher is better.

    Examples
    --------
    >>> hypervolume([[0.25, 0.5], [0.5, 0.25]], reference=[1, 1])
    0.5
    """
    front, reference = _front(points), np.asarray(reference, float)
    if not len(front):
        return 0.0
    if reference.shape != front.shape[1:]:
        raise ValueError(f"reference needs {front.shape[1]} values, not {reference.tolist()}.")
    return float(moocore.hypervolume(front, ref=reference))


def spacing(points: ArrayLike) -> float:
    """Return the standard deviation of each point's L1 distance to the nearest other.

    Lower is better. A front of fewer than two points has none, and gives NaN.
    """
    front = _front(points)
    if len(front) < 2:
        return np.nan
    return float(np.partition(cdist(front, front, "cityblock"), 1)[:, 1].std(ddof=1))


def maximum_spread(points: ArrayLike) -> float:
    """Return the diagonal of the front's bounding box. Higher is better."""
    front = _front(points)
    return float(np.linalg.norm(np.ptp(front, axis=0))) if len(front) else 0.0


def _as_table(points: ArrayLike) -> np.ndarray:
    points = np.asarray(points, float)
    if points.size and points.ndim != 2:
        raise ValueError(f"points must have a row for each point, but have shape {points.shape}.")
    return points if points.ndim == 2 else np.empty((0, 0))


def _front(points: ArrayLike) -> np.ndarray:
    return _as_table(points)[is_nondominated(points)]
