"""Decide which of the user's scores a search optimises."""

from __future__ import annotations

from typing import Any

from warmstart import _sklearn


class Objective:
    """Picks the optimised score from the one or several that a scorer returns."""

    def __init__(self, scorer: Any, objective: str | None, refit: Any) -> None:
        self._name = objective or (refit if isinstance(refit, str) else None)
        self._needed = True
        several = isinstance(scorer, _sklearn.MultimetricScorer)
        self._scorers = scorer._scorers if several else None
        self.scorer = (
            scorer._scorers.get(self._name, next(iter(scorer._scorers.values())))
            if several
            else scorer
        )

    def check(self, *, needed: bool) -> None:
        """Raise before any fit if the choice is `needed`, and is not clear."""
        self._needed = needed
        self(self._scorers)

    def __call__(self, scores: Any) -> Any:
        """Return the optimised one of `scores`. A function's keys are known only when it runs."""
        if not isinstance(scores, dict):
            return scores
        if self._name in scores:
            return scores[self._name]
        if self._name is not None:
            raise ValueError(f"{self._name!r} is not one of the scorers, {list(scores)}.")
        if len(scores) > 1 and self._needed:
            example = next(iter(scores))
            raise ValueError(
                f"It is ambiguous which of {list(scores)} to optimise. Name one, as "
                f"refit={example!r} or objective={example!r}."
            )
        return next(iter(scores.values()))
