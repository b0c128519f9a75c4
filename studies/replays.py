"""What the replayed studies share: running tuners on cases, and keeping the curves."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from studies.cache import cached
from studies.cases import Case, index
from studies.tuners import Tuner, replay

RESULTS = Path(__file__).parent / "results"


def arguments(description: str | None) -> argparse.Namespace:
    """Read the options of a replayed study."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--fresh", action="store_true", help="run our own tuners again")
    return parser.parse_args()


def run(
    study: str,
    make_case: Callable[[str], Case],
    names: Sequence[str],
    tuners: Mapping[str, Tuner],
    *,
    seeds: int,
    budget: int,
    jobs: int,
    fresh: Collection[str] = (),
) -> pd.DataFrame:
    """Return a row for each dataset, tuner and budget. `fresh` tuners bypass the cache."""

    def on_dataset(name: str) -> pd.DataFrame:
        case = cache(partial(make_case, name))
        tables = []
        for label, tuner in tuners.items():
            compute = partial(lambda tuner: replay(tuner, case(), seeds, budget), tuner)
            curve = cached((study, label, name), compute, fresh=label in fresh)
            table = pd.DataFrame(curve, columns=["regret", "test", "cv", "seconds"])
            labels = {"task": index().task[name], "dataset": name, "tuner": label}
            tables.append(table.assign(trials=table.index + 1, **labels))
        return pd.concat(tables)

    return pd.concat(Parallel(jobs)(delayed(on_dataset)(name) for name in names))


def write(study: str, table: pd.DataFrame) -> None:
    """Keep a study's results for its notebook."""
    compression = {"method": "gzip", "mtime": 0}
    path = RESULTS / f"{study}.csv.gz"
    table.to_csv(path, index=False, float_format="%.5g", compression=compression)  # type: ignore[call-overload]


def read(study: str) -> pd.DataFrame:
    """Return a study's last results."""
    return pd.read_csv(RESULTS / f"{study}.csv.gz")
