"""Measure the SVM surfaces of a corpus: ``python -m studies.measure CORPUS``.

Each problem is one file under ``studies/measurements``. Finished ones are skipped, so an
interrupted build continues where it stopped.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from studies import corpus, svm_surface

MEASUREMENTS = Path(__file__).parent / "measurements"
LARGE_DATASETS = {"classification": 26, "regression": 18}


@dataclass(frozen=True)
class Variant:
    """A way to cut a problem from a dataset."""

    rows: int
    fewest_rows: int = 0
    scale: bool = True
    step: int = 2
    extras: bool = True
    folds: bool = False


VARIANTS = {
    "main": Variant(1000, step=1, folds=True),
    "unscaled": Variant(300, scale=False, folds=True),
    "small": Variant(150, fewest_rows=600),
    "large": Variant(4000, fewest_rows=6000, extras=False),
}


def measure(folder: Path, task: str, name: str, variant: Variant, target: Path) -> Path:
    """Measure one problem, and write it to `target` in one step."""
    grid = svm_surface.grid(task, step=variant.step, extras=variant.extras)
    split = corpus.load(folder, task, name, variant.rows)
    measures = svm_surface.measure(split, grid, scale=variant.scale, folds=variant.folds)
    save(target, measures)
    return target


def save(target: Path, measures: dict[str, np.ndarray]) -> None:
    """Write arrays so that a killed build never leaves half a file."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(".part")
    with partial.open("wb") as file:
        arrays = {name: values.astype(np.float32) for name, values in measures.items()}
        np.savez_compressed(file, allow_pickle=False, **arrays)
    partial.replace(target)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--output", type=Path, default=MEASUREMENTS)
    parser.add_argument("--datasets", type=int, help="measure only this many, as a pilot")
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()

    index = corpus.read_index(args.corpus).sample(frac=1, random_state=0).iloc[: args.datasets]
    jobs = []
    for label, variant in VARIANTS.items():
        datasets = index[index.rows >= variant.fewest_rows]
        if label == "large":
            datasets = datasets.drop_duplicates("family")
            wanted = datasets.task.map(LARGE_DATASETS).to_numpy(int)
            datasets = datasets[datasets.groupby("task").cumcount() < wanted]
        for name, task in datasets.task.items():
            target = args.output / "svm" / label / f"{name}.npz"
            if not target.exists():
                jobs.append(delayed(measure)(args.corpus, task, name, variant, target))
    finished = Parallel(args.jobs, return_as="generator_unordered", batch_size=1)(jobs)
    for count, target in enumerate(finished, 1):
        print(f"{count}/{len(jobs)} {target.parent.name} {target.stem}", flush=True)


if __name__ == "__main__":
    main()
