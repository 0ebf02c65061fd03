"""Input is what its own library says it is."""

from decimal import Decimal
from enum import Enum

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import Gram, concave, lasso, ols, subset
from fastsparse.datasets import simulate

X, y, _ = simulate(48, 3, 3)
TABLE = pd.DataFrame(X, columns=list("abc"))
LABELS = ["u", "v", None] * 16
ENCODED_NULL = pa.array(LABELS).dictionary_encode(null_encoding="encode")


@pytest.mark.kernels
@pytest.mark.parametrize("p", [4, 300])
@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
def test_any_byte_but_zero_is_true(p, form):
    rng = np.random.default_rng(0)
    odd = (rng.integers(1, 256, (48, p)) * (rng.random((48, p)) < 0.5)).astype(np.uint8)
    fit = lasso.fit(form(odd.view(bool)), odd[:, 0].view(bool), 0.02, family="binomial")
    expected = lasso.fit(1.0 * (odd > 0), odd[:, 0] > 0, 0.02, family="binomial")
    assert_allclose(fit.predict(form(odd.view(bool))), expected.predict(1.0 * (odd > 0)), rtol=1e-5)


@pytest.mark.parametrize(
    "labels",
    [
        pa.array(LABELS).dictionary_encode(),
        pa.chunked_array([pa.array(LABELS).dictionary_encode()]),
        ENCODED_NULL,
        pd.Series(pd.arrays.ArrowExtensionArray(ENCODED_NULL)),
        pl.Series(LABELS, dtype=pl.Categorical),
        *(
            np.array([own or null for own in LABELS], np.dtypes.StringDType(na_object=null))
            for null in (None, np.nan)
        ),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_a_null_is_no_label(labels):
    with pytest.raises(ValueError, match="y has no label at position 2"):
        lasso.fit(X, labels, 0.1, family="multinomial")
    with pytest.raises(ValueError, match="folds has no label at position 2"):
        lasso.cv(X, y, folds=labels)


def test_a_null_in_a_dictionary_is_the_missing_level_and_no_number():
    fit = lasso.fit(pa.table({"kind": ENCODED_NULL}), [1, 2, 6] * 16, 0)
    assert fit.feature_names == ("kind_u", "kind_v", "kind_missing")
    assert_allclose(fit.predict({"kind": None}), [6])
    numbers = pa.chunked_array([pa.array([1.0, 2.0, None] * 16).dictionary_encode()])
    with pytest.raises((TypeError, ValueError), match="y must"):
        lasso.fit(X, numbers, 0.1)


WHOLE = np.round(10 * X[:, 0]).astype(int)
DECIMALS = [Decimal(int(value)) for value in WHOLE]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": DECIMALS}),
        pa.table({"a": DECIMALS}),
        pl.DataFrame({"a": DECIMALS}),
        pl.DataFrame({"a": WHOLE}, {"a": pl.Int128}),
        pd.DataFrame({"a": pd.arrays.SparseArray(WHOLE, dtype=pd.SparseDtype(float, pd.NA))}),
    ],
    ids=["pandas", "Arrow", "Polars", "Int128", "fill_value"],
)
def test_numbers_of_any_type_serve_as_x_and_as_y(frame):
    assert_allclose(ols.fit(frame, 2 * WHOLE).coef, [2])
    assert_allclose(ols.fit(2 * WHOLE[:, None], frame["a"]).coef, [0.5])


def test_float16_beside_many_levels():
    frame = pd.DataFrame({"a": WHOLE.astype(np.float16), "id": np.arange(48).astype(str)})
    frame = frame.assign(second=frame["id"], third=frame["id"])
    assert_allclose(lasso.fit(frame, 2 * WHOLE, 0.5).coef[0], 2, rtol=0.01)


def test_proportions_as_objects():
    shares = np.linspace(0, 1, 48)
    fits = [
        lasso.fit(X, own, 0.01, family="binomial")
        for own in (shares, pd.Series(shares, dtype=object))
    ]
    assert_allclose(fits[1].coef, fits[0].coef)


def test_an_exposure_of_zero_in_a_row_of_weight_zero():
    counts, exposure = np.abs(WHOLE), np.arange(48) % 4
    with np.errstate(divide="ignore"):
        options = {"family": "poisson", "offset": np.log(exposure)}
    cv, used = lasso.cv(X, counts, [0.1], sample_weight=exposure > 0, **options), exposure > 0
    expected = lasso.fit(
        X[used], counts[used], 0.1, family="poisson", offset=np.log(exposure[used])
    )
    assert_allclose(cv.best.coef, expected.coef, atol=1e-6)
    with pytest.raises(ValueError, match="offset must be finite"):
        lasso.fit(X, counts, 0.1, **options)


def test_predicting_no_rows():
    path = lasso.path(TABLE, WHOLE % 3, family="multinomial", n_alphas=4)
    for empty in TABLE[:0], X[:0], sparse.csr_array(X[:0]):
        assert path.predict(empty).shape == (0, 4, 3)
        assert path[2].classify(empty).shape == (0,)
    with pytest.raises(ValueError, match="no rows"):
        path.predict(X[:0, :2])


