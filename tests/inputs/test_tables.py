"""Raw tables: missing cells, unseen levels, baselines and dicts."""

import io
import json
import pickle
import subprocess
import sys
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pyarrow import csv
from scipy import sparse

import fastsparse
from fastsparse import Design, Gram, UnseenLevelWarning, concave, lasso, ols, ridge, subset
from fastsparse._design.side_by_side import SideBySide
from fastsparse._inputs.reading import read_features
from fastsparse._strategy import forcing
from tests.data import data_file

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}

rng = np.random.default_rng(0)
COLUMNS = {
    "size": [
        None if i % 7 == 0 else value for i, value in enumerate(rng.normal(5, 2, 60).tolist())
    ],
    "kind": rng.choice(["b", "a", "c", None], 60).tolist(),
    "rooms": rng.integers(1, 6, 60).tolist(),
    "lift": rng.choice([True, False, None], 60).tolist(),
}


def by_hand(columns, means_from=COLUMNS):
    """What pandas makes of them."""
    table, known, parts = pd.DataFrame(columns), pd.DataFrame(means_from), []
    for name in table:
        if name == "kind":
            dummies = pd.get_dummies(table[name], name, dummy_na=True)
            parts.append(dummies.rename(columns={"kind_nan": "kind_missing"}))
            continue
        numbers = table[name].astype(float)
        parts.append(numbers.fillna(known[name].astype(float).mean()))
        if known[name].isna().any():
            parts.append(numbers.isna().rename(f"{name}_missing"))
    return pd.concat(parts, axis=1).astype(float)


CLEAN = by_hand(COLUMNS)
y = CLEAN.to_numpy() @ rng.normal(size=CLEAN.shape[1]) + rng.normal(size=60) / 5
RIDGE = ridge.fit(pd.DataFrame(COLUMNS), y, 0.1, missing="mean")


@pytest.fixture(params=FRAMES.values(), ids=FRAMES)
def frame(request):
    return request.param


@pytest.mark.parametrize(
    "verb",
    [
        partial(lasso.fit, alpha=0.05, l1_ratio=0.8),
        partial(lasso.fit, max_l1=2, l1_ratio=0.8),
        lasso.fit_sqrt,
        lambda X, y, **options: lasso.fit_many(X, y[:, None], 0.1, l1_ratio=0.5, **options)[0],
        lambda X, y, **options: ridge.cv(X, y, **options).best,
        lambda X, y, **options: lasso.fit(Design(X, **options), y, 0.1),
        lambda X, y, **options: lasso.fit(Design(X, missing="mean"), y, 0.1, **options),
        lambda X, y, **options: ridge.fit(Gram.from_data(X, y, **options), alpha=0.1),
        lambda X, y, **options: ridge.fit(X, y.argsort() % 3, 0.1, family="multinomial", **options),
        partial(subset.fit, k=3),
        partial(concave.fit, alpha=0.1),
        ols.fit,
    ],
)
def test_every_estimator_reads_a_raw_table_as_pandas_would_clean_it(frame, verb):
    fit = verb(frame(COLUMNS), y, missing="mean", baseline={"kind": "b"})
    expected = verb(CLEAN.drop(columns="kind_b"), y)
    assert fit.feature_names == expected.feature_names
    assert_allclose(fit.coef, expected.coef, atol=1e-6)
    fit.save(file := io.BytesIO())
    for own in fastsparse.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(fit)):
        assert_allclose(own.predict(frame(COLUMNS)), expected.predict(CLEAN), atol=1e-6)


