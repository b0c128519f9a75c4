"""Optimisers that start from a prior. Each one is an Optuna sampler."""

from __future__ import annotations

import copy
import threading

import numpy as np
from optuna.samplers import BaseSampler, TPESampler

from warmstart.optimizers.auto import Auto
from warmstart.optimizers.base import N_SEEDS, Optimizer
from warmstart.optimizers.neighbors import Neighbors
from warmstart.optimizers.pso import Swarm
from warmstart.optimizers.seeded import Seeded
from warmstart.optimizers.tabu import Tabu
from warmstart.prior import Prior
from warmstart.space import Space

__all__ = ["NAMES", "Auto", "make_sampler"]

_OWN: dict[str, type[Optimizer]] = {
    "auto": Auto,
    "neighbors": Neighbors,
    "pso": Swarm,
    "tabu": Tabu,
}
NAMES = {*_OWN, "tpe"}


def make_sampler(
    optimizer: str | BaseSampler, space: Space, prior: Prior | None, rng: np.random.Generator
) -> Optimizer:
    """Return the sampler for one search; with no prior, it starts cold."""
    if isinstance(optimizer, BaseSampler):
        return Seeded(space, prior, rng, _copy(optimizer), type(optimizer).__name__)
    if optimizer == "tpe":
        # Seeds count as start-up trials, so Optuna's ten would add five random ones.
        tpe = TPESampler(n_startup_trials=N_SEEDS if prior else 10, seed=int(rng.integers(2**31)))
        return Seeded(space, prior, rng, tpe, "tpe")
    return _OWN[optimizer](space, prior, rng)


def _copy(sampler: BaseSampler) -> BaseSampler:
    """Samplers keep state, which must not carry over to the next fit. Some hold a lock too."""
    kinds = {type(make()): make for make in (threading.Lock, threading.RLock)}
    locks = {id(v): kinds[type(v)]() for v in vars(sampler).values() if type(v) in kinds}
    return copy.deepcopy(sampler, locks)
