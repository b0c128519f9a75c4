"""The builder, from a corpus folder to a database that a search can use."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_diabetes, load_wine
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

from studies import corpus, measure, publish, svm_surface
from warmstart import MetaDatabase, WarmStartSearchCV


@pytest.fixture
def folder(tmp_path):
    rows = []
    for name, task, load in [
        ("wine", "classification", load_wine),
        ("diabetes", "regression", load_diabetes),
    ]:
        table = load(as_frame=True).frame.sample(90, random_state=0)
        table.iloc[3, 0] = np.nan
        table.insert(0, "kind", pd.Categorical(list("abc") * 30))
        (tmp_path / task).mkdir()
        table.to_parquet(tmp_path / task / f"{name}.parquet")
        rows.append([name, task, name, "develop", 90, "scikit-learn", "bundled"])
    columns = ["name", "task", "family", "split", "rows", "origin", "source"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "index.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("cell", [38, 60, 65, 150])
def test_measured_cells_equal_plain_fits(folder, cell):
    for task, name in [("classification", "wine"), ("regression", "diabetes")]:
        split, grid = corpus.load(folder, task, name, 1000), svm_surface.grid(task, step=2)
        found = svm_surface.measure(split, grid, scale=True, folds=False)
        row, y, unit = grid.iloc[cell], split.y_test, split.y.std()
        if task == "classification":
            svm = SVC(C=row.C, class_weight="balanced" if row.balanced else None)
        else:
            svm = SVR(C=row.C * unit, epsilon=row.epsilon * unit, tol=1e-3 * unit)
        model = make_pipeline(
            split.preparation(), svm.set_params(gamma=row.gamma / float(found["spread"]))
        )
        predicted = model.fit(split.X, split.y).predict(split.X_test)

        if task == "classification":
            truth, decisions = np.eye(3)[y], model.decision_function(split.X_test)
            expected = {
                "accuracy": 1 - metrics.accuracy_score(y, predicted),
                "balanced_accuracy": 1 - metrics.balanced_accuracy_score(y, predicted),
                "f1_macro": 1 - metrics.f1_score(y, predicted, average="macro"),
                "roc_auc": 1 - metrics.roc_auc_score(truth, decisions),
                "average_precision": 1 - metrics.average_precision_score(truth, decisions),
            }
        else:
            mae = metrics.mean_absolute_error(y, predicted) / unit
            expected = {"nmse": 1 - metrics.r2_score(y, predicted), "mae": mae}
        expected["complexity"] = len(svm.support_) / len(split.y)
        assert {k: found[k][-1, cell] for k in expected} == pytest.approx(expected, abs=2e-3)


def test_a_build_resumes_and_its_database_starts_a_search(folder, iris, monkeypatch, capsys):
    output = folder / "measurements"
    monkeypatch.setitem(measure.VARIANTS, "main", measure.Variant(1000))

    def run(command, *arguments):
        monkeypatch.setattr("sys.argv", ["command", str(folder), *map(str, arguments)])
        command.main()
        return capsys.readouterr().out.splitlines()

    assert len(run(measure, "--output", output, "--jobs", 1)) == 4
    (output / "svm" / "main" / "wine.npz").unlink()
    assert run(measure, "--output", output, "--jobs", 1) == ["1/1 main wine"]
    run(publish, "--measurements", output, "--output", folder / "built.db")

    search = WarmStartSearchCV(SVC(), n_iter=2, database=MetaDatabase(folder / "built.db")).fit(
        *iris
    )
    assert set(search.neighbors_.name) == {"wine", "wine (unscaled)"}
