"""The Hybrid-PSO of Gomes et al. (2012): pymoo's swarm, with the seeds as its first particles."""

from __future__ import annotations

from typing import Any

import numpy as np

from warmstart.optimizers.base import N_SEEDS, History, Optimizer, Proposal

_FIRST_SPEED = 0.05  # about one cell of the paper's grid


class Swarm(Optimizer):
    """Drives pymoo by ask and tell, one particle to a trial."""

    size = N_SEEDS
    _algorithm: Any = None

    def _propose(self, history: History) -> Proposal:
        if self._algorithm is None:
            self._start()
        if len(self._trials) == self.size:
            if history.running[self._trials].any():
                # A batch has outrun the generation.
                best = history.points[[history.comparable.argmax()]]
                return self._space.around(best, _FIRST_SPEED, self._rng)[0], "pso"
            self._advance(history)
        particle = len(self._trials)
        self._trials.append(len(history))
        return self._particles[particle].X, self._origins[particle]

    def _start(self) -> None:
        # pymoo is slow to import, and most searches never need it.
        from pymoo.algorithms.soo.nonconvex.pso import PSO
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        # pymoo would silently shrink the swarm to the number of seeds.
        first = self._seeds + [self._random() for _ in range(self.size - len(self._seeds))]
        self._algorithm = PSO(
            pop_size=self.size,
            sampling=np.array([point for point, _ in first]),
            w=0.8,
            adaptive=False,
            pertube_best=False,
        )
        problem = Problem(n_var=len(self._space.axes), xl=0.0, xu=1.0)
        seed = int(self._rng.integers(2**31))
        self._algorithm.setup(problem, termination=NoTermination(), seed=seed)
        self._particles = self._algorithm.ask()
        self._origins = [origin for _, origin in first]
        self._trials: list[int] = []

    def _advance(self, history: History) -> None:
        positions, scored = self._particles.get("X"), history.points[self._trials]
        # A particle that landed on a tried candidate was moved, and has that place's score.
        moved = ~np.isclose(self._space.snap(positions), scored).all(axis=1)
        positions[moved] = scored[moved]
        self._particles.set(X=positions, F=-history.comparable[self._trials, None])
        is_first = not self._algorithm.is_initialized
        self._algorithm.tell(infills=self._particles)
        if is_first:
            # pymoo's first velocities are never negative, which pushes every seed upwards.
            self._particles.set(V=self._rng.uniform(-_FIRST_SPEED, _FIRST_SPEED, positions.shape))
        self._particles = self._algorithm.ask()
        self._origins, self._trials = ["pso"] * self.size, []
