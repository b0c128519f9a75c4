"""Cases that are harder than the dense SVM grid with its true neighbours."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np
from optuna.distributions import FloatDistribution

from studies import boosting_table
from studies.cases import METRICS, Case, Columns, index, stored_features, svm_case
from studies.measure import MEASUREMENTS
from warmstart.database import Surface
from warmstart.prior import Neighbor
from warmstart.prior.neighbors import nearest
from warmstart.space import Space

_HISTORY = 30


def thinned(name: str) -> Case:
    """Every neighbour keeps only 30 configurations, as after a user's own random search."""
    case, rng = svm_case(name), np.random.default_rng(0)
    neighbors = []
    for neighbor in case.neighbors:
        stored = neighbor.surface
        third = [*stored.configurations.values()][2]
        kept = rng.choice(np.flatnonzero(third == third[0]), _HISTORY, replace=False)
        parts = ({k: v[kept] for k, v in part.items()} for part in vars(stored).values())
        neighbors.append(neighbor._replace(surface=Surface(*parts)))
    return replace(case, neighbors=neighbors)


def misleading(name: str) -> Case:
    """Every neighbour's surface is upside down: its worst configurations look best."""
    case = svm_case(name)
    neighbors = []
    for neighbor in case.neighbors:
        flipped = {
            METRICS[case.task]: 2 - np.minimum(neighbor.surface.measures[METRICS[case.task]], 2)
        }
        neighbors.append(
            neighbor._replace(surface=Surface(neighbor.surface.configurations, flipped))
        )
    return replace(case, neighbors=neighbors)


def shifted(name: str) -> Case:
    """Every neighbour's gamma is a thousand times too small, as with the wrong preprocessing."""
    case = svm_case(name)
    designs = {id(n.surface.configurations): n.surface.configurations for n in case.neighbors}
    moved = {key: design | {"gamma": design["gamma"] / 1000} for key, design in designs.items()}
    neighbors = [
        n._replace(surface=Surface(moved[id(n.surface.configurations)], n.surface.measures))
        for n in case.neighbors
    ]
    return replace(case, neighbors=neighbors)


@cache
def boosting_losses(task: str) -> dict[str, np.ndarray]:
    """Return the small LightGBM table, by dataset."""
    paths = sorted((MEASUREMENTS / "boosting").glob("*.npz"))
    return {p.stem: np.load(p)["loss"].astype(float) for p in paths if index().task[p.stem] == task}


def _embed(columns: Columns) -> np.ndarray:
    return 6 * np.column_stack([columns[name].astype(float) for name in boosting_table.RANGES])


def boosting(name: str) -> Case:
    """LightGBM in six dimensions; neighbours know only half of the 128 configurations."""
    task = index().task[name]
    table = boosting_losses(task)
    design = dict(zip(boosting_table.RANGES, boosting_table.design().T, strict=True))
    half = {key: values[: len(values) // 2] for key, values in design.items()}
    others = [other for other in table if index().family[other] != index().family[name]]
    features = stored_features(task)
    found = nearest(features.loc[others].to_numpy(), features.loc[name].to_numpy())
    neighbors = []
    for row, distance, weight in zip(*found, strict=True):
        losses = table[others[row]].mean(axis=0)[: boosting_table.N_CONFIGURATIONS // 2]
        neighbors.append(
            Neighbor(others[row], "", distance, weight, Surface(half, {METRICS[task]: losses}))
        )
    space = Space(dict.fromkeys(design, FloatDistribution(0, 1)))
    cv, test = table[name][:-1].mean(axis=0), table[name][-1]
    return Case(
        name, task, space, dict, _embed, _embed(design), cv, test, np.ones_like(cv), neighbors
    )
