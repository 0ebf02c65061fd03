"""Importance, frames, scores, options and paired comparisons."""

import io
from functools import partial

import dask.array as da
import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import metrics

import fastsparse
from fastsparse import Design, Gram, compare, concave, lasso, ols, ridge, subset
from fastsparse.datasets import simulate
from tests.data import H, Y

X, y, _ = simulate(80, 6, 4, snr=3)
X = X * [100, 1, 1, 0.1, 1, 1] + 3
TABLE = pd.DataFrame(X, columns=list("abcdef")).assign(kind=np.resize(["u", "v", None], 80))
WEIGHTS, FOLDS = np.arange(80) % 4, np.arange(80) % 5
LABELS, COUNTS = np.where(y > 0, "yes", "no"), np.abs(y).round()

VERBS = [
    partial(lasso.fit, alpha=0.3),
    partial(lasso.fit, alpha=0.3, relax=0.5, standardize=True),
    partial(lasso.fit, max_l1=1),
    lasso.fit_sqrt,
    lambda X, y, **options: lasso.fit_many(X, np.c_[-y, y], 0.3, **options)[1],
    lambda X, y, **options: lasso.cv(X, y, folds=3, n_alphas=10, **options).one_se,
    lambda X, y, **options: ridge.path(X, y, **options)[50],
    partial(ridge.fit, alpha=1),
    ols.fit,
    partial(subset.fit, k=2),
    partial(concave.fit, alpha=0.5),
]


@given(
    verb=st.sampled_from(VERBS),
    form=st.sampled_from([np.asarray, sparse.csc_array, Design, da.from_array]),
    p=st.sampled_from([5, 150]),
    is_weighted=st.booleans(),
)
def test_importance_and_deviance_are_those_of_the_weighted_rows(verb, form, p, is_weighted):
    X, y, _ = simulate(40, p, 2, snr=5)
    X, weights = (X + 1) * (X > -0.5), WEIGHTS[:40] if is_weighted else None
    fit = verb(form(X), y, sample_weight=weights)
    deviations = np.sqrt(np.cov(X.T, fweights=weights, ddof=0).diagonal())
    assert_allclose(fit.importance, np.abs(fit.coef) * deviations)
    expected = metrics.r2_score(y, X @ fit.coef + fit.intercept, sample_weight=weights)
    assert_allclose(fit.deviance_explained, expected, atol=1e-9)


def test_a_gram_has_importance_and_deviance_too():
    fit = lasso.fit(Gram.from_data(X, y), alpha=0.1, fit_intercept=False)
    assert_allclose(fit.importance, np.abs(fit.coef) * X.std(axis=0))
    assert_allclose(fit.deviance_explained, 1 - ((y - X @ fit.coef) ** 2).sum() / (y @ y))


@pytest.mark.parametrize(
    ("family", "response", "offset"),
    [
        ("binomial", LABELS, 3 * X[:, 1]),
        ("binomial", LABELS, None),
        ("binomial", np.c_[COUNTS, FOLDS], None),
        ("multinomial", FOLDS % 3, None),
        ("poisson", COUNTS, X[:, 1]),
        ("multinomial", FOLDS % 3, X[:, [1, 2, 4]]),
        ("multigaussian", np.c_[y, COUNTS], X[:, 1:3]),
    ],
)
def test_the_empty_model_explains_nothing(family, response, offset):
    path = lasso.path(X, response, [1e5, 0.01], family=family, offset=offset, tol=1e-12)
    deviances = path.score(X, response, offset=offset)
    assert_allclose(path.deviance_explained, 1 - deviances / deviances[0], atol=1e-9)


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_a_frame_has_each_selected_coefficient_by_importance(backend):
    fit = ridge.fit(TABLE, LABELS, 0.1, family="binomial", penalty_factor={"b": np.inf})
    table = nw.from_native(fit.to_frame(backend=backend))
    assert table.implementation.value == backend
    assert table.columns == ["feature", "column", "level", "coef", "importance", "ratio"]
    dummies = pd.get_dummies(TABLE.fillna("missing")).astype(float)
    expected = (pd.Series(fit.selected).abs() * dummies.std(ddof=0)).dropna()
    expected = expected.sort_values(ascending=False)
    assert table["feature"].to_list() == expected.index.tolist()
    assert_allclose(table["importance"], expected)
    assert_allclose(table["ratio"], np.exp([fit.selected[name] for name in expected.index]))
    levels = table.filter(~nw.col("level").is_null())
    assert set(levels["column"]) == {"kind"}
    assert set(levels["level"]) == {"u", "v", "missing"}
    empty = nw.from_native(lasso.fit(H, Y, 99).to_frame(backend=backend))
    assert (len(empty), empty.schema["level"]) == (0, nw.String)


