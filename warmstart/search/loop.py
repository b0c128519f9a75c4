"""The search loop: ask a study for candidates, run their folds, tell it their scores."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import optuna
from optuna.pruners import BasePruner, NopPruner, WilcoxonPruner
from optuna.samplers import BaseSampler
from optuna.trial import TrialState

from warmstart.evaluation import Fit, Workers
from warmstart.search.clock import Clock
from warmstart.space import Space

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


class Goal(Protocol):
    """What a search optimises."""

    directions: list[str]
    scorers: list[Any]  # for the prior to match, one for each direction

    def __call__(self, scores: Any) -> list[Any]:
        """Pick the optimised values from a fit's test scores."""


def create_study(
    sampler: BaseSampler,
    directions: Sequence[Any] = ("maximize",),
    pruner: BasePruner | None = None,
) -> optuna.Study:
    """Return a study in memory, without Optuna's log line about it."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
    try:
        # Hyperband derives its brackets from the name, so a random one would not repeat.
        return optuna.create_study(
            study_name="warmstart",
            directions=directions,
            sampler=sampler,
            pruner=pruner or NopPruner(),
        )
    finally:
        optuna.logging.set_verbosity(verbosity)


@dataclass
class Candidate:
    """One trial: its parameters, and the result of each fold that has run."""

    trial: optuna.Trial
    params: dict[str, Any]
    fits: list[dict[str, Any]] = field(default_factory=list)
    scores: list[list[float]] = field(default_factory=list)
    status: str = "running"

    @classmethod
    def ask(cls, study: optuna.Study, space: Space) -> Candidate:
        """Start the study's next trial."""
        trial = study.ask()
        return cls(trial, space.to_user(space.suggest(trial._suggest)))

    @property
    def origin(self) -> str:
        """Where the candidate came from. Optuna asks no sampler about a space of one point."""
        attrs = self.trial.storage.get_trial_user_attrs(self.trial._trial_id)
        return attrs.get("origin", "only candidate")

    @property
    def score(self) -> np.ndarray:
        """The mean, over the folds so far, of each value that is being optimised."""
        return np.sum(self.scores, axis=0) / len(self.scores)


@dataclass
class Loop:
    """Runs a study."""

    study: optuna.Study
    space: Space
    workers: Workers
    n_folds: int
    goal: Goal
    clock: Clock

    def run(self, n_trials: float, batch_size: int) -> Generator[Candidate]:
        """Yield each candidate as it ends, until the trials or the time run out."""
        best, started = None, 0
        pick = max if self.goal.directions[0] == "maximize" else min
        while started < n_trials and self.clock.has_time:
            size = int(min(batch_size, n_trials - started))
            batch = [Candidate.ask(self.study, self.space) for _ in range(size)]
            started += size
            for candidate in self._run_batch(batch):
                if candidate.status == "complete":
                    best = pick(best or candidate, candidate, key=lambda each: each.score[0])
                    seconds = sum(fit["fit_time"] for fit in candidate.fits) / self.workers.size
                    self.clock.record(seconds, best.fits[self.clock.fold]["plain_fit_time"])
                yield candidate

    def _run_batch(self, batch: list[Candidate]) -> Iterator[Candidate]:
        pruning = not isinstance(self.study.pruner, NopPruner)
        # With a pruner, run no more folds at once than it takes to keep the workers busy.
        stride = math.ceil(self.workers.size / len(batch)) if pruning else self.n_folds
        patience = self.clock.patience(math.ceil(self.n_folds / self.workers.size))
        try:
            for first in range(0, self.n_folds, stride):
                folds = range(first, min(first + stride, self.n_folds))
                running = [candidate for candidate in batch if candidate.status == "running"]
                jobs = [(candidate, fold) for candidate in running for fold in folds]
                if pruning:
                    # The pruner then sees folds in one order, however many workers there are.
                    jobs.sort(key=lambda job: job[1])
                fits = [Fit(candidate.params, fold) for candidate, fold in jobs]
                results = self.workers.run(fits, self.clock.deadline, patience)
                for (candidate, _), result in zip(jobs, results, strict=True):
                    if candidate.status == "running":
                        self._record(candidate, result, pruning)
                        if candidate.status != "running":
                            yield self._tell(candidate)
        finally:
            for candidate in batch:
                if candidate.status == "running":
                    self._tell(candidate)

    def _record(self, candidate: Candidate, result: dict[str, Any] | None, pruning: bool) -> None:
        if result is None:
            candidate.status = "timeout"
            return
        candidate.fits.append(result)
        # Whatever error_score is, the optimiser must not take a failure for a score.
        missing = [np.nan] * len(self.goal.directions)
        candidate.scores.append(
            missing if result["fit_error"] else self.goal(result["test_scores"])
        )
        failed = np.isnan(candidate.score).any()
        if len(candidate.fits) == self.n_folds:
            candidate.status = "failed" if failed else "complete"
        if pruning and not failed:
            # Wilcoxon's test pairs single folds; the other pruners compare progress.
            single = isinstance(self.study.pruner, WilcoxonPruner)
            (value,) = candidate.scores[-1] if single else candidate.score
            candidate.trial.report(value, len(candidate.scores) - 1)
            if (
                candidate.status == "running"
                and self._has_winner
                and candidate.trial.should_prune()
            ):
                candidate.status = "pruned"

    @property
    def _has_winner(self) -> bool:
        return bool(self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE]))

    def _tell(self, candidate: Candidate) -> Candidate:
        value = candidate.score.tolist() if candidate.status == "complete" else None
        self.study.tell(candidate.trial, value, _STATES.get(candidate.status, TrialState.FAIL))
        return candidate