@pytest.mark.parametrize("labels", [np.arange(6000) // 2, np.arange(6000) // 5])
def test_thousands_of_accidental_classes_are_refused(labels):
    with pytest.raises(ValueError, match="looks continuous"):
        lasso.fit(np.ones((6000, 1)), labels, 0.1, family="multinomial")


def test_names_that_collide_stay_apart():
    frame = pd.DataFrame({"a": ["b_c", "d"] * 24, "a_b": ["c", "c", "e"] * 16, "a_d": X[:, 0]})
    fit = lasso.fit(frame, y, 0.01, l1_ratio=0, penalty_factor={"a_d": np.inf})
    assert fit.feature_names == ("a_b_c", "a_d (2)", "a_b_c (2)", "a_b_e", "a_d")
    assert list(fit.selected) == list(fit.feature_names[:4])


def test_a_series_is_read_by_name():
    kept = pd.Series([True, False, False], list("cab"))
    assert subset.fit(TABLE, y, 1, keep=kept).support.tolist() == [2]
    factors = pd.Series([np.inf, 1], ["second", "first"])
    fit = lasso.fit(TABLE, y, 0.01, groups=["first", "first", "second"], penalty_factor=factors)
    assert fit.support.tolist() == [0, 1]
    twins, start = TABLE.assign(b=TABLE["a"])[["a", "b"]], pd.Series({"b": 5.0, "a": 0.0})
    fit = concave.fit(twins, 5 * twins["a"], 0.5, warm_start=start)
    assert list(fit.selected) == ["b"]
    assert list(concave.fit(twins[["b", "a"]], 5 * twins["a"], 0.5, warm_start=fit).selected) == [
        "b"
    ]


def test_labels_in_another_order_are_refused():
    with pytest.raises(ValueError, match="sample_weight's index is y's in a different order"):
        lasso.fit(X, pd.Series(y), 0.1, sample_weight=pd.Series(np.arange(48.0))[::-1])
    with pytest.raises(ValueError, match="xty's index"):
        Gram(TABLE.T @ TABLE, (TABLE.T @ y)[::-1], y @ y, 48)
    backward = TABLE.assign(y=y)[::-1]
    lazy = dd.from_pandas(backward, npartitions=2)
    for frame, target in (lazy[list("abc")], backward["y"]), (backward[list("abc")], lazy["y"]):
        with pytest.raises(ValueError, match="Dask sorts"):
            lasso.fit(frame, target, 0.1)
    assert_allclose(lasso.fit(lazy[list("abc")], lazy["y"], 0.1).coef, lasso.fit(X, y, 0.1).coef)


@pytest.mark.parametrize(
    ("parts", "claim", "axis"),
    [
        ([X[:30], X[30:]], (24, 3), 0),
        ([X[:, :1], X[:, 1:2]], (48, 2), 1),
        ([X[:24, 0]] * 2, (24, 3), 0),
    ],
)
def test_dask_chunks_must_have_the_shapes_that_they_claim(parts, claim, axis):
    lying = da.concatenate(
        [da.from_delayed(dask.delayed(own), claim, float) for own in parts], axis
    )
    fit = lasso.fit(np.ones(lying.shape), y, 0.1)
    for call in lambda: lasso.fit(lying, y, 0.1), lambda: fit.predict(lying):
        with pytest.raises(ValueError, match="a chunk of X has shape"):
            call()


def test_some_columns_of_a_parquet_table(tmp_path):
    dd.from_pandas(TABLE.assign(y=y), npartitions=6).to_parquet(tmp_path / "table")
    table = dd.read_parquet(tmp_path / "table")
    assert_allclose(ols.fit(table[["a"]], table["y"]).coef, ols.fit(X[:, :1], y).coef)


def test_the_index_that_pandas_leaves_in_an_arrow_table_is_no_column():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    frame = frame[frame.b > -0.5]
    assert lasso.fit(pa.Table.from_pandas(frame), frame.a, 0.1).feature_names == ("a", "b")


def test_an_offset_with_columns_named_for_the_responses_is_read_by_name():
    X = np.random.default_rng(0).normal(size=(40, 2))
    Y = pd.DataFrame({"u": X[:, 0], "v": X[:, 1]})
    fit = lasso.fit(X, Y, 0, family="multigaussian", offset=Y[["v", "u"]] / 2)
    assert np.allclose(fit.coef, np.eye(2) / 2)


def test_levels_may_be_the_members_of_an_enum():
    size = Enum("Size", "small large")
    frame = pd.DataFrame({"size": pd.Categorical([size.small, size.large] * 5)})
    assert np.allclose(ols.fit(frame, [1, 3] * 5).predict(frame), [1, 3] * 5)


def test_a_number_in_keep_that_could_be_a_position_or_a_name_is_refused():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=[1, 2, 3])
    with pytest.raises(ValueError, match="position of one column and the name of another"):
        subset.fit(frame, frame[3], 1, keep=[1])
    assert subset.fit(frame, frame[3], 1, keep=["1"]).support.tolist() == [0]
