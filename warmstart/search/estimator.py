"""`WarmStartSearchCV`."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from numbers import Integral, Real
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import indexable

from warmstart import _sklearn
from warmstart._sklearn import BaseSearchCV, Interval, StrOptions
from warmstart.database import MetaDatabase
from warmstart.evaluation import Evaluator, configure, start_workers
from warmstart.optimizers import NAMES, make_sampler
from warmstart.prior import Dataset, neighbor_table
from warmstart.search.clock import Clock
from warmstart.search.loop import Candidate, Loop, create_study
from warmstart.search.objective import Objective
from warmstart.search.plan import make_generator, plan_search
from warmstart.search.report import Progress
from warmstart.search.results import pad_fits

_GRID_BATCH = 256


class WarmStartSearchCV(BaseSearchCV):
    """Cross-validated search that starts from what worked on similar datasets.

    It replaces `GridSearchCV`, `RandomizedSearchCV` and `OptunaSearchCV`, and has every
    method and attribute of `RandomizedSearchCV`.

    Parameters
    ----------
    estimator : estimator
        The model to tune; it may be nested in pipelines and `TransformedTargetRegressor`.
    param_distributions : dict or list of dicts, default=None
        Each parameter's values, as a list or a SciPy or Optuna distribution. None gives
        the learner's default space, scaled to the data.
    n_iter : int or None, default=20
        The number of candidates to try; none is tried twice. None runs until `timeout`,
        or through the whole of a grid.
    timeout : float, default=None
        Seconds for the whole of `fit`, the refit included. Fits then run in a worker
        process, so that one that hangs can be stopped.
    optimizer : {"auto", "neighbors", "tpe", "pso", "tabu"} or Optuna sampler, default="auto"
        How candidates are chosen. With "auto", the neighbours guide the whole search;
        "neighbors" takes one neighbour's best after another; the rest start from five.
    database : MetaDatabase or list of them, default=None
        The past problems. None is the shipped database, and ``[]`` a cold start.
    scoring, n_jobs, refit, cv, verbose, pre_dispatch, random_state, error_score, \
