"""Measured problems on which a search can be replayed. Nothing here needs the corpus."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import pandas as pd
from optuna.distributions import FloatDistribution
from scipy.spatial import KDTree

from studies import svm_surface
from studies.measure import MEASUREMENTS
from warmstart.database import MetaDatabase
from warmstart.features import take_sample
from warmstart.learners.svm import RbfSvm
from warmstart.prior import Neighbor, Prior, find_neighbors
from warmstart.prior.dataset import stored_features as features_of
from warmstart.prior.interpolation import Interpolator, typical_gap
from warmstart.prior.neighbors import nearest
from warmstart.space import Space

METRICS = {"classification": "accuracy", "regression": "nmse"}
# What a careful user would search on standardised data.
CAREFUL = {
    "C": FloatDistribution(0.01, 1000, log=True),
    "gamma": FloatDistribution(1e-4, 1, log=True),
}

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Case:
    """A problem whose scores are looked up: a candidate gets those of the nearest stored cell."""

    name: str
    task: str
    space: Space
    to_stored: Callable[[Columns], Columns]  # from the space's parameters to the stored ones
    embed: Callable[[Columns], np.ndarray]
    cells: np.ndarray  # the embedded configurations
    cv: np.ndarray
    test: np.ndarray
    seconds: np.ndarray
    neighbors: Sequence[Neighbor] = ()
    default: Mapping[str, float] = field(default_factory=dict)
    complexity: np.ndarray = field(default_factory=lambda: np.empty(0))

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Return the coordinates of points of the space."""
        axes = list(enumerate(self.space.axes))[1:]
        return self.embed(
            self.to_stored({a.name: a.dimension.values(points[:, i]) for i, a in axes})
        )

    def lookup(self, params: Mapping[str, float]) -> int:
        """Return the cell of a candidate."""
        located = self.embed(self.to_stored({k: np.array([v]) for k, v in params.items()}))
        return int(np.square(self.cells - located).sum(axis=1).argmin())

    def prior(self, rng: np.random.Generator, neighbors: Sequence[Neighbor] = ()) -> Prior:
        """Return the prior that a search would have."""
        neighbors = neighbors or self.neighbors
        interpolator = Interpolator(neighbors, [METRICS[self.task]], self.embed)
        return Prior(self.space, neighbors, interpolator, self.locate, rng)

    @cached_property
    def _reached(self) -> np.ndarray:
        """The CV losses of the cells that the space reaches."""
        points = self.space.sample(8192, np.random.default_rng(0))
        return self.cv[np.unique(KDTree(self.cells).query(self.locate(points))[1])]

    @property
    def gap(self) -> float:
        """The unit of regret: from the best to the median cell of the space."""
        return typical_gap(self._reached).item()

    @cached_property
    def regret(self) -> np.ndarray:
        """Each cell's CV regret."""
        return np.maximum(self.cv - self._reached.min(), 0) / self.gap


@cache
def index() -> pd.DataFrame:
    """Return the measured problems, by their names in the database."""
    return pd.read_csv(MEASUREMENTS / "index.csv", index_col="name")


def datasets(split: str, task: str | None = None) -> list[str]:
    """Return the datasets of one split ("develop", "report" or "all") and one task or both."""
    table = index().query("variant == 'main'")
    table = table[table.task == task] if task else table
    return list(table.index if split == "all" else table.index[table.split == split])


def database_for(name: str) -> MetaDatabase:
    """Return the shipped database without a dataset's family.

    The families that are set aside stay out of the `develop` datasets' databases too, so
    that they have no say in the design.
    """
    table = index()
    families = {table.family[name]}
    if table.split[name] == "develop":
        families |= set(table.family[table.split == "report"])
    return MetaDatabase.shipped().without(families=families)


@cache
def stored_features(task: str) -> pd.DataFrame:
    """Return the default meta-features that the shipped database has for a task."""
    X = np.random.default_rng(0).normal(size=(10, 2))
    names = list(features_of(take_sample(X, np.arange(10) % 2, task)))  # type: ignore[arg-type]
    catalog = MetaDatabase.shipped().catalog(RbfSvm.name, task, METRICS[task], names)
    return pd.DataFrame(catalog.features, catalog.names, names)


def _others(name: str, candidates: Sequence[str]) -> dict[str, int]:
    """Return the database ids of the candidates that a dataset may learn from."""
    task = index().task[name]
    catalog = database_for(name).catalog(RbfSvm.name, task, METRICS[task], [])
    ids = dict(zip(catalog.names, catalog.ids, strict=True))
    return {other: ids[other] for other in candidates if other in ids}


def _load(name: str, ids: list[int], distances: np.ndarray, weights: np.ndarray) -> list[Neighbor]:
    measures = [METRICS[index().task[name]], "complexity", "fit_time", "capped"]
    surfaces = MetaDatabase.shipped().surfaces(RbfSvm.name, ids, measures)
    return [Neighbor("", "", *row) for row in zip(distances, weights, surfaces, strict=True)]


def everyone(name: str) -> list[Neighbor]:
    """Return all the datasets of other families, with equal weights."""
    ids = list(_others(name, datasets("all", index().task[name])).values())
    return _load(name, ids, np.zeros(len(ids)), np.full(len(ids), 1 / len(ids)))


def neighbors_by(name: str, features: pd.DataFrame) -> list[Neighbor]:
    """Return a dataset's neighbours among the rows of a table of meta-features."""
    others = _others(name, list(features.index))
    rows, distances, weights = nearest(
        features.loc[list(others)].to_numpy(), features.loc[name].to_numpy()
    )
    return _load(name, np.array(list(others.values()))[rows].tolist(), distances, weights)


def svm_case(name: str) -> Case:
    """Return a dataset's 399-point surface, with its neighbours from other families."""
    row = index().loc[name]
    grid = svm_surface.grid(row.task, extras=False)
    with np.load(MEASUREMENTS / "svm" / "main" / f"{name}.npz") as measured:
        losses = measured[METRICS[row.task]][:, : len(grid)].astype(float)
        seconds = (measured["fit_time"] + measured["predict_time"])[:-1, : len(grid)].sum(axis=0)
        complexity = measured["complexity"][:-1, : len(grid)].astype(float).mean(axis=0)
        spread = float(measured["spread"])
    third = grid.columns[2]
    usual = grid[third][0]

    def to_stored(params: Columns) -> Columns:
        gamma = params["gamma"].astype(float) * spread
        return {"gamma": gamma, "C": params["C"].astype(float), third: np.full(len(gamma), usual)}

    features = stored_features(row.task).loc[name].to_dict()
    neighbors = find_neighbors(
        [database_for(name)], RbfSvm.name, row.task, [METRICS[row.task], "complexity"], features
    )
    embed = RbfSvm().embed
    return Case(
        name,
        row.task,
        Space(CAREFUL),
        to_stored,
        embed,
        cells=embed(grid),
        cv=losses[:-1].mean(axis=0),
        test=losses[-1],
        seconds=seconds,
        neighbors=neighbors,
        complexity=complexity,
        default={"C": 1.0, "gamma": 1 / (row["columns"] * row.variance)},
    )
