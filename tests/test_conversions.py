"""Other people's λ: each row of the tables in docs/migrating.md, against their own objective."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, Ridge

from fastsparse import datasets, lasso, ridge, subset
from tests.data import load

N, P, LAMBDA = 30, 6, 12.0
X, y, _ = datasets.simulate(N, P, 3, correlation=0.5)
EXACT = {"fit_intercept": False, "tol": 1e-12}


def by_proximal_gradient(l1, l2):
    """Minimises RSS + l1 ‖b‖₁ + l2 ‖b‖²."""
    step, b = 0.5 / (np.linalg.norm(X, 2) ** 2 + l2), np.zeros(P)
    for _ in range(1000):
        z = b + 2 * step * (X.T @ (y - X @ b) - l2 * b)
        b = np.sign(z) * np.maximum(np.abs(z) - step * l1, 0)
    return b


def test_the_three_orthonormal_closed_forms():
    Q, z, penalty = np.linalg.qr(X)[0], np.array([3, -2.1, 1.9, 0.5, 0, -7]), 4
    assert_allclose(ridge.fit(Q, Q @ z, penalty / N, **EXACT).coef, z / 5, atol=1e-12)
    assert_allclose(lasso.fit(Q, Q @ z, penalty / (2 * N), **EXACT).coef, [1, -0.1, 0, 0, 0, -5])
    best = subset.fit(Q, Q @ z, alpha=penalty / (2 * N), fit_intercept=False)
    assert_allclose(best.coef, [3, -2.1, 0, 0, 0, -7])


@pytest.mark.parametrize("l1_ratio", [1, 0.4])
def test_scikit_learns_elastic_net_has_the_same_alpha(l1_ratio):
    theirs = ElasticNet(0.2, l1_ratio=l1_ratio, **EXACT).fit(X, y).coef_
    assert_allclose(lasso.fit(X, y, 0.2, l1_ratio=l1_ratio, **EXACT).coef, theirs, atol=1e-9)


def test_a_squared_norm_beside_the_mean_loss():
    assert_allclose(ridge.fit(X, y, 2 * 0.2, **EXACT).coef, by_proximal_gradient(0, 2 * N * 0.2))


def test_scikit_learns_ridge_divides_by_the_sum_of_the_weights():
    weights = 1 + np.arange(N) % 3
    ours = ridge.fit(X, y, LAMBDA / weights.sum(), sample_weight=weights)
    assert_allclose(ours.coef, Ridge(LAMBDA).fit(X, y, weights).coef_)


@pytest.mark.parametrize("a", [1, 0.7])
def test_penalties_beside_the_plain_rss(a):
    ours = lasso.fit(X, y, LAMBDA * (2 - a) / (2 * N), l1_ratio=a / (2 - a), **EXACT)
    assert_allclose(ours.coef, by_proximal_gradient(LAMBDA * a, LAMBDA * (1 - a)), atol=1e-9)


def test_a_count_beside_the_plain_rss():
    def objective(used):
        fitted = X * used @ np.linalg.lstsq(X * used, y, rcond=None)[0]
        return ((y - fitted) ** 2).sum() + LAMBDA * sum(used)

    ours = subset.fit(X, y, alpha=LAMBDA / (2 * N), fit_intercept=False)
    assert tuple(ours.coef != 0) == min(product([0, 1], repeat=P), key=objective)


def test_glmnet():
    """The figures are from glmnet/conversions.R, with lambda 0.3 and an L1 share of 0.5."""
    i, factors = np.arange(1, 13), np.array([1, 2, 3])
    X = np.column_stack([np.sin(i), 3 * np.cos(2 * i), i / 4 + 1])
    y = X @ [2, -1, 1] + 2 * np.sin(5 * i)
    l1, l2 = 0.3 * 0.5, 0.3 * 0.5 / y.std()
    fit = lasso.fit(
        X, y, l1 + l2, l1_ratio=l1 / (l1 + l2), standardize=True,
        penalty_factor=factors * 3 / factors.sum(), tol=1e-12,
    )  # fmt: skip
    assert_allclose(
        [fit.intercept, *fit.coef], [0.9114547776, 1.8479580008, -0.7516058616, 0.5732149362]
    )


def test_the_best_pair_of_the_prostate_table():
    data = load("prostate")
    X, y, train = (data["X"] - data["X"].mean(0)) / data["X"].std(0), data["y"], data["train"]
    fit = subset.fit(X[train], y[train], k=2)
    assert_allclose([fit.intercept, *fit.coef[:2]], [2.477, 0.736, 0.315], atol=5e-4)
    assert np.mean((fit.predict(X[~train]) - y[~train]) ** 2) == pytest.approx(0.492, abs=5e-4)
