"""From an estimator and data to the space to search, and the prior over it."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from warmstart.database import MetaDatabase
from warmstart.evaluation import configure, find_learner
from warmstart.learners import learner_for
from warmstart.prior import Dataset, NoAdviceError, Prior, Settings, find_neighbors, stored_metric
from warmstart.prior.interpolation import Interpolator
from warmstart.space import Space


class ColdStartWarning(UserWarning):
    """Past problems could not be used, so a search starts from nothing."""


def make_generator(random_state: Any) -> np.random.Generator:
    """Return a generator seeded as scikit-learn's `random_state` is."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def plan_search(
    estimator: Any,
    param_distributions: Any,
    dataset: Dataset,
    scorer: Any,
    database: MetaDatabase | Sequence[MetaDatabase] | None,
    rng: np.random.Generator,
) -> tuple[Space, Prior | None]:
    """Return the space, and the prior unless the search has to start cold."""
    databases = _as_list(database)
    if param_distributions is None:
        param_distributions = _default_space(estimator, dataset, scorer)
    space = Space(param_distributions)
    for branch in range(space.n_branches):
        # A misspelt name is an error now, and not a failure of every trial.
        configure(estimator, space.params(space.centre(branch)))
    if not databases or space.size == 1:
        return space, None
    try:
        settings = Settings(estimator, space, dataset, rng)
        learner, metric = settings.learner, stored_metric(scorer, settings.task)
        neighbors = find_neighbors(
            databases, learner.name, settings.task, metric, settings.features
        )
        if not neighbors:
            raise NoAdviceError(f"the database has no {settings.task} problems for {learner.name}")
    except NoAdviceError as reason:
        warnings.warn(
            f"Starting cold, because {reason}. Pass database=[] to start cold without this message.",
            ColdStartWarning,
            stacklevel=4,
        )
        return space, None
    interpolator = Interpolator(neighbors, metric, learner.embed)
    return space, Prior(space, neighbors, interpolator, settings.locate, rng)


def _as_list(database: Any) -> list[MetaDatabase]:
    if database is None:
        return [MetaDatabase.shipped()]
    databases = list(database) if isinstance(database, list | tuple) else [database]
    if not all(isinstance(each, MetaDatabase) for each in databases):
        raise TypeError(f"database must be a MetaDatabase or a list of them, not {database!r}.")
    return databases


def _default_space(estimator: Any, dataset: Dataset, scorer: Any) -> dict[str, Any]:
    prefix, final = find_learner(estimator)
    learner = learner_for(final)
    if learner is None:
        raise ValueError(
            f"There is no default space for {type(final).__name__}. Pass param_distributions."
        )
    found = dataset.describe(estimator, learner)
    space = learner.default_space(final, found.units, stored_metric(scorer, found.task))
    return {prefix + name: values for name, values in space.items()}
