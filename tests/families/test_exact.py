"""Closed forms, and the optimum under every option."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, special

from fastsparse import ConvergenceWarning, lasso
from tests.data import FORMS, H
from tests.likelihood_oracle import LikelihoodOracle, loss_and_mean, simulate

FAMILIES = ["binomial", "poisson", "gamma", "multinomial"]
each_family = pytest.mark.parametrize("family", FAMILIES)
X01 = np.array([[0.0], [1.0]])


def test_poisson_is_exact_at_huge_counts():
    fit = lasso.fit(X01, [1, 1e9], 0, family="poisson")
    assert_allclose([fit.intercept, *fit.coef], [0, np.log(1e9)], atol=1e-9)
    assert_allclose(fit.predict(X01), [1, 1e9], 1e-9)


def test_binomial_takes_proportions_with_weights():
    fit = lasso.fit(X01, [0.25, 0.75], 0, family="binomial", sample_weight=[4, 4])
    assert_allclose([fit.intercept, *fit.coef], [-np.log(3), 2 * np.log(3)], 1e-10)
    assert fit.objective < 1e-14


def test_one_balanced_column_shrinks_the_probability_by_alpha():
    fit = lasso.fit(H[:, :1], [1, 1, 0, 0], 0.1, family="binomial")
    assert_allclose([fit.intercept, *fit.coef], [0, special.logit(0.9)], atol=1e-10)
    path = lasso.path(H, [1, 1, 0, 0], family="binomial")
    assert path.alphas[0] == pytest.approx(0.5)
    assert path.sizes[:2].tolist() == [0, 1]


def test_poisson_offset_is_an_exposure():
    exposure = np.log([2, 2, 5, 5])
    fit = lasso.fit(H[:, :1], [3, 5, 0, 10], 0, family="poisson", offset=exposure)
    assert_allclose(fit.predict(H[:, :1], offset=np.zeros(4)), [2, 2, 1, 1], 1e-10)
    assert_allclose(fit.predict(H[:, :1], offset=exposure), [4, 4, 5, 5], 1e-10)


def test_multinomial_on_two_classes_is_the_binomial():
    X, y = simulate("binomial", 60, 8)
    two, one = (lasso.fit(X, y, 0.02, family=name) for name in ("multinomial", "binomial"))
    assert_allclose(two.coef[1] - two.coef[0], one.coef, atol=1e-7)
    assert_allclose(two.predict(X)[:, 1], one.predict(X), atol=1e-7)


def test_multinomial_takes_proportions():
    shares = np.array([[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]])
    fit = lasso.fit(X01, shares, 0, family="multinomial")
    assert_allclose(fit.predict(X01), shares, 1e-9)
    assert fit.intercept.sum() == pytest.approx(0, abs=1e-12)


@pytest.mark.kernels
@given(
    family=st.sampled_from(FAMILIES),
    shape=st.sampled_from([(9, 1), (12, 40), (50, 6), (120, 110)]),
    form=st.sampled_from([np.asarray, sparse.csc_array]),
    l1_ratio=st.sampled_from([1, 1, 0.5, 0]),
    chosen=st.sets(
        st.sampled_from(["plain", "scaled", "weights", "offset", "factors", "bounds"]), max_size=4
    ),
    seed=st.integers(0, 1000),
)
def test_paths_reach_the_optimum_under_any_options(family, shape, form, l1_ratio, chosen, seed):
    (n, p), rng = shape, np.random.default_rng(seed)
    X, y = simulate(family, n, p, seed)
    X = (X + 0.5) * (rng.random(shape) < 0.6)
    choices = {
        "plain": {"fit_intercept": False},
        "scaled": {"standardize": True},
        "weights": {"sample_weight": np.r_[1, 1, 1, rng.integers(0, 4, n - 3)]},
        "offset": {"offset": rng.normal(size=(n, 3) if family == "multinomial" else n)},
        "factors": {"penalty_factor": np.r_[n < 50, rng.choice([0.2, 1, 3], p - 1)]},
        "bounds": {"lower": rng.choice([-np.inf, -0.1, 0, 0.01], p), "upper": 0.5},
    }
    options = {name: value for key in chosen for name, value in choices[key].items()}
    path = lasso.path(form(X), y, family=family, l1_ratio=l1_ratio, n_alphas=12, **options)
    oracle = LikelihoodOracle(X, y, family, l1_ratio, **options)
    for index in 0, len(path) // 2, -1:
        oracle.verify(path[index])


@each_family
@pytest.mark.parametrize("tol", [1e-1, 1e-3])
def test_a_loose_gap_is_still_true(family, tol):
    X, y = simulate(family, 300, 100)
    options = {"family": family, "penalty_factor": np.r_[0, 0, np.ones(98)]}
    loose, tight = (lasso.path(X, y, n_alphas=9, tol=t, **options) for t in (tol, 1e-13))
    excess = 1 - tight.objectives / loose.objectives
    assert excess.max() > 1e-8
    assert (excess <= loose.gaps + 1e-12).all()


@pytest.mark.kernels
@each_family
def test_a_support_too_large_for_a_gram_matrix(family):
    rng = np.random.default_rng(0)
    X = sparse.random_array((400, 1200), density=0.01, rng=rng).tocsc()
    y = rng.integers(0, 2 if family == "binomial" else 3, 400) + (family == "gamma")
    fit = lasso.fit(X, y, 1e-3, family=family, l1_ratio=0.05)
    assert len(fit.support) > 600
    LikelihoodOracle(X, y, family, 0.05).verify(fit)


@each_family
def test_every_form_of_x_gives_the_same_fit(family):
    X, y = simulate(family, 50, 7)
    X = X.round()
    expected = lasso.fit(X, y, 0.02, family=family)
    for form in FORMS.values():
        fit = lasso.fit(form(X), y, 0.02, family=family)
        assert_allclose(fit.predict(form(X)), expected.predict(X), 1e-6)


@each_family
def test_a_weight_repeats_or_drops_a_row(family):
    X, y = simulate(family, 40, 6)
    weights = np.r_[1, 1, 1, 0, np.arange(36) % 3]
    repeated = lasso.fit(X.repeat(weights, 0), y.repeat(weights), 0.02, family=family)
    X[3], y[3] = 1e100, 7
    weighted = lasso.fit(X, y, 0.02, family=family, sample_weight=weights)
    assert_allclose(weighted.coef, repeated.coef, atol=1e-7)


@each_family
def test_any_warm_start_reaches_the_same_fit(family):
    X, y = simulate(family, 60, 30)
    cold = lasso.fit(X, y, 0.02, family=family)
    for start in cold, lasso.path(X, y, family=family), cold.coef + 0.05, 1e6:
        warm = lasso.fit(X, y, 0.02, family=family, warm_start=start)
        assert_allclose(warm.coef, cold.coef, atol=1e-6)


@each_family
def test_relax_refits_the_support_without_a_penalty(family):
    X, y = simulate(family, 200, 12)
    plain, relaxed = (lasso.fit(X, y, 0.05, family=family, relax=share) for share in (0, 1))
    oracle = LikelihoodOracle(X, y, family)
    _, slopes, intercept_slopes = oracle.smooth(np.atleast_2d(relaxed.coef), relaxed.intercept, 0)
    assert np.array_equal(relaxed.coef != 0, plain.coef != 0)
    assert_allclose([*slopes.ravel()[np.flatnonzero(plain.coef)], *intercept_slopes], 0, atol=1e-8)


@pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])
def test_criteria_add_a_price_to_the_deviance(family):
    X, y = simulate(family, 150, 20)
    path, y_by_output = lasso.path(X, y, family=family), LikelihoodOracle(X, y, family).y
    linear = path.predict_linear(X).reshape(150, len(path), -1).swapaxes(0, 1)
    deviances = np.array([2 * loss_and_mean(family, y_by_output, eta)[0].sum() for eta in linear])
    for criterion, price in ("aic", 2), ("bic", np.log(150)):
        assert (
            path.select(criterion).alpha == path.alphas[(deviances + price * path.sizes).argmin()]
        )


def test_too_few_iterations_warn():
    X, y = simulate("poisson", 60, 5)
    with pytest.warns(ConvergenceWarning):
        fit = lasso.fit(X, y, 0.01, family="poisson", max_iter=1, tol=1e-14)
    assert not fit.certified


@pytest.mark.kernels
@each_family
def test_threads_that_share_out_a_grid_find_the_same_path(family):
    X, y = simulate(family, 4000, 30)
    options = {"family": family, "offset": None if family == "multinomial" else X[:, 5] / 3}
    alone, shared = (lasso.path(X, y, threads=threads, **options) for threads in (1, 3))
    assert not shared[0].coef.any()
    assert_allclose(shared.objectives, alone.objectives, 1e-6)
    oracle = LikelihoodOracle(X, y, family, offset=0 if family == "multinomial" else X[:, 5] / 3)
    assert_allclose([oracle.objective(fit) for fit in shared], shared.objectives, 1e-10)


@each_family
def test_threads_that_share_out_a_pass_find_the_same_fit(family):
    X, y = simulate(family, 30_001, 70)
    alone, shared = (lasso.fit(X, y, 1e-4, family=family, threads=threads) for threads in (1, 2))
    assert_allclose(shared.coef, alone.coef, atol=1e-7)
    assert_allclose(LikelihoodOracle(X, y, family).objective(shared), shared.objective, 1e-10)
