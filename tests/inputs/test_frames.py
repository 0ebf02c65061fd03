import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import Design, lasso
from fastsparse._design.sparse import SparseMatrix
from fastsparse._inputs.reading import read_features
from tests.data import H, Y

COLUMNS = {"a": H[:, 0], "kind": ["u", "v", "u", "v"]}


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"])
def frame(request):
    return request.param


def test_text_becomes_one_named_dummy_a_level(frame):
    fit = lasso.fit(frame(COLUMNS), Y, 0.1, l1_ratio=0.5)
    dummies = np.column_stack([H[:, 0], H[:, 1] > 0, H[:, 1] < 0])
    assert fit.feature_names == ("a", "kind_u", "kind_v")
    assert_allclose(fit.coef, lasso.fit(dummies, Y, 0.1, l1_ratio=0.5).coef)
    assert_allclose(fit.predict(frame({"kind": ["v"], "a": [1]})), fit.predict(dummies[1:2]))


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"c": pd.Categorical([7, 10, 7, 10], [10, 7, 3])}),
        pd.DataFrame({"c": pd.Series([7, 10, 7, 10]).astype(str).astype(object)}),
        pl.DataFrame({"c": pl.Series(["7", "10", "7", "10"], dtype=pl.Categorical)}),
        pl.DataFrame({"c": pl.Series(["7", "10", "7", "10"], dtype=pl.Enum(["7", "10"]))}),
        pa.table({"c": pa.array([7, 10, 7, 10]).dictionary_encode()}),
    ],
)
def test_categories_of_each_library_get_the_levels_that_occur(X):
    fit = lasso.fit(X, Y, 0)
    assert set(fit.feature_names) == {"c_7", "c_10"}
    assert_allclose(fit.predict(X), [8, 12, 8, 12])


@pytest.mark.parametrize(
    "dtypes",
    [("bool",) * 3, ("bool", "int8", "float32"), ("boolean", "Int64", "Float64"), ("Int8",) * 3,
     ("object", "int64[pyarrow]", "Sparse[float]")],
    ids=str,
)  # fmt: skip
def test_any_numeric_dtype_gives_the_same_fit(dtypes):
    X = pd.DataFrame((H + 1) / 2).astype(int).astype(dict(enumerate(dtypes)))
    fit = lasso.fit(X, Y, 0.5)
    assert_allclose(fit.coef, [4, -2, 0])
    assert fit.feature_names == ("0", "1", "2")
    assert_allclose(fit.predict(X[[2, 0, 1]]), [11, 13, 7, 9])


def test_decimals_are_numbers():
    assert_allclose(lasso.fit(pl.DataFrame({"a": map(Decimal, H[:, 0])}), Y, 1).coef, [2])


def test_many_levels_give_the_same_fit_as_their_dummies(frame):
    rng = np.random.default_rng(0)
    codes, x, y = np.arange(600) % 150, rng.normal(size=600), rng.normal(size=600)
    X = frame({"id": [f"{code:03}" for code in codes], "x": x})
    dummies = np.column_stack([np.eye(150)[codes], x])
    fit, expected = (lasso.fit(form, y + x, 0.003, tol=1e-12) for form in (X, dummies))
    assert_allclose(fit.coef, expected.coef, atol=1e-8)
    assert_allclose(fit.predict(X), expected.predict(dummies), atol=1e-8)


def test_predict_matches_columns_by_name_and_ignores_others(frame):
    path = lasso.path(frame(dict(zip("abc", H.T, strict=True))), Y, [0])
    new = frame({"note": ["x"], "c": [2.0], "a": [1.0], "b": [0.0]})
    assert_allclose(path.predict(new), [[14]])


@pytest.mark.parametrize(
    "factor",
    [(1, np.inf), (1, np.inf, np.inf), {"kind": np.inf}, {"kind_u": np.inf, "kind_v": np.inf},
     pd.Series({"kind": np.inf, "a": 1})],
    ids=str,
)  # fmt: skip
def test_a_columns_option_reaches_each_of_its_dummies(frame, factor):
    assert_allclose(lasso.fit(frame(COLUMNS), Y, 1, penalty_factor=factor).coef, [2, 0, 0])


