"""The default grids reach the best model, whatever the columns' units."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from fastsparse import concave, lasso, ridge, subset
from fastsparse.datasets import simulate
from tests.data import load

TABLES = {
    "gaussian": lambda: load_diabetes(return_X_y=True, scaled=False),
    "binomial": lambda: tuple(own[::2] for own in load_breast_cancer(return_X_y=True)),
    "multinomial": lambda: load_wine(return_X_y=True),
}


def assert_near_the_exhaustive_least(verb, X, y, further=1e-4, **options):
    cv = verb(X, y, **options)
    end = cv.alphas[-1] * further
    grid = np.geomspace(cv.alphas[0], end, int(15 * np.log10(cv.alphas[0] / end)))
    with warnings.catch_warnings(action="ignore"):
        assert cv.loss.min() <= 1.01 * verb(X, y, grid, **options).loss.min()


def rescaled(X, seed):
    return X * 10 ** np.random.default_rng(seed).uniform(-6, 6, X.shape[1])


@settings(max_examples=8)
@given(
    family=st.sampled_from(list(TABLES)),
    l1_ratio=st.sampled_from([1, 0.5, 0]),
    seed=st.integers(0, 99),
)
def test_cv_on_columns_twelve_orders_apart(family, l1_ratio, seed):
    X, y = TABLES[family]()
    options = {"family": family, "l1_ratio": l1_ratio, "folds": 4}
    assert_near_the_exhaustive_least(lasso.cv, rescaled(X[:, :10], seed), y, **options)


@pytest.mark.parametrize("name", ["prostate", "diabetes64", "hitters", "nist_longley", "cookie"])
@pytest.mark.parametrize("verb", [lasso.cv, ridge.cv])
def test_cv_on_public_tables_raw_and_rescaled(name, verb):
    data = load(name)
    for X in data["X"].astype(float), rescaled(data["X"], 1):
        assert_near_the_exhaustive_least(verb, X, data["y"], 1e-2)


@pytest.mark.parametrize("shape", [(300, 10), (80, 400)])
@pytest.mark.parametrize(
    ("module", "options"),
    [(lasso, {}), (lasso, {"l1_ratio": 0.5}), (concave, {}), (lasso, {"family": "binomial"})],
)
def test_one_column_in_huge_units_does_not_hide_the_rest(shape, module, options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = 2 * X[:, 1:3].sum(axis=1) + rng.normal(size=len(X))
    y = y > 0 if "family" in options else y
    X[:, 0] *= 1e7
    path = module.path(X, y, **options)
    assert len(path) == 100 or path.saturated
    assert {1, 2} <= set(path.select("bic").support)
    assert {1, 2} <= set(module.cv(X, y, folds=4, **options).best.support)


def test_the_path_goes_on_by_its_own_residuals():
    X, delay, coef = simulate(200, 6, 2, snr=20)
    X = np.c_[X, 1e10 * np.random.default_rng(0).normal(size=200)]
    assert set(lasso.path(X, X[:, 6] + delay).select().support) >= {*coef.nonzero()[0], 6}


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_cv_goes_past_a_plateau_to_the_difference_of_two_columns(family):
    rng = np.random.default_rng(0)
    start, length = rng.uniform(0, 1e7, 400), rng.normal(size=400)
    X, y = np.c_[start, start + length, rng.normal(size=400)], 3 * length + rng.normal(size=400)
    cv = lasso.cv(X, y > 0 if family == "binomial" else y, family=family, standardize=True, folds=4)
    assert cv.loss.min() < 0.5 * cv.loss[0]


@pytest.mark.parametrize(("shape", "ratio"), [((300, 20), 1e-3), ((50, 400), 1e-2)])
def test_columns_in_like_units_keep_the_usual_grid(shape, ratio):
    X, y, _ = simulate(*shape, 5)
    for own in X, X * np.linspace(1, 4, shape[1]), 1e6 * X, np.c_[X, np.arange(len(X)) == 0] > 0.5:
        alphas = lasso.path(own, y).alphas
        assert_allclose(alphas, alphas[0] * np.geomspace(1, ratio, 100))


def test_ridge_has_one_grid_for_every_family():
    X, y, _ = simulate(80, 10, 5)
    alphas = ridge.path(X, y).alphas
    assert_allclose(ridge.path(X, y[:, None], family="multigaussian").alphas, alphas)
    assert_allclose(lasso.path(X, y, l1_ratio=0).alphas, alphas)
    share = (y > 0).mean()
    assert_allclose(ridge.path(X, y > 0, family="binomial").alphas, alphas * share * (1 - share))


def test_subsets_go_on_while_the_loss_falls_and_warn_at_a_given_limit():
    X, _, _ = simulate(500, 140, 0)
    y = X[:, :125].sum(axis=1) + np.random.default_rng(0).normal(size=500)
    assert len(subset.cv(X, y, folds=2, time_limit=0).best.support) >= 125
    with pytest.warns(UserWarning, match="last model that max_k allows"):
        subset.cv(X, X[:, :8].sum(axis=1), 3, folds=2, time_limit=0)


@pytest.mark.parametrize("module", [lasso, concave])
def test_cv_also_scores_the_model_that_is_empty_in_every_fold(module):
    """At the path's start, a fold without some outlying rows already lets columns in."""
    folds = np.arange(60) % 10
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = np.exp(1.5 * rng.normal(size=(60, 5))), rng.normal(size=60)
        empty = np.mean([(y[folds == k] - y[folds != k].mean()) ** 2 for k in range(10)])
        cv = module.cv(X, y, folds=folds, keep_predictions=True)
        assert cv.loss.min() <= empty * (1 + 1e-9)
        assert np.allclose(((cv.predictions - y[:, None]) ** 2).mean(axis=0), cv.loss)
        assert (np.diff(cv.alphas) < 0).all()
