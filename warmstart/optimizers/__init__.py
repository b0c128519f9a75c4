"""Optimisers that start from a prior. Each one is an Optuna sampler."""

from __future__ import annotations

import copy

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
        # Samplers keep state, and nothing may carry over from one fit to the next.
        return Seeded(space, prior, rng, copy.deepcopy(optimizer), type(optimizer).__name__)
    if optimizer == "tpe":
        # Seeds count as start-up trials, so Optuna's ten would add five random ones.
        tpe = TPESampler(n_startup_trials=N_SEEDS if prior else 10, seed=int(rng.integers(2**31)))
        return Seeded(space, prior, rng, tpe, "tpe")
    return _OWN[optimizer](space, prior, rng)
