"""Measure a small LightGBM table: ``python -m studies.boosting_table CORPUS``.

It is not shipped. It tests the optimiser on a sparse table in six dimensions.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from studies import corpus
from studies.measure import MEASUREMENTS, save

N_CONFIGURATIONS = 128
DATASETS_PER_TASK = 45
ROWS = 400
# Each range is searched on a log scale.
RANGES = {
    "num_iterations": (10, 200),
    "learning_rate": (0.01, 0.5),
    "num_leaves": (2, 32),
    "min_data_in_leaf": (2, 60),
    "feature_fraction": (0.2, 1.0),
    "lambda_l2": (0.01, 100.0),
}


def design() -> np.ndarray:
    """Return the configurations as points of the unit cube."""
    return qmc.Sobol(len(RANGES), rng=0).random(N_CONFIGURATIONS)


def measure(split: corpus.Split) -> np.ndarray:
    """Return error rates or NMSE, of shape (n_folds + 1, n_configurations)."""
    import lightgbm

    low, high = np.log(list(RANGES.values())).T
    steps = split.preparation()
    losses = []
    for X, y, X_test, y_test in split.parts(folds=True):
        X, X_test = steps.fit_transform(X), steps.transform(X_test)
        data = lightgbm.Dataset(
            X, y, params={"feature_pre_filter": False, "max_bin": 63, "verbose": -1}
        )
        for values in np.exp(low + design() * (high - low)):
            params: dict[str, object] = {"num_threads": 1, "verbose": -1, "force_col_wise": True}
            for (name, bounds), value in zip(RANGES.items(), values, strict=True):
                params[name] = round(value) if isinstance(bounds[0], int) else value
            params["objective"] = "l2" if split.task == "regression" else "binary"
            predicted = lightgbm.train(params, data).predict(X_test, num_threads=1)
            if split.task == "regression":
                losses.append(np.mean((predicted - y_test) ** 2) / y_test.var())
            else:
                losses.append(np.mean(np.round(predicted) != y_test))
    return np.reshape(losses, (-1, N_CONFIGURATIONS))


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    args = parser.parse_args()
    index = corpus.read_index(args.corpus).sample(frac=1, random_state=0)
    index = index.query("split == 'develop' and features <= 30 and rows >= 200 and not classes > 2")
    for name, task in (
        index.drop_duplicates("family").groupby("task").head(DATASETS_PER_TASK).task.items()
    ):
        target = MEASUREMENTS / "boosting" / f"{name}.npz"
        if not target.exists():
            save(target, {"loss": measure(corpus.load(args.corpus, task, name, ROWS))})


if __name__ == "__main__":
    main()
