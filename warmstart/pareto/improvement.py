"""The expected gain in hypervolume from a point with independent log-normal coordinates."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtr

_MOST_BOXES = 300


def open_boxes(front: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tile what `front` does not dominate, from 0 to `reference`; return the boxes' corners."""
    low, high = np.zeros((1, len(reference))), reference[None].astype(float)
    for point in front[np.argsort(front[:, 0])]:
        cut = (point < high).all(axis=1)
        lows, highs, corner = [low[~cut]], [high[~cut]], low[cut]
        for i, value in enumerate(point):
            # Slice off what is better than the point in this objective.
            below = corner[:, i] < value
            lows.append(corner[below])
            highs.append(high[cut][below])
            highs[-1][:, i] = value
            corner[:, i] = np.maximum(corner[:, i], value)
        low, high = np.vstack(lows), np.vstack(highs)
        if len(low) > _MOST_BOXES:  # with many objectives, their number explodes
            largest = np.argsort((high - low).prod(axis=1))[-_MOST_BOXES:]
            low, high = low[largest], high[largest]
    return low, high


def expected_gain(
    mean: np.ndarray, sd: np.ndarray, front: np.ndarray, reference: np.ndarray
) -> np.ndarray:
    """Return each candidate's expected gain.

    `mean` and `sd` describe the logs, and have shape (n_objectives, n_candidates).
    """
    low, high = open_boxes(front, reference)
    volumes = np.ones((len(low), mean.shape[1]))
    for i in range(len(reference)):
        edges, which = np.unique([low[:, i], high[:, i]], return_inverse=True)
        which, edges = which.reshape(2, -1), edges[:, None]
        z = (np.log(edges + 1e-300) - mean[i]) / sd[i]
        # How far below each edge the candidate is expected to lie.
        shortfall = edges * ndtr(z) - np.exp(np.minimum(mean[i] + sd[i] ** 2 / 2, 50)) * ndtr(
            z - sd[i]
        )
        volumes *= shortfall[which[1]] - shortfall[which[0]]
    return volumes.sum(axis=0)