@given(
    rows=st.lists(
        st.fixed_dictionaries({
            "size": st.none() | st.floats(-9, 9),
            "kind": st.sampled_from(["a", "b", "c", None]),
            "rooms": st.none() | st.integers(0, 9),
            "lift": st.none() | st.booleans(),
        }),
        min_size=1, max_size=5,
    ),
    compresses=st.booleans(),
)  # fmt: skip
@settings(max_examples=25)
def test_new_rows_in_any_form_are_filled_as_the_training_rows_were(rows, compresses):
    columns = {name: [row[name] for row in rows] for name in COLUMNS}
    clean = by_hand(columns).reindex(columns=CLEAN.columns, fill_value=0)
    expected = clean.to_numpy() @ RIDGE.coef + RIDGE.intercept
    with forcing(compresses_dummies=compresses):
        for new in rows, columns, *(make(columns) for make in FRAMES.values()):
            assert_allclose(RIDGE.predict(new), expected)
        assert_allclose(RIDGE.predict(rows[0] | {"tags": ["unused"]}), expected[:1])


def test_the_refusal_lists_every_column_with_its_count(frame):
    message = rf"'size' \(9\), 'lift' \({COLUMNS['lift'].count(None)}\).*missing=\"mean\""
    with pytest.raises(ValueError, match=message):
        lasso.fit(frame(COLUMNS), y, 0.1)


def test_numbers_after_a_long_run_of_nulls_are_numbers():
    X = pd.DataFrame({"a": pd.Series([None] * 200 + [1, 2, 3], dtype=object)})
    assert ols.fit(X, np.arange(203), missing="mean").feature_names == ("a", "a_missing")


@pytest.mark.parametrize(("cells", "start"), [(["1", "2", "4"], 0), (["1.0", "2.0", "4.0"], 70)])
def test_numbers_that_polars_reads_as_text_are_numbers(cells, start):
    table = pl.read_csv(
        io.StringIO("a,y\n" + ",9.0\n" * 100 + "".join(f"{a},{a}\n" for a in cells))
    )
    assert table["a"].dtype == pl.String
    fit = ols.fit(table[start:, ["a"]], table["y"][start:], missing="mean")
    assert fit.feature_names == ("a", "a_missing")
    assert_allclose(fit.predict(table[-4:]), [9, 1, 2, 4])
    assert_allclose(fit.predict(table.row(-1, named=True)), [4])
    codes = pl.DataFrame({"zip": ["10115", "20095", None] * 40})
    assert ols.fit(codes, np.arange(120)).feature_names == ("zip_10115", "zip_20095", "zip_missing")


NUMBERS = pd.DataFrame(COLUMNS).drop(columns="kind").astype(float)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        sparse.csr_array,
        lambda X: X.astype(pd.SparseDtype(float, 0)),
        lambda X: X.convert_dtypes(),
        lambda X: dd.from_pandas(X, npartitions=3),
        lambda X: pickle.loads(pickle.dumps(Design(X.values, feature_names=X, missing="mean"))),
    ],
)
def test_missing_numbers_are_filled_in_any_form_of_x(form):
    fit, clean = ols.fit(form(NUMBERS), y, missing="mean"), by_hand(NUMBERS).to_numpy()
    assert_allclose(fit.coef, np.linalg.lstsq(np.c_[clean, np.ones(60)], y)[0][:-1])
    assert_allclose(fit.predict(form(NUMBERS[:8])), clean[:8] @ fit.coef + fit.intercept)


def test_a_dask_frames_missing_numbers_are_refused_alike():
    with pytest.raises(ValueError, match=r"'size' \(9\), 'lift'"):
        ols.fit(dd.from_pandas(NUMBERS, npartitions=3), y)


def test_unseen_levels_contribute_nothing_and_warn_once(frame):
    X = {"a": list("uvuv"), "b": list("ssst"), "idle": list("wwwx")}
    fit = lasso.fit(frame(X), [1, 4, 2, 9], 0.1, l1_ratio=0.1, penalty_factor={"idle": np.inf})
    new = {"a": ["new", "new", None], "b": ["s", "other", "t"], "idle": ["z"] * 3}
    with pytest.warns(UnseenLevelWarning) as caught:
        predicted = fit.predict(frame(new))
    assert_allclose(predicted - fit.intercept, [fit.selected["b_s"], 0, fit.selected["b_t"]])
    [warning] = caught
    assert str(warning.message).endswith(
        "in 'a', 'new' (2 rows), null (1 row); in 'b', 'other' (1 row)"
    )
    assert warning.filename == __file__


