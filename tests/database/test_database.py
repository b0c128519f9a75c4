import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from warmstart import MetaDatabase
from warmstart.database import file


@given(arrays(np.float32, st.integers(0, 50)))
def test_packing_loses_nothing(values):
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(file.unpack(file.pack(values)), values)


def test_the_shipped_database_is_broad_credited_and_small():
    shipped = MetaDatabase.shipped()
    problems = shipped.problems()

    assert problems.groupby("task").family.nunique().min() > 100
    assert problems.name.str.endswith("(large)").sum() >= 40
    assert problems.source.str.contains("github:|pypi:").all()
    assert shipped.path.stat().st_size < 4e6


@pytest.mark.parametrize(
    ("task", "metrics"),
    [
        ("regression", ["nmse", "mae"]),
        (
            "classification",
            ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "average_precision"],
        ),
    ],
)
def test_every_shipped_surface_is_whole(task, metrics):
    shipped = MetaDatabase.shipped()
    measures = [*metrics, "complexity", "fit_time", "predict_time", "capped"]
    catalog = shipped.catalog("rbf_svm", task, metrics[0], ["log_rows@1"])

    assert np.isfinite(catalog.features).all()
    for surface in shipped.surfaces("rbf_svm", catalog.ids, measures):
        table = np.array([surface.measures[name] for name in measures])
        assert table.shape[1] == len(surface.configurations["C"])
        assert (np.isfinite(table) & (table > -1e-9)).all()


def test_leaving_out_a_family_removes_all_its_problems_from_a_view():
    shipped = MetaDatabase.shipped()

    view = shipped.without(families=["wine_quality"]).without(families="iris")

    assert not view.problems().name.str.match("iris$|iris |wine_quality").any()
    assert "wine_quality" not in view.catalog("rbf_svm", "regression", "nmse", []).families
    assert "iris" in set(shipped.problems().name)


def test_a_misspelt_family_is_pointed_out():
    with pytest.warns(UserWarning, match="no family 'wine'.*wine_cultivar"):
        MetaDatabase.shipped().without(families=["wine"])


def test_features_are_matched_by_name_and_version(bowl_database):
    catalog = bowl_database(0, 0).catalog(
        "rbf_svm", "classification", "accuracy", ["log_rows@2", "log_rows@1"]
    )

    np.testing.assert_array_equal(catalog.features[0], [np.nan, 5.0])


def test_format_version_1_opens():
    database = MetaDatabase(Path(__file__).with_name("version1.sqlite"))

    catalog = database.catalog("rbf_svm", "regression", "nmse", ["log_rows@1"])
    (surface,) = database.surfaces("rbf_svm", catalog.ids, ["nmse"])

    assert database.problems().to_numpy().tolist() == [["tiny", "toys", "regression", "generated"]]
    assert catalog.features.tolist() == [[4.5]]
    assert surface.configurations["C"].tolist() == [1, 8]
    assert surface.measures["nmse"].tolist() == [0.5, 0.25]


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("name,score\n" * 50), "damaged, or is not"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not a warmstart"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "version 99.*Upgrade"),
    ],
)
def test_an_unreadable_file_is_explained_and_left_alone(bowl_database, spoil, message):
    database = bowl_database(0, 0)
    spoil(database.path)
    before = database.path.read_bytes()

    with pytest.raises(ValueError, match=message):
        database.problems()
    assert database.path.read_bytes() == before


def test_a_missing_file_is_not_created(tmp_path):
    with pytest.raises(FileNotFoundError, match="no meta-database"):
        MetaDatabase(tmp_path / "absent.db").problems()
    assert not list(tmp_path.iterdir())
