"""Choose one point of a front."""

from __future__ import annotations

import numpy as np

from warmstart.pareto.fronts import is_nondominated


def preference_order(
    losses: np.ndarray, limits: np.ndarray | None = None, tolerance: float | None = None
) -> np.ndarray:
    """Return the acceptable rows of `losses`, the preferred one first. Lower is better.

    Rows above any of `limits` are not acceptable. With a `tolerance`, the preferred row is the
    best in the second column among those that near the best in the first. With only `limits`,
    it is the best in the first column that has none. With neither, it is the front's knee.
    """
    rows = np.flatnonzero(np.isfinite(losses).all(axis=1))
    rows = rows[np.lexsort(losses[rows].T[::-1])]
    if limits is not None:
        rows = rows[(losses[rows] <= limits).all(axis=1)]
    if not len(rows):
        return rows
    if tolerance is not None:
        too_far = losses[rows, 0] - losses[rows[0], 0] > tolerance + 1e-12
        near = rows[~too_far]
        return np.append(near[np.lexsort(losses[near, 1:].T[::-1])], rows[too_far])
    if limits is not None:
        return rows[np.argsort(losses[rows, np.isinf(limits).argmax()], kind="stable")]
    # With the front scaled to the unit cube, the knee bulges furthest towards the origin.
    front = losses[rows[is_nondominated(losses[rows])]]
    spans = np.ptp(front, axis=0)
    bulge = ((losses[rows] - front.min(axis=0)) / np.where(spans > 0, spans, 1)).sum(axis=1)
    return rows[np.argsort(bulge.round(12), kind="stable")]
