"""Compare tuners' curves. A table has a row for each task, dataset, tuner and budget."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import stats


def curves(table: pd.DataFrame, tuner: str, measure: str) -> pd.DataFrame:
    """Return one tuner's measure, by dataset and budget, averaged over any seeds."""
    return table[table.tuner == tuner].pivot_table(measure, "dataset", "trials")


def is_behind(ours: pd.DataFrame, theirs: pd.Series | pd.DataFrame) -> pd.Series:
    """Return, by budget, whether the paired mean difference exceeds one standard error."""
    difference = ours.sub(theirs, axis=0)
    return difference.mean() > difference.sem()


def reach(curve: pd.DataFrame, level: pd.Series) -> float:
    """Return the first budget from which a curve is never behind a level; infinity if none."""
    behind = is_behind(curve, level)
    settled = ~behind[::-1].cummax()[::-1]
    return float(settled.idxmax()) if settled.any() else np.inf


def geometric_mean(values: pd.Series) -> float:
    """Return the mean that suits ratios and times."""
    return float(stats.gmean(values))


def ranks(table: pd.DataFrame, measure: str, trials: int) -> pd.DataFrame:
    """Return each tuner's rank on each dataset at one budget; 1 is best."""
    return table[table.trials == trials].pivot_table(measure, "dataset", "tuner").rank(axis=1)


def critical_difference(n_tuners: int, n_datasets: int) -> float:
    """Return the gap in mean ranks that Nemenyi's test calls significant at 5%."""
    q = stats.studentized_range.ppf(0.95, n_tuners, np.inf) / np.sqrt(2)
    return q * np.sqrt(n_tuners * (n_tuners + 1) / (6 * n_datasets))


def overview(table: pd.DataFrame, reference: str, budgets: tuple[int, ...]) -> pd.DataFrame:
    """Return each tuner's means, and its trials to reach the `reference` tuner's 50."""
    rows = {}
    for task, part in table.groupby("task"):
        for tuner in part.tuner.unique():
            row: dict[str, float] = {}
            for measure, unit in (("regret", 1), ("test", 100)):
                curve = curves(part, tuner, measure)
                row |= {f"{measure} at {n}": unit * curve[n].mean() for n in budgets if n in curve}
                row[f"trials to {measure}"] = reach(curve, curves(part, reference, measure)[50])
            rows[task, tuner] = row
    return pd.DataFrame(rows).T
