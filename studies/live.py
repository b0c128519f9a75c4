"""Time real searches on the set-aside families: ``python -m studies.live CORPUS``.

Every search gets one thread. Runs are cached; ``--fresh`` repeats ours.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from threadpoolctl import threadpool_limits

from studies import corpus, live_runs, tuners
from studies.cache import cached
from studies.live_runs import Task

DATASETS_PER_TASK = 16
LARGE = {"classification": 2, "regression": 1}
SEEDS = 3

Run = Callable[[Task], np.ndarray]
PEERS: dict[str, Run] = {
    tuners.TPE: partial(live_runs.optuna_search, n=50),
    "HalvingRandomSearchCV": live_runs.halving,
    "greedy portfolio": partial(live_runs.portfolio, n=15),
    "5 neighbours, then TPE": partial(live_runs.seeds_then_tpe, n=15),
}
OURS: dict[str, Run] = {
    "auto, 5 trials": partial(live_runs.ours, n=5),
    "auto": partial(live_runs.ours, n=15),
    "auto, default space": partial(live_runs.ours, n=10, space=None),
}
RESCALED: dict[str, Run] = {
    f"X times {x:g}, y times {y:g}": partial(live_runs.rescaled, x_factor=x, y_factor=y)
    for x, y in [(1, 1), (1e3, 1e-3), (1e-3, 1e3)]
}


def tasks(folder: Path) -> Iterator[tuple[str, Task]]:
    """Yield the size and task of each run, on datasets that a fixed shuffle picks."""
    index = corpus.read_index(folder).query("split == 'report'").sample(frac=1, random_state=0)
    for seed in range(SEEDS):
        for name in index.groupby("task").head(DATASETS_PER_TASK).index:
            yield "usual", live_runs.make_task(folder, name, 1000, 5, seed)
    for task, count in LARGE.items():
        for name in index[(index.task == task) & (index.rows >= 7500)].index[:count]:
            yield "large", live_runs.make_task(folder, name, 5000, 3, 0)


def collect(folder: Path, only: list[str] | None, *, fresh: bool) -> pd.DataFrame:
    """Return a row for each tuner, dataset, seed and number of trials."""
    tables = []
    for size, task in tasks(folder):
        runs = PEERS | OURS | (RESCALED if size == "usual" and not task.seed else {})
        for tuner, run in runs.items():
            if only and tuner not in only:
                continue
            key = ("live", tuner, f"{task.name}-{size}-{task.seed}")
            curve = cached(key, partial(run, task), fresh=fresh and tuner not in PEERS)
            table = pd.DataFrame(curve, columns=["cv", "test", "seconds"])
            labels = {
                "task": task.split.task,
                "size": size,
                "dataset": task.name,
                "seed": task.seed,
            }
            tables.append(table.assign(trials=table.index + 1, tuner=tuner, **labels))
            print(*key[1:], f"{curve[-1, 2]:.2f} s", flush=True)
    return pd.concat(tables)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--fresh", action="store_true")
    parser.add_argument("--only", nargs="+", help="fill the cache for these tuners, and stop")
    args = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with threadpool_limits(1):
        table = collect(args.corpus, args.only, fresh=args.fresh)
    if not args.only:
        table.to_csv(
            Path(__file__).parent / "results" / "live.csv.gz", index=False, float_format="%.5g"
        )


if __name__ == "__main__":
    main()
