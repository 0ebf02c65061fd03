"""Separable classes, rare classes, huge counts and awkward columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import datasets, lasso
from tests.likelihood_oracle import LikelihoodOracle, simulate

each_family = pytest.mark.parametrize("family", ["binomial", "poisson", "multinomial"])


@pytest.fixture(params=[(60, 3), (25, 80)], ids=["tall", "wide"])
def shape(request):
    return request.param


@pytest.fixture(params=["binomial", "multinomial"])
def separable(request, shape):
    X = np.random.default_rng(0).normal(size=shape)
    return (
        X,
        np.digitize(X[:, 0], [0] if request.param == "binomial" else [-0.5, 0.5]),
        request.param,
    )


def test_separable_classes_are_certified_under_a_tiny_penalty(separable):
    X, y, family = separable
    fit = lasso.fit(X, y, 1e-8, family=family)
    LikelihoodOracle(X, y, family).verify(fit)
    assert np.array_equal(fit.classify(X), y)


def test_a_default_path_ends_when_it_saturates_and_says_so(separable):
    X, y, family = separable
    path = lasso.path(X, y, family=family, alpha_min_ratio=1e-8)
    assert len(path) < 100
    assert path.losses[-1] < 1e-3 * path.losses[0] < path.losses[-2]
    assert path.saturated
    assert "saturated" in str(path)
    assert not lasso.path(X, y, family=family, alpha_min_ratio=0.1).saturated
    assert len(lasso.path(X, y, np.geomspace(1, 1e-8, 20), family=family)) == 20


def test_counts_saturate_only_once_their_noise_is_fitted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 60))
    y = rng.poisson(1e4 * np.exp(X[:, 0]))
    options = {"family": "poisson", "alpha_min_ratio": 1e-8}
    assert lasso.path(X, y, **options).saturated
    narrow = lasso.path(X[:, :5], y, **options)
    assert narrow.losses[-1] < 1e-3 * narrow.losses[0]
    assert len(narrow) == 100


def test_separation_without_a_penalty_is_refused(separable):
    X, y, family = separable
    with pytest.raises(ValueError, match="separate y's classes"):
        lasso.fit(X, y, 0, family=family)
    with pytest.raises(ValueError, match="separate y's classes"):
        lasso.path(X, y, family=family, penalty_factor=np.arange(X.shape[1]) > 0)
    assert abs(lasso.fit(X, y, 0, family=family, lower=-2, upper=2).coef).max() == 2


@each_family
def test_a_free_column_that_singles_out_a_few_rows_is_refused(family):
    X, y = simulate(family, 300, 3)
    flag = np.isin(range(300), np.flatnonzero(y == 0)[:2])
    with pytest.raises(ValueError, match="no finite coefficients"):
        lasso.fit(np.c_[X, flag], y, 0.01, family=family, penalty_factor=[1, 1, 1, 0])


@each_family
@pytest.mark.parametrize("outlier", [-1e12, -1e8, 1e5, 1e8, 1e12])
@pytest.mark.parametrize("row", [0, 1])
def test_an_outlier_is_not_mistaken_for_separation(family, outlier, row):
    X, y = simulate(family, 300, 3)
    X[row, 0] = outlier
    oracle, fit = LikelihoodOracle(X, y, family), lasso.fit(X, y, 0, family=family)
    assert fit.certified
    assert fit.objective == pytest.approx(oracle.objective(fit))
    # Two rivals that need no skill with outliers: to drop its row, and to drop its column.
    others = np.arange(300) != row
    no_row = lasso.fit(X[others], y[others], 0, family=family)
    no_column = lasso.fit(X, y, 0, family=family, penalty_factor=[np.inf, 0, 0])
    assert fit.objective <= min(map(oracle.objective, [no_row, no_column])) * (1 + 1e-6)


@each_family
def test_separation_is_still_refused_beside_an_outlier(family):
    X, y = simulate(family, 300, 3)
    X[5, 0], flag = 1e8, np.isin(range(300), np.flatnonzero(y == 0)[:2])
    with pytest.raises(ValueError, match="no finite coefficients"):
        lasso.fit(np.c_[X, flag], y, 0, family=family)


@each_family
@pytest.mark.parametrize("epoch", [1e6, 1.7e9])
def test_timestamps_beside_a_column_of_ones_fit_as_with_an_intercept(family, epoch):
    X, y = simulate(family, 200, 3)
    stamps = X + epoch
    fit = lasso.fit(np.c_[stamps, np.ones(200)], y, 0, family=family, fit_intercept=False)
    clean = lasso.fit(stamps - epoch, y, 0, family=family)
    assert fit.objective == pytest.approx(clean.objective, 1e-6)


@each_family
@pytest.mark.parametrize("degree", [7, 8])
def test_powers_fit_as_orthogonal_polynomials_do(family, degree):
    X, y = simulate(family, 200, 3)
    t = 1 + X[:, 0].argsort().argsort() / 200
    fit = lasso.fit(t[:, None] ** np.arange(1, degree + 1), y, 0, family=family)
    orthogonal = np.polynomial.legendre.legvander(2 * t - 3, degree)[:, 1:]
    assert fit.objective == pytest.approx(lasso.fit(orthogonal, y, 0, family=family).objective)


def test_groups_of_timestamps_without_an_intercept_reach_the_optimum():
    X, y = simulate("binomial", 200, 3)
    stamps, options = np.c_[X + 1e10, np.ones(200)], {"groups": [0, 0, 1, 2], "family": "binomial"}
    fit = lasso.fit(stamps, y, 1e-24, fit_intercept=False, **options)
    assert_allclose(fit.coef[:3], lasso.fit(X, y, 0, family="binomial").coef, rtol=1e-3)


@pytest.mark.parametrize("level", [-1000, 40, 200])
def test_a_free_column_undoes_an_offset_of_any_fingerprint(level):
    X, y = simulate("poisson", 100, 3)
    options = {"family": "poisson", "fit_intercept": False, "penalty_factor": [1, 1, 1, 0]}
    fit = lasso.fit(np.c_[X, np.ones(100)], y, 0.01, offset=np.full(100, level), **options)
    plain = lasso.fit(X, y, 0.01, family="poisson")
    assert_allclose(fit.coef, [*plain.coef, plain.intercept - level], atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_a_huge_bound_fits_as_the_same_offset_does(form):
    X, y = simulate("poisson", 100, 3)
    fit = lasso.fit(form(X), y, 0.01, family="poisson", lower=[1000, -np.inf, -np.inf])
    rest = lasso.fit(X[:, 1:], y, 0.01, family="poisson", offset=1000 * X[:, 0])
    assert fit.objective == pytest.approx(rest.objective + 1000 * 0.01)


@pytest.mark.parametrize("option", [{"offset": np.full(30, 1000)}, {"lower": 1000}])
def test_expected_counts_that_overflow_are_refused(option):
    X, y = simulate("poisson", 30, 3)
    with pytest.raises(ValueError, match="logarithm of an exposure"):
        lasso.fit(X, y, 0.01, family="poisson", fit_intercept=False, **option)


def test_one_percent_of_positives():
    X = np.random.default_rng(0).normal(size=(1000, 20))
    y = X[:, 0] + X[:, 1] ** 3 > np.quantile(X[:, 0] + X[:, 1] ** 3, 0.99)
    cv = lasso.cv(X, y, family="binomial", metric="auc", n_alphas=20)
    LikelihoodOracle(X, y, "binomial").verify(cv.path[-1])
    assert cv.loss.min() < 0.02


@pytest.mark.parametrize("scale", [1e-8, 1e9, 1e15])
def test_counts_in_other_units_give_the_same_path(scale):
    X, y = simulate("poisson", 80, 10)
    plain, scaled = (lasso.path(X, y * s, family="poisson", tol=1e-12) for s in (1, scale))
    assert_allclose(scaled.alphas, scale * plain.alphas, 1e-10)
    assert_allclose(scaled.coefs.toarray(), plain.coefs.toarray(), atol=1e-5)


def test_huge_counts_that_differ_only_by_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.poisson(1e11, 200)
    # So close to its mean, the deviance is that of least squares on y / mean.
    expected = np.linalg.lstsq(X - X.mean(axis=0), y / y.mean() - 1)[0]
    assert_allclose(lasso.fit(X, y, 0, family="poisson").coef, expected, 1e-4)


@pytest.mark.parametrize(("family", "value"), [("poisson", 3), ("binomial", 0.3)])
def test_constant_y_gives_zero_coefficients(family, value):
    X, y = simulate(family, 30, 4)[0], np.full(30, value)
    path = lasso.cv(X, y, family=family, n_alphas=5).path
    assert path.coefs.nnz == 0
    assert_allclose(path.predict(X), value)


@each_family
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_timestamps_and_dependent_columns_change_no_prediction(family, form):
    X, y = simulate(family, 200, 3)
    X = (X + 1e9) - 1e9
    dummies = np.eye(3)[np.arange(200) % 3]
    clean = np.c_[X, dummies[:, 1:]]
    awkward = np.c_[X * [1e6, 1e-6, 1] + [0, 0, 1e9], -X[:, 0], dummies, np.full(200, 0.1)]
    fit = lasso.fit(form(awkward), y, 0, family=family)
    assert_allclose(
        fit.predict(awkward), lasso.fit(clean, y, 0, family=family).predict(clean), 1e-5
    )
    assert not fit.coef[..., -1].any()


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_constant_column_falls_from_a_warm_start_to_its_bound(family):
    X, y = simulate("poisson", 30, 3)
    X[:, 2] = 0.1
    fit = lasso.fit(X, y, 0.1, family=family, lower=0.01, warm_start=[0.1, 0.1, 5])
    assert fit.coef[2] == 0.01


@pytest.mark.parametrize("seed", [7, 10, 23])
def test_long_steps_on_nearly_equal_columns_are_certified_quickly(seed):
    X, signal, _ = datasets.simulate(
        40, 120, 5, correlation=0.9999, structure="all_pairs", seed=seed
    )
    counts = np.random.default_rng(seed).poisson(np.exp(signal / signal.std()))
    path = lasso.path(X, counts, family="poisson", n_alphas=8, alpha_min_ratio=1e-4)
    assert path.certified.all()
    assert path.n_iter.max() <= 60


def test_a_cold_fit_of_groups_at_a_tiny_alpha_takes_few_iterations():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 150))
    y, options = rng.poisson(np.exp(0.3 * X[:, 0])), {"groups": np.arange(150) // 5}
    options |= {"family": "poisson", "group_ratio": 0.5}
    fit = lasso.fit(X, y, 7.7e-6, max_iter=20, **options)
    along_a_path = lasso.path(X, y, np.geomspace(1, 7.7e-6, 60), **options)[-1]
    assert fit.objective == pytest.approx(along_a_path.objective, 2e-6)
