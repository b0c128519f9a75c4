"""Find the past problems nearest to a new one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from warmstart.database import MetaDatabase, Surface

N_NEIGHBORS = 64
BANDWIDTH = 0.12


class Neighbor(NamedTuple):
    """A past problem, and how much it counts."""

    name: str
    family: str
    distance: float
    weight: float
    surface: Surface


def neighbor_table(neighbors: Sequence[Neighbor]) -> pd.DataFrame:
    """Return the neighbours as users see them."""
    return pd.DataFrame([neighbor[:4] for neighbor in neighbors], columns=Neighbor._fields[:4])


def nearest(stored: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the nearest rows of `stored`, their distances, and weights that sum to 1.

    A distance is the mean gap, in standard deviations, over the features that both have.
    """
    known = np.isfinite(stored)
    counts = np.maximum(known.sum(axis=0), 1)
    deviations = stored - stored.sum(axis=0, where=known) / counts
    spread = np.sqrt(np.square(deviations).sum(axis=0, where=known) / counts)
    gaps = np.abs(stored - features) / np.where(spread > 1e-6, spread, np.nan)
    shared = np.isfinite(gaps)
    # With no feature in common, a problem is as far off as a random one.
    distances = np.where(
        shared.any(axis=1), gaps.sum(axis=1, where=shared) / np.maximum(shared.sum(axis=1), 1), 1.0
    )
    rows = np.argsort(distances, kind="stable")[:N_NEIGHBORS]
    weights = np.exp((distances[rows[0]] - distances[rows]) / BANDWIDTH)
    return rows, distances[rows], weights / weights.sum()


def find_neighbors(
    databases: Sequence[MetaDatabase],
    learner: str,
    task: str,
    measures: Sequence[str],
    features: Mapping[str, float],
) -> list[Neighbor]:
    """Return the nearest problems that have this learner's surface for the first measure."""
    catalogs = [
        database.catalog(learner, task, measures[0], list(features)) for database in databases
    ]
    places = [(i, row) for i, catalog in enumerate(catalogs) for row in range(len(catalog.ids))]
    if not places:
        return []
    stored = np.vstack([catalog.features for catalog in catalogs])
    rows, distances, weights = nearest(stored, np.array(list(features.values())))
    chosen = [places[row] for row in rows]
    surfaces = [
        iter(database.surfaces(learner, ids, [*measures, "fit_time", "capped"]))
        for i, database in enumerate(databases)
        for ids in [[catalogs[i].ids[row] for source, row in chosen if source == i]]
    ]
    return [
        Neighbor(catalogs[i].names[row], catalogs[i].families[row], d, w, next(surfaces[i]))
        for (i, row), d, w in zip(chosen, distances, weights, strict=True)
    ]
