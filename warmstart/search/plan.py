"""From an estimator and data to the space to search, and the prior over it."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from itertools import takewhile
from traceback import walk_stack
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from warmstart._sklearn import one_blas_thread
from warmstart.database import MetaDatabase
from warmstart.evaluation import configure, find_learner
from warmstart.learners import learner_for
from warmstart.prior import (
    Dataset,
    FrontPrior,
    NoAdviceError,
    Prior,
    Settings,
    find_neighbors,
    stored_metric,
)
from warmstart.prior.interpolation import Interpolator
from warmstart.space import Space


class ColdStartWarning(UserWarning):
    """Past problems could not be used, so a search starts from nothing."""


def warn_user(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line of the user's code that led here."""
    ours = ("warmstart.", "sklearn.", "contextlib")
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    depth = sum(1 for _ in takewhile(lambda name: name.startswith(ours), modules))
    warnings.warn(message, category, stacklevel=depth + 1)


def make_generator(random_state: Any) -> np.random.Generator:
    """Return a generator seeded as scikit-learn's `random_state` is."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


@one_blas_thread()
def plan_search(
    estimator: Any,
    param_distributions: Any,
    dataset: Dataset,
    scorers: Sequence[Any],
    database: MetaDatabase | Sequence[MetaDatabase] | None,
    rng: np.random.Generator,
) -> tuple[Space, Prior | None]:
    """Return the space, and the prior unless the search has to start cold.

    Of several `scorers`, None stands for one that no stored measure resembles.
    """
    databases = _as_list(database)
    if param_distributions is None:
        param_distributions = _default_space(estimator, dataset, scorers)
    space = Space(param_distributions)
    for branch in range(space.n_branches):
        # A misspelt name is an error now, and not a failure of every trial.
        configure(estimator, space.params(space.centre(branch)))
    if not databases or space.size == 1:
        return space, None
    try:
        settings = Settings(estimator, space, dataset, rng)
        learner = settings.learner
        measures = [
            None if scorer is None and len(scorers) > 1 else stored_metric(scorer, settings.task)
            for scorer in scorers
        ]
        if not (known := [measure for measure in measures if measure]):
            raise NoAdviceError("none of the objectives resembles a stored measure")
        neighbors = find_neighbors(databases, learner.name, settings.task, known, settings.features)
        if not neighbors:
            raise NoAdviceError(f"the database has no {settings.task} problems for {learner.name}")
    except NoAdviceError as reason:
        advice = "Pass database=[] to start cold without this message."
        warn_user(f"Starting cold, because {reason}. {advice}", ColdStartWarning)
        return space, None
    interpolator = Interpolator(neighbors, measures, learner.embed)
    kind = Prior if len(measures) == 1 else FrontPrior
    return space, kind(space, neighbors, interpolator, settings.locate, rng)


def _as_list(database: Any) -> list[MetaDatabase]:
    if database is None:
        return [MetaDatabase.shipped()]
    databases = list(database) if isinstance(database, list | tuple) else [database]
    if not all(isinstance(each, MetaDatabase) for each in databases):
        raise TypeError(f"database must be a MetaDatabase or a list of them, not {database!r}.")
    return databases


def _default_space(estimator: Any, dataset: Dataset, scorers: Sequence[Any]) -> dict[str, Any]:
    prefix, final = find_learner(estimator)
    learner = learner_for(final)
    if learner is None:
        raise ValueError(
            f"There is no default space for {type(final).__name__}. Pass param_distributions."
        )
    found = dataset.describe(estimator, learner)
    metrics = {stored_metric(scorer, found.task) for scorer in scorers}
    space = learner.default_space(final, found.units, metrics)
    return {prefix + name: values for name, values in space.items()}
