import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse

from fastsparse import lasso
from fastsparse.datasets import simulate
from tests.data import H, Y


@pytest.mark.parametrize(("relax", "coef"), [(1, [3, -2, 0]), (0.25, [2.25, -1.25, 0])])
def test_orthogonal_fit_moves_towards_least_squares_and_reports_its_lasso(relax, coef):
    fit = lasso.fit(H, Y, 1, relax=relax)
    assert_allclose(fit.coef, coef)
    assert_allclose([fit.intercept, fit.objective], [10, 4.125])
    assert fit.certified
    assert fit.params == {"l1_ratio": 1, "relax": relax}


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.sampled_from([6, 150]),
    st.sampled_from([np.array, sparse.csc_array]),
    st.sampled_from([np.inf, 0.4]),
)
def test_refit_is_bounded_weighted_least_squares_on_the_support(seed, p, form, bound):
    X, y, _ = simulate(50, p, 4, correlation=0.5, seed=seed)
    w = 1.0 + np.arange(50) % 3
    options = {"sample_weight": w, "lower": -bound, "upper": bound, "standardize": True}
    options |= {"n_alphas": 8, "alpha_min_ratio": 0.2}
    plain, relaxed = (lasso.path(form(X + 1), y, relax=r, **options) for r in (0, 1))
    A, b = ((v - np.average(v, 0, w)).T * np.sqrt(w / w.sum()) for v in (X, y))
    for k in range(1, 8):
        support, expected = plain[k].support, np.zeros(p)
        expected[support] = optimize.lsq_linear(A[support].T, b, (-bound, bound), "bvls", 1e-14).x
        assert_allclose(relaxed[k].coef, expected, atol=1e-8)
        assert_allclose(relaxed.intercepts[k], np.average(y - (X + 1) @ expected, 0, w))
        assert_allclose(relaxed.losses[k], ((b - expected @ A) ** 2).sum() / 2)


def test_refit_on_more_columns_than_rows_interpolates():
    X, y, _ = simulate(20, 200, 4)
    fit = lasso.fit(X, y, 0.05, l1_ratio=0.1, relax=1)
    assert len(fit.support) > 20
    assert_allclose(fit.predict(X), y, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"lower": np.where(np.arange(12) == 7, 0.2, -np.inf)}], ids=len
)
def test_a_relaxed_logistic_path_has_no_gradient_on_its_support(options):
    X, y, _ = simulate(300, 12, 3, snr=0.5)
    for fit in list(lasso.path(X, y > 0, family="binomial", relax=1, tol=1e-10, **options))[5::20]:
        free = [j for j in fit.support if fit.coef[j] != 0.2]
        assert_allclose(((y > 0) - fit.predict(X)) @ X[:, free] / len(X), 0, atol=1e-5)
