"""Where a Gram matrix has too few digits, the rows have the last word."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog

from fastsparse import ConvergenceWarning, Gram, concave, lasso, ols, ridge, subset
from fastsparse._strategy import forcing
from fastsparse.sklearn import Ridge, RidgeCV
from tests.guarantees.estimators import ESTIMATORS, each_estimator
from tests.guarantees.ill_posed import TROUBLES, Case, check, verify

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("one_blas_thread")]


@pytest.mark.parametrize("trouble", TROUBLES)
@settings(max_examples=30)
@given(name=st.sampled_from(list(ESTIMATORS)), seed=st.integers(0, 2**32))
def test_a_stated_gap_is_true(trouble, name, seed):
    check(ESTIMATORS[name], trouble, seed)


@each_estimator()
def test_owning_up_to_a_gap_is_the_exception(estimator):
    assert sum(not check(estimator, own, seed) for own in TROUBLES for seed in range(2)) <= 1


def starts_and_ends():
    rng = np.random.default_rng(0)
    start, length = np.round(1.7e12 + rng.uniform(0, 3e10, 500)), rng.integers(0, 346, 500)
    z = rng.normal(size=500)
    return np.c_[start, start + length, z], length / 100 + z + rng.normal(size=500)


def deliveries(n, p):
    """A time of dispatch in epoch milliseconds, and a delay that the next two columns explain."""
    rng = np.random.default_rng(3)
    X = rng.normal(size=(n, p))
    X[:, 0] = np.round(1.7e12 + rng.uniform(0, 3e10, n))
    return X, np.round(80 * (X[:, 1] - X[:, 2]) + 50 * rng.normal(size=n))


@pytest.mark.parametrize("shape", [(300, 8), (60, 1500)])
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_adding_a_timestamp_to_y_changes_only_its_coefficient(shape, form):
    X, delay = deliveries(*shape)
    free, shift = {"penalty_factor": np.arange(shape[1]) > 0}, np.eye(shape[1])[0]
    for solve in (
        lambda y: lasso.fit(form(X), y, 15.0, **free),
        lambda y: lasso.fit(form(X), y, max_l1=100, **free),
        lambda y: lasso.fit_sqrt(form(X), y, **free),
        lambda y: lasso.fit(form(X), y, 15.0, relax=1, **free),
        lambda y: ridge.fit(form(X), y, 1.0, **free),
        lambda y: concave.fit(form(X), y, 25.0, **free),
        lambda y: subset.fit(form(X), y, 3, keep=[0]),
    ):
        fit, expected = solve(X[:, 0] + delay), solve(delay)
        assert_allclose(fit.coef - shift, expected.coef, atol=0.01)
        assert_allclose(fit.objective, expected.objective, rtol=1e-5)


@pytest.mark.parametrize("module", [lasso, ridge, concave, subset])
def test_folds_score_a_y_that_one_column_nearly_explains(module):
    X, delay = deliveries(300, 6)
    cv = module.cv(X, X[:, 0] + delay, folds=5)
    assert {1, 2} <= set(cv.best.support)
    assert 0.8 * 50**2 < cv.loss.min() < 1.2 * 50**2


@forcing(memory_budget=0)
def test_subsets_of_a_sparse_x_too_large_to_replace_find_the_small_terms():
    X, delay = deliveries(60, 1500)
    fit = subset.fit(X, X[:, 0] + delay, 3)
    assert fit.support.tolist() == [0, 1, 2]
    assert_allclose(fit.objective, ols.fit(X[:, :3], delay).objective, rtol=1e-5)


def test_a_gram_says_that_it_cannot_resolve_a_close_fit():
    X, delay = deliveries(300, 4)
    assert ols.fit(X, X[:, 0] + delay).sigma == pytest.approx(ols.fit(X, delay).sigma, rel=1e-5)
    with pytest.warns(ConvergenceWarning, match="cannot resolve"):
        fit = ols.fit(Gram.from_data(X, X[:, 0] + delay))
    assert np.isnan(fit.sigma)
    assert not fit.certified


@pytest.mark.parametrize("solve", [ols.fit, lambda X, y: ridge.fit(X, y, 1e-3)])
def test_a_dependence_that_only_rounding_breaks_is_not_fitted(solve):
    rng = np.random.default_rng(5)
    start = (1.7e18 + rng.uniform(0, 1e14, 80)).astype(np.int64)
    length, z = rng.exponential(1e9, 80).astype(np.int64), rng.normal(size=80)
    X, y = np.c_[start, start + length, length, z], z + length / 1e9 + rng.normal(size=80)
    fit, expected = solve(X, y), solve(X[:, [0, 2, 3]], y)
    assert fit.certified
    assert_allclose(fit.predict(X), expected.predict(X[:, [0, 2, 3]]), atol=1e-4)


@each_estimator()
@pytest.mark.parametrize(
    "form",
    [np.array, sparse.csc_array, lambda X: X.astype(np.float32)],
    ids=["dense", "sparse", "float32"],
)
@pytest.mark.parametrize("p", [3, 1100])
def test_a_column_that_is_constant_but_for_rounding_is_constant(estimator, form, p):
    rng = np.random.default_rng(0)
    X = form(np.c_[np.ones(50), rng.normal(size=(50, p))])
    X = X.toarray() if sparse.issparse(X) else X
    y = estimator.response(X[:, 1] + rng.normal(size=50))
    X[:, 0] += np.finfo(X.dtype).eps * (y.reshape(50, -1)[:, 0] > np.median(y))  # it gives y away
    options = {"standardize": True} if estimator.takes("standardize") else {}
    assert not estimator.fit(form(X), y, **options).coef[..., 0].any()


@pytest.mark.parametrize("outlier", [999999, 1e12])
@pytest.mark.parametrize("shape", [(40, 4), (12, 30)])
def test_leave_one_out_equals_refits_beside_an_outlier(outlier, shape):
    rng, (n, _) = np.random.default_rng(1), shape
    X, y = rng.normal(size=shape), rng.normal(size=n)
    X[5, 1] = outlier
    refits = [ridge.fit(np.delete(X, i, 0), np.delete(y, i), 0.1 * n / (n - 1)) for i in range(n)]
    expected = [fit.predict(X[i : i + 1])[0] for i, fit in enumerate(refits)]
    assert_allclose(ridge.cv(X, y, [0.1], keep_predictions=True).predictions[:, 0], expected, 1e-3)


@pytest.mark.parametrize("code", [1e8, 1e9, 1e12])
def test_a_row_of_codes_for_missing_values_does_not_hide_a_contrast(code):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 4))
    y = X[:, 2] - X[:, 1] + rng.logistic(size=60) > 0
    X[0, 1:3], y[0] = code, True
    case = Case(ESTIMATORS["binomial"], X, y.astype(float), {"family": "binomial"})
    fit = lasso.fit(X, y, 1e-3, family="binomial")
    assert fit.certified
    verify(case, fit)


def test_subsets_of_a_wide_x_use_a_pair_that_is_all_but_equal():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 30)), rng.normal(size=20)
    X[:, 7], X[:, 8] = X[:, 3] + 3e-14 * y, 3 * X[:, 4] + 1
    assert subset.fit(X, y, 2).support.tolist() == [3, 7]


@pytest.mark.parametrize("solve", [ols.fit, lambda gram: ridge.fit(gram, alpha=1e-3)])
def test_a_gram_owns_up_to_a_difference_that_its_sums_have_lost(solve):
    X, y = starts_and_ends()
    with pytest.warns(ConvergenceWarning):
        assert solve(Gram.from_data(X, y)).gap == 1
    X[:, 1] = 2 * X[:, 0]  # an exact dependence loses nothing
    assert ols.fit(Gram.from_data(X, y)).certified


def test_the_wrappers_that_scikit_learn_solves_find_that_difference_too():
    X, y = starts_and_ends()
    expected, Y = ols.fit(X - [1.7e12, 1.7e12, 0], y).coef, np.c_[y, y]
    for coef in Ridge().fit(X, Y).coef_[0], RidgeCV([0.1], scoring="r2").fit(X, y).coef_:
        assert_allclose(coef, expected, rtol=0.01)


def test_basis_pursuit_has_the_least_norm_beside_a_row_of_codes():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(20, 60)), rng.normal(size=20)
    X[0, :2] = 9999999
    scales = np.abs(X).max(axis=1, keepdims=True) ** 0.5
    least = linprog(np.ones(120), A_eq=np.c_[X, -X] / scales, b_eq=y / scales[:, 0]).fun
    for fit in (
        lasso.fit(X, y, max_loss=0, fit_intercept=False),
        lasso.fit_sqrt(X, y, lambda0=0.01, standardize=False, fit_intercept=False),
    ):
        assert fit.certified
        assert np.abs(fit.coef).sum() == pytest.approx(least, rel=1e-5)