def test_predict_needs_only_the_columns_in_use(frame):
    X = frame({"idle": [1.0, 1, 2, 2], "kind": list("uuvv"), "used": [0.0, 2, 0, 2]})
    assert_allclose(subset.fit(X, [1, 5, 1, 5], 1).predict(frame({"used": [3]})), [7])
    assert_allclose(lasso.fit(X, [1, 5, 1, 5], 99).predict(frame({"other": [0, 0]})), [3, 3])
    assert RIDGE.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"size": 1, "kind": "a"}, {"size": 2}], "row 1 of X has no 'kind'"),
        ({"size": [1, 2], "kind": ["a"]}, "one length"),
        ({"size": 1, "kind": ["a", "b"]}, "column 'kind' of X must hold one level"),
        ({"size": [1, 2], "kind": "a"}, "column 'size' of X must hold real numbers"),
        ({"size": "1,5", "kind": "a"}, "column 'size' of X must hold real numbers"),
    ],
)
def test_unclear_dicts_are_refused(rows, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ols.fit(pd.DataFrame(COLUMNS)[["size", "kind"]], y, missing="mean").predict(rows)


ORDER = ["low", "unused", "mid", "high"]
GRADES = ["high", "low", "mid"] * 4
ORDERED = {
    "pandas": pd.Series(pd.Categorical(GRADES, ORDER, ordered=True)),
    "polars": pl.Series(GRADES, dtype=pl.Enum(ORDER)),
    "arrow": pa.array(pd.Categorical(GRADES, ORDER, ordered=True)),
}


@pytest.mark.parametrize("library", FRAMES)
def test_the_first_declared_level_is_the_baseline_of_contrasts(library):
    X = FRAMES[library]({"grade": ORDERED[library], "constant": ["c"] * 12})
    fit = lasso.fit(X, [9, 1, 4] * 4, 1e-9, baseline="first", groups="columns")
    assert fit.feature_names == ("grade_mid", "grade_high")
    assert_allclose([fit.intercept, *fit.coef], [1, 3, 8], rtol=1e-6)
    assert_allclose(fit.predict({"grade": "low"}), [1], rtol=1e-6)


@pytest.mark.parametrize("labels", [*ORDERED.values(), ORDERED["pandas"].array], ids=type)
def test_ordered_classes_keep_their_order(labels):
    X = np.array([[2.0], [0], [1]] * 4)
    fit = lasso.fit(X, labels, 0.01, family="multinomial")
    assert fit.classes.tolist() == ["low", "mid", "high"]
    assert fit.classify(X).tolist() == GRADES
    fit = lasso.fit(X, labels, 0.1, family="binomial", sample_weight=[1, 1, 0] * 4)
    assert fit.classes.tolist() == ["low", "high"]
    assert fit.coef[0] > 0


def test_each_of_many_responses_keeps_its_order():
    Y = pd.DataFrame({"up": ORDERED["pandas"][:2], "plain": GRADES[:2]})
    fits = lasso.fit_many([[0], [1]], Y, 0.1, family="binomial")
    assert [fit.classes.tolist() for fit in fits] == [["low", "high"], ["high", "low"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": {"kinds": "a"}}, "did you mean 'kind'"),
        ({"baseline": {"kind": "z"}}, "level 'z' for column 'kind'"),
        ({"baseline": {"rooms": 1}}, "holds numbers"),
        ({"baseline": "last"}, "baseline must be"),
        ({"missing": "median"}, "missing must be"),
    ],
)
def test_mistaken_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ols.fit(pd.DataFrame(COLUMNS), y, **{"missing": "mean"} | options)


def test_grams_that_were_filled_with_other_means_are_not_pooled():
    halves = [Gram.from_data(NUMBERS[k::2], y[k::2], missing="mean") for k in (0, 1)]
    with pytest.raises(ValueError, match="encode column 'size' differently"):
        sum(halves)
    with pytest.raises(ValueError, match=r"Gram\.from_data"):
        ols.fit(halves[0], baseline="first")


@pytest.mark.parametrize(("family", "count"), [("binomial", 2), ("multinomial", 3)])
def test_counts_are_the_rows_that_they_count(family, count):
    rng = np.random.default_rng(1)
    X, counts, weights = (
        rng.normal(size=(30, 3)),
        rng.poisson(1, (30, count)),
        np.arange(30) % 3 + 1,
    )
    assert not counts.sum(axis=1).all()
    rows, classes = (own.repeat(counts[counts > 0]) for own in counts.nonzero())
    folds, options = np.arange(30) % 3, {"family": family, "l1_ratio": 0.5, "tol": 1e-12}
    cv = lasso.cv(X, counts, [9, 0.05, 0], folds=folds, sample_weight=weights, **options)
    expected = lasso.fit(X[rows], classes, 0.05, sample_weight=weights[rows], **options)
    assert_allclose(cv.path[1].coef, expected.coef, atol=1e-6)
    assert_allclose(*(expected.score(*own, "class") for own in [(X, counts), (X[rows], classes)]))


def test_ten_thousand_levels_stay_sparse_beside_filled_numbers(frame):
    X = frame({"id": [str(k) for k in range(10_000)] + [None], "x": [None] + [1.0] * 10_000})
    matrix = read_features(Design(X, missing="mean", baseline="first"))[0]
    assert isinstance(matrix, SideBySide)
    assert (matrix.shape[1], matrix.sparse.array.nnz) == (10_002, 10_001)


def test_another_process_predicts_a_dict_without_a_library_of_frames(tmp_path):
    RIDGE.save(tmp_path / "model.npz")
    row = {name: values[0] for name, values in COLUMNS.items()}
    code = (
        "import json, sys, fastsparse; model = fastsparse.load(sys.argv[1]);"
        "print(model.predict(json.loads(sys.argv[2]))[0]);"
        "assert not {'narwhals', 'pandas'} & set(sys.modules)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "model.npz", json.dumps(row)]
    )
    assert_allclose(float(printed), CLEAN.iloc[0] @ RIDGE.coef + RIDGE.intercept)


@pytest.mark.parametrize(
    ("name", "target", "dropped", "family", "leader"),
    [
        ("support2", "event", ["time", "sfdm2", "surv2m", "surv6m", "dnr"], "binomial", "sps"),
        ("car_claims", "numclaims", ["clm", "claimcst0"], "poisson", "exposure"),
        ("hitters", "Salary", [], "gaussian", "Hits"),
    ],
)
def test_real_files_need_no_cleaning(name, target, dropped, family, leader):
    scores, file = [], data_file(f"{name}.csv.gz")
    for table in pd.read_csv(file), pl.read_csv(file):
        features = [column for column in table.columns if column not in [target, *dropped]]
        train, test = table[::3], table[1::3]
        path = lasso.path(
            train[features], train[target], family=family, missing="mean", standardize=True,
            n_alphas=5, alpha_min_ratio=0.05,
        )  # fmt: skip
        scores.append(path.score(test, test[target]))
        assert leader in path[-1].to_frame()["feature"][:3].tolist()
    assert_allclose(*scores, rtol=1e-5)
    assert scores[0].min() < scores[0][0]


def test_an_empty_cell_is_missing_whichever_library_reads_the_file():
    text = b"kind,old,y\na,True,1\n,False,5\nb,True,2\n,True,6\na,False,1\nb,False,3\n"
    tables = [read(io.BytesIO(text)) for read in (pd.read_csv, pl.read_csv, csv.read_csv)]
    for X in tables[0][["kind", "old"]], tables[1].drop("y"), tables[2].drop_columns("y"):
        fit = lasso.fit(X, [1, 5, 2, 6, 1, 3], 0.01)
        assert fit.feature_names == ("kind_a", "kind_b", "kind_missing", "old")
        as_text = fit.predict({"kind": ["", "a"], "old": ["False", "True"]})
        assert_allclose(as_text, fit.predict({"kind": [None, "a"], "old": [False, True]}))