def test_frames_of_paths_cross_validations_and_several_outputs():
    cv = lasso.cv(X, FOLDS % 3 + (y > 0), family="multinomial", n_alphas=6, folds=3)
    table = cv.path.to_frame()
    for i, fit in enumerate(cv.path):
        rows = table[table["model"] == i].drop(columns=["model", "alpha"]).reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, fit.to_frame())
        places = rows["output"].astype(int), rows["feature"].str[1:].astype(int)
        assert_array_equal(rows["coef"], fit.coef[places])
    assert len(table) == cv.path.coefs.nnz > 0
    assert_array_equal(cv.to_frame()[["alpha", "loss"]].T, [cv.alphas, cv.loss])


@pytest.mark.parametrize(
    ("family", "response", "metric", "judge"),
    [
        ("gaussian", y, None, metrics.mean_squared_error),
        ("gaussian", y, "mae", metrics.mean_absolute_error),
        ("gaussian", y, metrics.r2_score, metrics.r2_score),
        ("poisson", COUNTS, "deviance", metrics.mean_poisson_deviance),
        ("gamma", COUNTS + 1, None, metrics.mean_gamma_deviance),
        ("binomial", LABELS, "auc", metrics.roc_auc_score),
        ("multinomial", FOLDS % 3, None, lambda *own, **more: 2 * metrics.log_loss(*own, **more)),
    ],
)
def test_scores_are_scikit_learns(family, response, metric, judge):
    offset = X[:, 1] / 10
    path = lasso.path(X[:50], response[:50], [0.1, 0.01], family=family, offset=offset[:50])
    new, given = (X[50:], response[50:], metric), {"sample_weight": WEIGHTS[50:]}
    expected = [judge(new[1], fit.predict(new[0], offset=offset[50:]), **given) for fit in path]
    assert_allclose(path.score(*new, offset=offset[50:], **given), expected)
    assert_allclose(path[1].score(*new, offset=offset[50:], **given), expected[1])


def test_held_out_rows_need_not_have_every_class_or_any_count():
    fit, rows = lasso.fit(X, LABELS, 0.05, family="binomial"), X[y > 0]
    assert_allclose(fit.score(rows, LABELS[y > 0]), -2 * np.log(fit.predict(rows)).mean())
    with pytest.raises(ValueError, match="label 'maybe', but the model's classes"):
        fit.score(X[:1], ["maybe"])
    fit = lasso.fit(X, COUNTS, 0.05, family="poisson")
    assert_allclose(fit.score(X, 0 * y), 2 * fit.predict(X).mean())
    with pytest.raises(ValueError, match="y's index is X's in a different order"):
        fit.score(pd.DataFrame(X), pd.Series(COUNTS)[::-1])


@given(alpha=st.floats(0.5, 2))
@settings(max_examples=10)
def test_between_its_knots_the_lasso_is_linear_in_alpha(alpha):
    fit = lasso.path(H, Y, [3, 2, 0.5, 0]).at(alpha)
    assert_allclose(fit.coef, [3 - alpha, alpha - 2, 0], atol=1e-9)
    assert fit.certified is (True if np.isclose(alpha, [2, 0.5], 1e-12, 0).any() else None)


def test_at_keeps_to_the_grids_range():
    assert isinstance(ridge.path(H, Y, [2, 1]).at(1.5), ridge.RidgeFit)
    with pytest.raises(ValueError, match="from 1 to 2"):
        lasso.path(H, Y, [2, 1]).at(0.5)
    with pytest.raises(TypeError, match="no alphas"):
        subset.path(H, Y).at(1)


