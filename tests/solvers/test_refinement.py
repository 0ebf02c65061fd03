from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import ConvergenceWarning, Gram, lasso, ridge
from tests.guarantees.estimators import numbers


def exact_gradient(X, y, fit, l1_ratio=1):
    """In rationals: the loss's gradient at the minimum on the fit's signs, and that minimum."""
    X, y = (np.vectorize(Fraction, [object])(values) for values in (X, y))
    alpha, ratio = Fraction(fit.alpha), Fraction(l1_ratio)
    A, signs = X[:, fit.support], np.sign(fit.coef[fit.support]).astype(int).astype(object)
    system = np.column_stack([A.T @ A / len(y), A.T @ y / len(y) - alpha * ratio * signs])
    for k in range(len(system)):
        system[k, k] += alpha * (1 - ratio)
    for k in range(len(system)):
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    return (X.T @ (y - A @ system[:, -1]) / len(y)).astype(float), system[:, -1].astype(float)


@pytest.mark.parametrize("mean", [1e5, 1e9])
@pytest.mark.parametrize("p", [6, 120])
@pytest.mark.parametrize(("form", "l1_ratio"), [(np.array, 1), (sparse.csc_array, 0.5)])
def test_timestamps_without_an_intercept_reach_the_exact_optimum(mean, p, form, l1_ratio):
    X, noise = numbers(16, p)
    X, y = X + mean, np.round(8 * (X[:, 0] - X[:, 1]) + noise) / 8
    options = {"fit_intercept": False, "l1_ratio": l1_ratio}
    for fit in lasso.fit(form(X), y, 0.25, **options), lasso.path(X, y, [1, 0.25], **options)[1]:
        gradient, coef = exact_gradient(X, y, fit, l1_ratio)
        assert_allclose(fit.coef[fit.support], coef, rtol=1e-3)
        assert np.abs(np.delete(gradient, fit.support)).max(initial=0) <= 0.25 * l1_ratio * 1.001


@pytest.mark.parametrize("degree", [8, 12])
def test_a_polynomial_of_high_degree_fits_as_chebyshevs_basis_does(degree):
    x = np.linspace(0, 1, 200)
    X, y = x[:, None] ** np.arange(1, degree + 1), np.sin(20 * x)
    expected = np.polynomial.Chebyshev.fit(x, y, degree)(x)
    assert_allclose(lasso.fit(X, y, 0).predict(X), expected, atol=1e-4)


def test_bounds_hold_on_columns_that_are_nearly_the_same():
    a, b, c = np.linalg.qr(np.random.default_rng(0).normal(size=(30, 3)))[0].T
    X, y = np.c_[a, a + 1e-8 * b], 2 * b + c
    fit = lasso.fit(X, y, 0, fit_intercept=False, upper=1e8)
    assert_allclose(fit.coef, (-1e8, 1e8), rtol=1e-6)


@pytest.mark.parametrize("shape", [(16, 120), (40, 6)])
def test_folds_of_timestamps_are_solved_as_their_rows_alone_are(shape):
    X, noise = numbers(*shape)
    X, y, labels = X + 1e9, X[:, 0] - X[:, 1] + noise / 8, np.arange(len(X)) % 2
    cv = lasso.cv(X, y, [1e12, 0.25, 0], folds=labels, fit_intercept=False, keep_predictions=True)
    for label in range(2):
        train = labels != label
        fit = lasso.fit(X[train], y[train], 0.25, fit_intercept=False)
        assert_allclose(cv.predictions[~train, 1], fit.predict(X[~train]), atol=1e-3)


def test_many_responses_on_timestamps_reach_the_exact_optimum():
    X, noise = numbers(16, 6)
    X, Y = X + 1e9, np.round(8 * X[:, :2] + noise[:, None]) / 8
    for y, fit in zip(Y.T, lasso.fit_many(X, Y, 0.25, fit_intercept=False), strict=True):
        assert_allclose(fit.coef[fit.support], exact_gradient(X, y, fit)[1], rtol=1e-3)


def test_a_relaxed_refit_on_timestamps_is_least_squares():
    X, noise = numbers(16, 6)
    X, y = X + 1e9, np.round(8 * (X[:, 0] - X[:, 1]) + noise) / 8
    fit = lasso.fit(X, y, 0.25, fit_intercept=False, relax=1)
    unpenalised = replace(fit, alpha=0.0)
    assert_allclose(fit.coef[fit.support], exact_gradient(X, y, unpenalised)[1], rtol=1e-3)


@pytest.mark.parametrize("mean", [1e7, 1e8])
@pytest.mark.parametrize("p", [6, 120])
def test_budgets_on_timestamps_find_the_exact_optimum(mean, p):
    X, noise = numbers(16, p)
    X, y = X + mean, np.round(8 * (X[:, 0] - X[:, 1]) + noise) / 8
    fit = lasso.fit(X, y, max_l1=1, fit_intercept=False)
    gradient, coef = exact_gradient(X, y, fit)
    assert_allclose(np.abs(coef).sum(), 1, rtol=1e-3)
    assert np.abs(gradient).max() <= fit.alpha * 1.001


@pytest.mark.parametrize("mean", [1e6, 1e7, 1e8])
def test_a_gram_that_has_lost_its_digits_still_reports_a_true_gap(mean):
    X, noise = numbers(16, 120)
    X, y = X + mean, X[:, 0] - X[:, 1] + noise / 8
    with pytest.warns(ConvergenceWarning):
        fit = lasso.fit(Gram.from_data(X, y), alpha=0.05, fit_intercept=False)
    objective = ((y - fit.predict(X)) ** 2).mean() / 2 + 0.05 * np.abs(fit.coef).sum()
    optimum = lasso.fit(X, y, 0.05, fit_intercept=False).objective
    assert objective - optimum <= fit.gap * objective


@pytest.mark.parametrize("seed", range(12))
def test_an_unpenalised_column_and_its_multiple_act_as_one(seed):
    X, y = numbers(5, 30, seed)
    X[:, :2], weights = np.outer(np.arange(5) == 3, [1, 4]), [1, 4, 4, 1, 1]
    factors = np.append([0, 0], np.ones(28))
    both = ridge.fit(X, y, 200, penalty_factor=factors, sample_weight=weights)
    one = ridge.fit(X[:, 1:], y, 200, penalty_factor=factors[1:], sample_weight=weights)
    assert both.certified
    assert_allclose(both.objective, one.objective)
    assert np.abs(both.coef).max() < 100