return_train_score
        As in `RandomizedSearchCV`. The candidates never depend on `n_jobs`.
    objective : str, default=None
        Which of several scorers to optimise, if `refit` does not name it.
    pruner : Optuna pruner, default=None
        Drops hopeless candidates after some of their folds.
    batch_size : int, default=1
        Candidates to choose and run at once. Raise it when `n_jobs` exceeds the folds.
    cache_size : float, default=500
        Megabytes that each worker may spend on distances and Gram matrices.

    Attributes
    ----------
    cv_results_ : dict of arrays
        `GridSearchCV`'s columns; "origin", which says where each candidate came from; and
        "status", which is "complete", "failed", "pruned" or "timeout".
    neighbors_ : DataFrame
        The past problems that were used, nearest first. It is empty after a cold start.
    study_ : optuna.Study
        The trials, numbered like the rows of `cv_results_`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> model = make_pipeline(StandardScaler(), SVC())
    >>> search = WarmStartSearchCV(model, n_iter=5).fit(*load_wine(return_X_y=True))
    >>> sorted(search.best_params_)
    ['svc__C', 'svc__gamma']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseSearchCV._parameter_constraints,
        "param_distributions": [Mapping, list, tuple, None],
        "n_iter": [Interval(Integral, 1, None, closed="left"), None],
        "timeout": [Interval(Real, 0, None, closed="neither"), None],
        "optimizer": [StrOptions(NAMES), BaseSampler],
        "database": [MetaDatabase, list, tuple, None],
        "random_state": ["random_state"],
        "objective": [str, None],
        "pruner": [BasePruner, None],
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "cache_size": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        *,
        n_iter: int | None = 20,
        timeout: float | None = None,
        optimizer: str | BaseSampler = "auto",
        database: MetaDatabase | Sequence[MetaDatabase] | None = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: int | np.random.RandomState | None = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        objective: str | None = None,
        pruner: BasePruner | None = None,
        batch_size: int = 1,
        cache_size: float = 500,
    ) -> None:
        super().__init__(
            estimator=estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.param_distributions = param_distributions
        self.n_iter = n_iter
        self.timeout = timeout
        self.optimizer = optimizer
        self.database = database
        self.random_state = random_state
        self.objective = objective
        self.pruner = pruner
        self.batch_size = batch_size
        self.cache_size = cache_size

    def __sklearn_clone__(self) -> Self:
        # Optuna's genetic samplers cannot be deep-copied, and `fit` never changes the original.
        plain = copy.copy(self)
        plain.optimizer = "auto"
        return BaseSearchCV.__sklearn_clone__(plain).set_params(optimizer=self.optimizer)

    @_sklearn.fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, and then refit the best candidate on all the rows.

        `params` go to the estimator, the scorer and the splitter as in `GridSearchCV`.
        On Ctrl-C, the finished trials are kept and the interrupt propagates.
        """
        clock = Clock(self.timeout)
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_sklearn.slice_params(X, params))
        splits = self._split(X, y, routed.splitter.split)
        scorer, _ = self._get_scorers()
        objective = Objective(scorer, self.objective, self.refit)
        rng = make_generator(self.random_state)
        space, prior = plan_search(
            self.estimator,
            self.param_distributions,
            Dataset(X, y, splits[0][0]),
            objective.scorer,
            self.database,
            rng,
        )
        n_trials = min(self.n_iter or math.inf, space.size)
        if n_trials == math.inf and self.timeout is None:
            raise ValueError("With n_iter=None, set a timeout or search a finite grid.")
        exhaustive = n_trials == space.size and self.timeout is None and self.pruner is None
        objective.check(needed=not exhaustive)
        if self.refit:
            # No learner that we know of grows faster than the square of the rows.
            clock.refit_cost = (_sklearn.count_rows(X) / max(len(splits[0][0]), 1)) ** 2

        evaluator = Evaluator(
            self.estimator,
            X,
            y,
            splits,
            scorer,
            space.names,
            self.cache_size * 1e6,
            routed.estimator.fit,
            routed.scorer.score,
            self.error_score,
            self.return_train_score,
        )
        # Scores cannot change what a whole grid holds, so all of it can run at once.
        optimizer = "neighbors" if exhaustive and self.optimizer == "auto" else self.optimizer
        batch_size = _GRID_BATCH if optimizer != self.optimizer else self.batch_size
        study = create_study(make_sampler(optimizer, space, prior, rng), copy.deepcopy(self.pruner))

        # A refit that fails or is interrupted must not leave an earlier fit's model behind.
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        self.n_splits_, self.study_ = len(splits), study
        self.neighbors_ = neighbor_table(prior.neighbors if prior else [])
        root = self._init_callback_context(max_subtasks=1 + bool(self.refit))
        root.call_on_fit_task_begin(estimator=self, X=X, y=y)
        progress = Progress(self, root, n_trials)
        candidates: list[Candidate] = []
        stoppable = self.timeout is not None
        try:
            with start_workers(
                evaluator, self.n_jobs, self.pre_dispatch, stoppable=stoppable
            ) as workers:
                loop = Loop(study, space, workers, len(splits), objective, clock)
                with closing(loop.run(n_trials, batch_size)) as ending:
                    for candidate in ending:
                        candidates.append(candidate)
                        progress.update(candidate)
        except KeyboardInterrupt:
            if any(candidate.status == "complete" for candidate in candidates):
                self._store_results(candidates, evaluator)
            raise
        progress.close()
        self._store_results(candidates, evaluator)
        if space.is_grid and len(candidates) < space.size:
            warnings.warn(
                f"The search tried the most promising {len(candidates)} of the grid's "
                f"{space.size} points. Set n_iter=None, with no timeout, to try them all.",
                stacklevel=3,
            )
        if self.refit:
            self._refit(X, y, routed.estimator.fit, root)
        root.call_on_fit_task_end(estimator=self, X=X, y=y)
        return self

    def _split(self, X: Any, y: Any, params: dict[str, Any]) -> list[Any]:
        """Draw the folds once, so that an unseeded splitter treats all candidates alike."""
        cv = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(cv.split(X, y, **params))
        if not splits:
            raise ValueError("cv gave no folds. Was it an iterator that has been used up?")
        return splits

    def _store_results(self, candidates: list[Candidate], evaluator: Evaluator) -> None:
        candidates = sorted(candidates, key=lambda candidate: candidate.trial.number)
        fits = pad_fits(candidates, evaluator, self.timeout)
        scores = fits[0]["test_scores"]
        self.multimetric_ = isinstance(scores, dict)
        if self.multimetric_:
            self._check_refit_for_multimetric(scores)
        self.scorer_ = getattr(evaluator.scorer, "_scorers", evaluator.scorer)
        notes = {name: [getattr(c, name) for c in candidates] for name in ("origin", "status")}
        with warnings.catch_warnings():
            if "failed" not in notes["status"]:
                warnings.filterwarnings("ignore", "One or more of the .* scores are non-finite")
            params = [candidate.params for candidate in candidates]
            self.cv_results_ = self._format_results(params, self.n_splits_, fits, notes)
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, self.cv_results_)
            self.best_params_ = params[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]

    def _refit(self, X: Any, y: Any, params: dict[str, Any], root: Any) -> None:
        model = configure(self.estimator, self.best_params_)
        context = root.subcontext(task_name="refit-with-best-params")
        context.call_on_fit_task_begin(estimator=self, X=X, y=y)
        start = perf_counter()
        model.fit(*((X,) if y is None else (X, y)), **params)
        self.best_estimator_, self.refit_time_ = model, perf_counter() - start
        if hasattr(model, "feature_names_in_"):
            self.feature_names_in_ = model.feature_names_in_
        context.call_on_fit_task_end(estimator=self, X=X, y=y)