@pytest.mark.parametrize(
    ("module", "options"),
    [
        (lasso, {"l1_ratio": [0.3, 1], "relax": [0, 1], "standardize": True, "baseline": "first"}),
        (lasso, {"family": "poisson", "lower": {"b": 0}, "upper": 0.1, "fit_intercept": False}),
        (lasso, {"groups": [5, 5, 7, 7, 8, 8, 9], "penalty_factor": {7: 0}, "group_ratio": 0.5}),
        (ridge, {"penalty_factor": pd.Series({"kind": np.inf, "a": 0})}),
        (concave, {"penalty": "scad", "gamma": 30, "standardize": True}),
        (subset, {"keep": pd.Series({"f": True, "a": False}), "l2": 0.1}),
        (subset, {"keep": {"f", "kind"}}),
    ],
)
def test_a_loaded_fits_options_refit_it(module, options):
    module.cv(TABLE, COUNTS, folds=3, **options).path[-1].save(file := io.BytesIO())
    fit = fastsparse.load(io.BytesIO(file.getvalue()))
    again = module.fit(TABLE, COUNTS, *[fit.alpha] * (module is not subset), **fit.options)
    assert_allclose(again.predict(TABLE), fit.predict(TABLE), atol=5e-3)
    assert_allclose(again.objective, fit.objective, rtol=2e-6)


def test_options_are_copies_and_hold_no_rows():
    factors = np.ones(6)
    fit = lasso.fit(X, y, 0.1, penalty_factor=factors, sample_weight=WEIGHTS, offset=y / 2)
    factors[0] = fit.options["penalty_factor"][1] = 9
    assert_array_equal(fit.options["penalty_factor"], np.ones(6))
    assert not {"sample_weight", "offset"} & fit.options.keys()


def test_the_paired_choice_is_the_first_within_its_differences_error():
    X, y, _ = simulate(100, 30, 10, snr=0.7)
    cv = lasso.cv(X, y, folds=5)
    differences = cv.fold_losses - cv.fold_losses[cv.index_min]
    index = (differences.mean(axis=1) <= stats.sem(differences, axis=1)).argmax()
    assert cv.one_se_paired.alpha == cv.alphas[index]
    assert cv.index_1se < index < cv.index_min
    assert_array_equal(cv.predict(X), cv.best.predict(X))
    by_row = ridge.cv(X, y)
    assert by_row.alpha_min < by_row.one_se_paired.alpha < by_row.alpha_1se


def test_a_comparison_pairs_the_folds_however_they_are_labelled():
    results = {"lasso": lasso.cv(X, y, folds=FOLDS), "ridge": ridge.cv(X[:, :2], y, folds=-FOLDS)}
    first, second = (cv.fold_losses[cv.index_min] for cv in results.values())
    table, differences = compare(results).to_frame(), second[::-1] - first
    assert table["name"].tolist() == ["lasso", "ridge"]
    assert_allclose(table["loss"], [first.mean(), second.mean()])
    assert_allclose(table["difference"], [0, differences.mean()])
    assert_allclose(table["difference_se"], [0, stats.sem(differences)])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: lasso.cv(X, y, folds=3, seed=1), "same folds"),
        (lambda: ridge.cv(X, y), "leaves one out"),
        (lambda: lasso.cv(X, y, folds=3, metric="mae"), "different metrics"),
        (lambda: lasso.cv(X, y / 2, folds=3), "same y"),
        (lambda: lasso.path(X, y), "is a Path"),
    ],
)
def test_results_that_cannot_be_paired_are_refused(other, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare({"one": lasso.cv(X, y, folds=3), "other": other()})


@pytest.mark.parametrize("change", [np.negative, np.flip])
def test_another_y_of_the_same_size_is_not_paired(change):
    numbers = np.random.default_rng(0).normal(size=(40, 4))
    one, other = (lasso.cv(numbers[:, 1:], y) for y in (numbers[:, 0], change(numbers[:, 0])))
    with pytest.raises(ValueError, match="same y"):
        fastsparse.compare({"one": one, "other": other})
