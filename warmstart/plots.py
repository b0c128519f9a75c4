"""Pictures of a search. Matplotlib comes with pymoo, and is imported only here."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes


def plot_front(search: Any, x: str | None, y: str | None, ax: Axes | None) -> Axes:
    """Draw `ParetoSearchCV.plot_front`."""
    front, results = search.pareto_front_, search.cv_results_
    names = list(front.columns[1:])
    y = y or next(name for name in names if name != x)
    x = x or next(name for name in names if name != y)
    if not {x, y} <= set(names):
        raise ValueError(f"x and y must be among the objectives {names}, not {x!r} and {y!r}.")
    ax = ax or plt.subplots(layout="constrained")[1]
    trials = np.array([results[f"mean_test_{x}"], results[f"mean_test_{y}"]])
    is_seed = np.array([origin.startswith(("neighbor", "prior")) for origin in results["origin"]])
    ax.plot(*trials, ".", color="0.65", label="trials")
    # Seen along two of more objectives, a front is no curve.
    ax.plot(front[x], front[y], "o-" if len(names) == 2 else "o", color="C0", label="Pareto front")
    if is_seed.any():
        ax.plot(*trials[:, is_seed], "s", ms=11, mfc="none", color="C2", label="seeds")
    if hasattr(search, "best_index_"):
        ax.plot(*trials[:, search.best_index_], "*", ms=16, color="C3", label="chosen")
    # Poor trials can lie so far off that the front would shrink to a dot.
    shown = np.hstack([front[[x, y]].T, trials[:, is_seed]])
    for axis, low, high in zip("xy", np.nanmin(shown, 1), np.nanmax(shown, 1), strict=True):
        if margin := (high - low) / 3:
            ax.set(**{f"{axis}lim": (low - margin, high + margin)})
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.legend()
    return ax
