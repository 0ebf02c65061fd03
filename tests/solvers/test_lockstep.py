"""Likelihoods on a tall X, whose tasks share each pass over its rows."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit

from fastsparse import datasets, lasso, ridge
from fastsparse._solvers import driver
from fastsparse._strategy import forcing
from tests.likelihood_oracle import LikelihoodOracle, simulate

pytestmark = pytest.mark.filterwarnings("ignore:the least loss is at")


def in_lockstep_alone(call):
    """With no working set to go on for a task that gives up."""
    with forcing(shares_rows=True), mock.patch.object(driver, "solve_screened", None):
        return call()


@pytest.mark.kernels
@settings(max_examples=40)
@given(
    family=st.sampled_from(["binomial", "poisson", "gamma"]),
    seed=st.integers(0, 9999),
    names=st.sets(
        st.sampled_from(
            [
                "l1_ratio",
                "standardize",
                "fit_intercept",
                "sample_weight",
                "penalty_factor",
                "lower",
                "offset",
            ]
        )
    ),
)
def test_every_solution_has_a_true_gap(family, seed, names):
    (X, y), rng = simulate(family, 1100, 7, seed), np.random.default_rng(seed)
    X[:, 5], X[:, 6] = 3 * X[:, 5] + 2, X[:, 6] > 2
    options = {
        "l1_ratio": 0.4,
        "standardize": True,
        "fit_intercept": False,
        "sample_weight": rng.integers(0, 3, len(y)),
        "penalty_factor": [1, 2, 0, np.inf, 1, 1, 0.5],
        "lower": -0.1,
        "offset": rng.normal(size=len(y)) / 4,
    }
    options = {name: options[name] for name in names}
    with forcing(shares_rows=True):
        path = lasso.path(X, y, n_alphas=25, family=family, **options)
    oracle = LikelihoodOracle(X, y, family, **options)
    for k in (0, 1, 9, len(path) - 1):
        oracle.verify(path[k])


@pytest.mark.parametrize("folds", [5, TimeSeriesSplit(3)], ids=str)
@pytest.mark.parametrize("groups", [None, [0, 0, 1, 1, 2, 3]])
def test_each_fold_scores_as_its_own_rows_would(folds, groups):
    X, y = simulate("poisson", 1500, 6)
    X[:, 5] = np.arange(1500) == 1499  # constant in some folds
    labels = np.arange(1500) % 5
    splits = (
        [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in range(5)]
        if folds == 5
        else list(folds.split(X))
    )
    alphas = np.geomspace(0.8, 0.01, 20)
    options = {"family": "poisson", "standardize": True, "groups": groups, "tol": 1e-9}
    cv = in_lockstep_alone(lambda: lasso.cv(X, y, alphas, folds=splits, metric="mse", **options))
    for (train, test), losses in zip(splits, cv.fold_losses.T, strict=True):
        predicted = lasso.path(X[train], y[train], alphas, **options).predict(X[test])
        assert_allclose(losses, ((y[test, None] - predicted) ** 2).mean(axis=0), 1e-4)


def test_folds_that_overlap_freely_are_solved_apart():
    X, y = simulate("binomial", 600, 4)
    options = {"family": "binomial", "folds": ShuffleSplit(6, test_size=0.4, random_state=0)}
    with forcing(shares_rows=True):
        shared = lasso.cv(X, y, **options)
    assert_allclose(shared.loss, lasso.cv(X, y, **options).loss, 1e-3)


def test_separation_is_still_refused():
    X, _ = simulate("binomial", 600, 4)
    with forcing(shares_rows=True), pytest.raises(ValueError, match="column 1"):
        lasso.path(X, X[:, 1] > 0, [1, 0.1], family="binomial", penalty_factor=[1, 0, 1, 1])


@pytest.mark.parametrize("shares_rows", [True, False])
def test_rare_levels_do_not_zigzag(shares_rows):
    rng = np.random.default_rng(0)
    levels = rng.choice(9, 30_000, p=[0.001] * 4 + [0.1992] * 5)
    X = np.column_stack([np.eye(9)[levels], rng.normal(size=30_000)])
    effects = [1, -0.8, 0.7, 1.3, 0, 0.2, -0.2, 0.1, 0, 0.3]
    y = rng.poisson(0.15 * np.exp(X @ effects))
    with forcing(shares_rows=shares_rows):
        path, exact = (lasso.path(X[:, 1:], y, family="poisson", tol=tol) for tol in (1e-6, 1e-12))
    assert abs(path.coefs - exact.coefs).max() < 0.015


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y: lasso.cv(X, y > 0, family="binomial", n_alphas=20),
        lambda X, y: ridge.cv(X, y, metric="mae"),
    ],
)
def test_folds_of_a_tall_x_take_a_few_times_its_memory(call):
    X, y, _ = datasets.simulate(100_000, 20, 10)
    tracemalloc.start()
    call(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes
