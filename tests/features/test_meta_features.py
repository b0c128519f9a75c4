import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

from warmstart import meta_features
from warmstart.features import SETS
from warmstart.features.default import _ridge_residuals
from warmstart.features.distances import squared_distances

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)


def messy_frame():
    return pd.DataFrame(
        {
            "id": [f"row {i}" for i in range(60)],
            "colour": pd.Categorical(RNG.choice(["red", "blue", None], 60)),
            "count": pd.array([None, *range(59)], dtype="Int64"),
            "flag": pd.array([None, *[True, False, True][:1] * 59], dtype="boolean"),
            "when": pd.date_range("2020-01-01", periods=59, tz="UTC").insert(3, pd.NaT),
            "constant": 1.0,
            "empty": np.nan,
            "infinite": [np.inf, *RNG.normal(size=59)],
        }
    )


TABLES = {
    "messy": messy_frame,
    "only strings": lambda: messy_frame()[["id"]],
    "lists": lambda: [[i, "ab"[i % 2], None] for i in range(30)],
    "constant": lambda: np.ones((30, 3)),
    "two rows": lambda: np.eye(2),
    "csr": lambda: sparse.random(80, 5000, density=0.01, format="csr", random_state=0),
    "coo": lambda: sparse.coo_array(np.eye(40)),
    "empty sparse": lambda: sparse.csr_array((30, 4)),
    "wide": lambda: RNG.normal(size=(100, 50_000)),
}


@pytest.mark.parametrize("features", SETS)
@pytest.mark.parametrize("table", TABLES)
def test_features_are_finite(table, features):
    X = TABLES[table]()
    n = np.shape(X)[0]

    for y in (np.arange(n) % 2, RNG.normal(size=n), np.zeros(n), ["a", "b"] * (n // 2)):
        assert np.isfinite(meta_features(X, y, features)).all()


cells = st.one_of(st.floats(-1e9, 1e9, width=32), st.sampled_from([0.0, 1.0, np.nan]))


@given(arrays(float, st.tuples(st.integers(2, 12), st.integers(1, 4)), elements=cells))
def test_any_small_table_has_finite_features(X):
    for features in SETS:
        assert np.isfinite(meta_features(X, np.nan_to_num(X[:, 0]), features)).all()


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_default_features_ignore_the_scale(factor):
    X, y = load_diabetes(return_X_y=True)

    assert np.allclose(meta_features(X * factor, y * factor), meta_features(X, y), atol=1e-6)


def test_sparse_and_dense_agree():
    X, y = load_wine(return_X_y=True)

    assert np.allclose(meta_features(sparse.csr_matrix(X), y), meta_features(X, y), atol=1e-6)


def test_gomes_features_match_their_definitions():
    X, y = load_diabetes(return_X_y=True)
    stump = DecisionTreeRegressor(max_depth=1)

    found = meta_features(X, y, "gomes")

    assert len(found) == 17
    assert found["r2_numeric"] == pytest.approx(LinearRegression().fit(X, y).score(X, y))
    assert found["max_target_correlation"] == pytest.approx(np.corrcoef(X.T, y)[-1, :-1].max())
    gains = [stump.fit(X[:, [i]], y).score(X[:, [i]], y) for i in range(10)]
    assert found["dispersion_gain"] == pytest.approx(np.mean(gains))
    assert found["target_variation"] == pytest.approx(stats.variation(y))


def test_miranda_features_match_their_definitions():
    X, y = load_wine(return_X_y=True)

    found = meta_features(X, y, "miranda")

    assert len(found) == 8
    assert found[["examples", "attributes", "classes"]].tolist() == [178, 13, 3]
    assert found["skewness"] == pytest.approx(stats.skew(X).mean())
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(X).mean())
    assert found["geometric_mean"] == pytest.approx(stats.gmean(X.ravel()))


def test_ridge_landmarker_is_leave_one_out():
    X, y = RNG.normal(size=(15, 2)), RNG.normal(size=(15, 1))
    distances = squared_distances(X, X)
    ridge = KernelRidge(alpha=0.1, kernel="precomputed")

    predicted = cross_val_predict(ridge, np.exp(-0.5 * distances) + 1, y, cv=LeaveOneOut())

    assert np.allclose(_ridge_residuals(distances, y, 0.5, 0.1), y - predicted)


def test_a_million_rows_take_little_memory():
    X, y = RNG.random((1_000_000, 20), dtype=np.float32), RNG.integers(2, size=1_000_000)

    tracemalloc.start()
    found = meta_features(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert found["log_rows"] == pytest.approx(np.log(1e6))
    assert peak < 20e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones(5), np.ones(5)), "table of at least 2 rows"),
        ((np.ones((5, 2)), np.ones(4)), "one target for each of 5 rows"),
        ((np.ones((2, 2)), [1, np.nan]), "missing or infinite"),
        ((np.ones((2, 2)), [0, 1], "pymfe"), "must be one of"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        meta_features(*arguments)
