"""Translate candidates into a learner's scale-free units, for the data that it will see.

Where a space also tunes the steps before the learner, that data differs between candidates.
Each such *setting* of the earlier steps is described by itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from warmstart.evaluation import configure, find_learner
from warmstart.features.distances import squared_distances
from warmstart.learners import Learner, learner_for
from warmstart.prior.dataset import Dataset, Description
from warmstart.space import Space, distinct

_MOST_SETTINGS = 16


class NoAdviceError(Exception):
    """Says why past problems cannot help a search."""


@dataclass(frozen=True)
class _Setting:
    branch: int
    own: dict[str, int]  # the learner's tuned parameters, and their axes
    fixed: dict[str, Any]
    units: Any = None  # None if the stored surfaces do not apply


class Settings:
    """Some settings of the earlier steps. A candidate takes the units of the nearest one."""

    learner: Learner

    def __init__(
        self, estimator: Any, space: Space, dataset: Dataset, rng: np.random.Generator
    ) -> None:
        self._space = space
        self._settings: list[_Setting] = []
        self._descriptions: list[Description] = []
        self._reasons: list[str] = []
        self._own_axes = np.zeros(len(space.axes), bool)
        anchors = []
        points = rng.permutation(space.sample(max(256, 16 * space.n_branches), rng))
        for branch in range(space.n_branches):
            if not len(inside := points[space.branches(points) == branch]):
                continue
            prefix = find_learner(configure(estimator, space.params(inside[0])))[0]
            own = {
                space.axes[i].name.removeprefix(prefix): i
                for i in space.columns(branch)
                if space.axes[i].name.startswith(prefix)
            }
            self._own_axes[list(own.values())] = True
            for number, anchor in enumerate(distinct(self._outer(inside))[:_MOST_SETTINGS]):
                if number and perf_counter() > dataset.deadline:
                    break
                anchors.append(anchor)
                self._settings.append(self._describe(estimator, dataset, anchor, own, inside))
        if not self._descriptions:
            raise NoAdviceError(self._reasons[0])
        self._anchors = space.embed(np.array(anchors))
        self.task = self._descriptions[0].task
        names = self._descriptions[0].features
        self.features = {
            name: float(np.mean([found.features[name] for found in self._descriptions]))
            for name in names
        }

    def _outer(self, points: np.ndarray) -> np.ndarray:
        return np.where(self._own_axes, 0.5, points)

    def _describe(
        self,
        estimator: Any,
        dataset: Dataset,
        anchor: np.ndarray,
        own: dict[str, int],
        points: np.ndarray,
    ) -> _Setting:
        space = self._space
        names = {space.axes[i].name for i in own.values()}
        outer = {k: v for k, v in space.params(anchor).items() if k not in names}
        estimator = configure(estimator, outer)
        final = find_learner(estimator)[1]
        setting = _Setting(
            int(space.branches(anchor)),
            own,
            final.get_params(deep=False) if hasattr(final, "get_params") else {},
        )
        learner, name = learner_for(final), type(final).__name__
        if learner is None:
            self._reasons.append(f"there is no experience with {name}")
        elif not learner.covers(self._columns(setting, points)).any():
            self._reasons.append(f"the experience with {name} covers only {learner.scope}")
        elif not learner.parameters & own.keys():
            known = sorted(learner.parameters & setting.fixed.keys())
            self._reasons.append(f"the space has none of {name}'s parameters {known}")
        else:
            try:
                description = dataset.describe(
                    estimator, learner, anchor.tobytes() if outer else ()
                )
            except Exception as error:
                # The user's steps may raise anything. The trials will show whether it matters.
                self._reasons.append(f"describing a sample of the data failed ({error})")
            else:
                self.learner = learner
                self._descriptions.append(description)
                return _Setting(setting.branch, own, setting.fixed, description.units)
        return setting

    def _columns(self, setting: _Setting, points: np.ndarray) -> dict[str, np.ndarray]:
        """Return all of the learner's parameters at these points."""
        columns = {}
        for name, value in setting.fixed.items():
            columns[name] = np.empty(len(points), float if isinstance(value, float) else object)
            columns[name].fill(value)
        for name, i in setting.own.items():
            columns[name] = self._space.axes[i].dimension.values(points[:, i])
        return columns

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Return the learner's coordinates for each point, with NaN where they do not apply."""
        nearest = np.zeros(len(points), int)
        if len(self._settings) > 1:
            distances = squared_distances(self._anchors, self._space.embed(self._outer(points)))
            branches = np.array([[setting.branch] for setting in self._settings])
            nearest = (distances + 1e6 * (branches != self._space.branches(points))).argmin(axis=0)
        located = None
        for number, setting in enumerate(self._settings):
            if setting.units is not None:
                members = np.flatnonzero(nearest == number)
                columns = self._columns(setting, points[members])
                found = self.learner.embed(self.learner.to_stored(columns, setting.units))
                if located is None:
                    located = np.full((len(points), found.shape[1]), np.nan)
                located[members] = np.where(self.learner.covers(columns)[:, None], found, np.nan)
        assert located is not None
        return located