def test_bounds_by_name_let_a_dummy_override_its_column(frame):
    bounds = {"lower": {"kind": 0}, "upper": {"kind_v": 1, "kind": 0, "a": 0.5}}
    assert_allclose(lasso.fit(frame(COLUMNS), Y, 0.01, **bounds).coef, [0.5, 0, 1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.0, None, 2, 3], "NaN in column 'bad'"),
        ([1, None, 2, 3], "NaN in column 'bad'"),
        ([True, None, False, True], "NaN in column 'bad'"),
        ([1.0, np.inf, 2, 3], "infinity in column 'bad'"),
        (np.arange(4).astype("datetime64[ms]"), "Datetime.* in column 'bad'"),
    ],
)
def test_bad_values_are_refused_with_their_column(frame, values, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lasso.fit(frame({"a": H[:, 0], "bad": values}), Y, 1)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [1.0]}, "no column 'kind'"),
        ({"a": [np.inf], "kind": ["u"]}, "infinity in column 'a'"),
        ({"a": ["one"], "kind": ["u"]}, "column 'a' of X must hold real numbers"),
        ({"a": [np.nan], "kind": ["u"]}, "NaN in column 'a'"),
    ],
)
def test_predict_refuses_what_the_model_cannot_read(frame, columns, message):
    fit = lasso.fit(frame(COLUMNS), Y, 0.1)
    for new in frame(columns), columns, {name: value for name, [value] in columns.items()}:
        with pytest.raises((ValueError, TypeError), match=message):
            fit.predict(new)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (pd.DataFrame(COLUMNS), {"lower": {"kinds": 0}}, "did you mean 'kind'"),
        (H, {"lower": {"a": 0}}, "only if X is a data frame"),
        (pd.DataFrame(H, columns=list("aab")), {}, "distinct names"),
        (pd.DataFrame(index=range(4)), {}, "no columns"),
        (pd.DataFrame(COLUMNS)[:0], {}, "no rows"),
        (pl.LazyFrame(COLUMNS), {}, "collect it"),
        (pd.DataFrame(H), {"offset": pd.Series(Y)[::-1]}, "offset's index"),
    ],
)
def test_unclear_frames_and_names_are_refused(X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lasso.fit(X, Y, 1, **options)


def test_y_in_another_order_is_refused_but_an_unrelated_index_is_not():
    X = pd.DataFrame(H, index=list("wxyz"))
    with pytest.raises(ValueError, match="y's index is X's in a different order"):
        lasso.fit(X, pd.Series(Y, list("xwyz")), 1)
    assert_allclose(lasso.fit(X, pd.Series(Y), 1).coef, [2, -1, 0])


def test_arrays_import_nothing_for_frames_plots_or_bars():
    code = (
        "import sys, fastsparse; print(fastsparse.lasso.cv([[1], [2], [4]], [1, 2, 2], folds=3));"
        "assert not {'narwhals', 'pandas', 'matplotlib', 'tqdm', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.parametrize("extra", [{}, {"age": np.arange(40.0), "kind": list("uv") * 20}], ids=len)
def test_sparse_columns_stay_sparse(extra):
    X = sparse.random_array((40, 30), density=0.1, rng=0)
    dense = pd.DataFrame(X.toarray()).assign(**extra)
    frame, y = dense.astype(dict.fromkeys(range(30), pd.SparseDtype(float, 0))), np.cos(range(40))
    assert isinstance(read_features(frame)[0], SparseMatrix)
    fit, expected = (lasso.fit(table, y, 0.01, l1_ratio=0.9) for table in (frame, dense))
    assert fit.feature_names == expected.feature_names
    assert_allclose(fit.predict(frame[frame.columns[::-1]]), expected.predict(dense), atol=1e-6)


def test_a_design_names_the_columns_of_a_sparse_matrix():
    design = pickle.loads(pickle.dumps(Design(sparse.csc_array(H), feature_names=list("abc"))))
    fit = lasso.fit(design, Y, 1, penalty_factor={"a": 0})
    assert fit.selected == pytest.approx({"a": 3, "b": -1})
    assert_allclose(fit.predict(H), fit.predict(pd.DataFrame(H[:, ::-1], columns=list("cba"))))
    with pytest.raises(ValueError, match="not those that the model was fitted on"):
        fit.predict(Design(H, feature_names=list("cba")))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Design(H, feature_names=["a", "b"]), "3 columns, but feature_names has 2"),
        (lambda: Design(H, feature_names=list("aba")), "'a' 2 times"),
        (lambda: Design(pd.DataFrame(H), feature_names=list("abc")), "have names"),
        (lambda: lasso.cv(H, Y, feature_names=list("abc")), "Design"),
        (lambda: lasso.fit(H, list("uvuv"), 1), "family='binomial'"),
        (lambda: lasso.fit(H, Y, 1).predict(pd.DataFrame(H).iloc[0]), r"iloc\[\["),
    ],
)
def test_mistakes_with_names_say_what_to_do(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
