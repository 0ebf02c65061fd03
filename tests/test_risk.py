import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse, stats

import fastsparse
from fastsparse import datasets, lasso, ols, ridge, risk
from tests.data import H

SIGMA, DELTA = 1.5, 0.1


def draws(X, coef, count, seed=1):
    return X @ coef + SIGMA * np.random.default_rng(seed).normal(size=(count, len(X)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_formulas(form):
    X = form((H + 1) * [1, 2, 0.5])
    assert risk.safe_alpha(X, 3, 0.06) == pytest.approx(3 * 8**0.5 * (np.log(100) / 2) ** 0.5)
    assert risk.lasso_bound(0.5, [1, -2]) == risk.lasso_bound(0.5, 3) == 6
    assert risk.ols_bound(10, 9, 2, np.exp(-4)) == pytest.approx(4 * (9 + 12 + 8) / 10)
    assert risk.subset_rate(10, 5, 2, 3, 5 * np.exp(-3)) == pytest.approx(2 * 9 * 4 / 10)
    assert risk.coefficient_bound(form(H * [1, 1e-6, 1e6]), 2) == pytest.approx(2e12)
    assert risk.coefficient_bound(form(H[:, [0, 0]]), 2) == np.inf
    assert risk.coefficient_bound(form(H.T), 2) == np.inf


def test_the_safe_penalty_and_the_lasso_bound_hold_at_their_probability():
    X, _, coef = datasets.simulate(50, 200, 3)
    alpha, ys = risk.safe_alpha(X, SIGMA, DELTA), draws(X, coef, 2000)
    safe = np.abs((ys - X @ coef) @ X).max(axis=1) / 50 < alpha
    assert 1 - DELTA <= safe.mean() < 1
    for y in ys[safe][:100]:
        error = np.mean((X @ (lasso.fit(X, y, alpha, fit_intercept=False).coef - coef)) ** 2)
        assert error <= risk.lasso_bound(alpha, coef)


def test_the_least_squares_bounds_hold_at_their_probability():
    X, _, coef = datasets.simulate(40, 5, 5, correlation=0.9)
    X -= X.mean(axis=0)
    fits = [ols.fit(X, y) for y in draws(X, coef, 300)]
    errors = np.array([np.mean((fit.predict(X) - X @ coef) ** 2) for fit in fits])
    assert np.mean(errors <= risk.ols_bound(40, 6, SIGMA, DELTA)) >= 1 - DELTA
    distances = np.array([((fit.coef - coef) ** 2).sum() for fit in fits])
    assert (distances <= errors * risk.coefficient_bound(X, 1)).all()


@pytest.mark.parametrize("rank", [1, 10, 1000])
@pytest.mark.parametrize("delta", [0.5, 1e-6])
def test_the_least_squares_bound_is_above_the_exact_quantile(rank, delta):
    quantile = stats.chi2.isf(delta, rank) / 1000
    assert quantile <= risk.ols_bound(1000, rank, 1, delta) <= 12 * quantile


@pytest.mark.parametrize("p", [10, 1000])
def test_the_subset_rate_holds_with_a_small_constant(p):
    X, _, coef = datasets.simulate(30, p, 1)
    ys = draws(X, coef / 4, 500)
    slopes = ys @ X / (X**2).sum(axis=0)
    best = (slopes * (ys @ X)).argmax(axis=1)
    errors = ((X.T[best] * slopes[np.arange(500), best, None] - X @ coef / 4) ** 2).mean(axis=1)
    assert np.mean(errors <= 3 * risk.subset_rate(30, p, 1, SIGMA, DELTA)) >= 1 - DELTA


@pytest.mark.parametrize(
    ("estimator", "p", "options"),
    [
        ("ridge", 6, {}),
        ("ridge", 30, {"standardize": True, "penalty_factor": [0, np.inf, *[2] * 28]}),
        ("ols", 6, {"fit_intercept": False}),
        ("ols", 40, {}),
        ("lasso", 6, {"n_simulations": 400}),
    ],
)
def test_the_parts_add_up_to_the_measured_risk(estimator, p, options):
    X, _, coef = datasets.simulate(220, p, 4, correlation=0.5)
    X, X_new = X[:20] + 1, X[20:] + 1
    alphas = None if estimator == "ols" else [1, 0.1]
    parts = risk.bias_variance(X, coef, SIGMA, estimator, alphas, X_new=X_new, **options)
    path, options = lasso.path if estimator == "lasso" else ridge.path, dict(options)
    options.pop("n_simulations", None)
    predictions = np.array(
        [path(X, y, parts.alphas, **options).predict(X_new) for y in draws(X, coef, 400)]
    )
    measured = ((predictions - draws(X_new, coef, 400, seed=2)[..., None]) ** 2).mean(axis=(0, 1))
    assert_allclose(parts.risk, measured, 0.05)
    assert_allclose(parts.variance, predictions.var(axis=0).mean(axis=0), 0.15)


def test_least_squares_on_its_own_rows_has_the_textbook_risk():
    X, _, coef = datasets.simulate(25, 4, 4)
    parts = risk.bias_variance(X, coef, 2, "ols")
    assert_allclose([*parts.bias_squared, *parts.variance], [0, 4 * 5 / 25], atol=1e-12)


def test_the_result_prints_plots_and_saves():
    parts, file = (
        risk.bias_variance(H, [3, 0, 0], 1, "lasso", n_alphas=5, n_simulations=3),
        io.BytesIO(),
    )
    parts.save(file)
    assert repr(fastsparse.load(io.BytesIO(file.getvalue()))) == repr(parts)
    assert_allclose(parts.plot(Figure().subplots()).lines[0].get_ydata(), parts.risk)


def test_refusals():
    with pytest.raises(ValueError, match="delta must be strictly between"):
        risk.safe_alpha(H, 1, 0)
    with pytest.raises(ValueError, match="3 columns, but coef has 2"):
        risk.bias_variance(H, [1, 2], 1)
