"""What weights count, and what the information criteria make of it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from fastsparse import Gram, lasso, ols, ridge, subset
from fastsparse._strategy import forcing
from fastsparse.datasets import simulate
from tests import likelihood_oracle

CRITERIA = "aic", "bic", "ebic", "cp"


def choices(path):
    return [path.select(name).support.tolist() for name in CRITERIA]


def test_a_whole_weight_is_a_repeated_row_everywhere():
    X, y, _ = simulate(40, 8, 5, snr=0.3)
    counts = np.random.default_rng(0).integers(0, 9, 40)
    rows = np.arange(40).repeat(counts)
    weighted, repeated = ols.fit(X, y, sample_weight=counts), ols.fit(X[rows], y[rows])
    summed = ols.fit(Gram.from_data(X, y, sample_weight=counts))
    for fit in weighted, summed:
        assert_allclose([fit.sigma, *fit.std_errors], [repeated.sigma, *repeated.std_errors])
    assert_allclose(
        lasso.fit_sqrt(X, y, sample_weight=counts).coef,
        lasso.fit_sqrt(X[rows], y[rows]).coef,
        atol=1e-7,
    )
    for path, target, options in (
        (lasso.path, y, {}),
        (subset.path, y, {}),
        (lasso.path, y > 0, {"family": "binomial"}),
    ):
        assert choices(path(X, target, sample_weight=counts, **options)) == choices(
            path(X[rows], target[rows], **options)
        )


@pytest.mark.parametrize("scale", [1 / 40, 1.3, 1e3 / 7])
def test_other_weights_are_relative(scale):
    X, y, _ = simulate(40, 4, 2)
    fit = ols.fit(X, y, sample_weight=np.full(40, scale))
    assert_allclose(fit.std_errors, ols.fit(X, y).std_errors)


def test_proportions_with_their_trials_choose_as_the_single_trials_do():
    rng = np.random.default_rng(2)
    X, trials = rng.normal(size=(30, 6)), rng.integers(20, 60, 30)
    wins = rng.binomial(trials, expit(0.3 * X[:, 0] - 0.3 * X[:, 1]))
    outcomes = np.concatenate([np.arange(m) < k for m, k in zip(trials, wins, strict=True)])
    grouped = lasso.path(X, wins / trials, family="binomial", sample_weight=trials)
    single = lasso.path(X.repeat(trials, axis=0), outcomes, family="binomial")
    assert choices(grouped) == choices(single)
    assert {0, 1} <= set(grouped.select("aic").support)


@pytest.mark.parametrize("unit", [0.3, 50])
def test_rates_with_their_exposures_choose_as_counts_with_an_offset_do(unit):
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(300, 8)), unit * rng.uniform(0.2, 2, 300)
    counts = rng.poisson(exposure * np.exp(X[:, :4] @ [0.4, 0.2, 0.05, 0.02]))
    alphas = np.geomspace(0.5, 1e-3, 40)
    rates = lasso.path(X, counts / exposure, alphas, family="poisson", sample_weight=exposure)
    offset = lasso.path(
        X, counts, alphas * exposure.mean(), family="poisson", offset=np.log(exposure)
    )
    assert choices(rates) == choices(offset)


@pytest.mark.parametrize(
    "amounts", [lambda y: 0.01 * y, lambda y: 1234.567 * y, lambda y: 1000 * y]
)
def test_poisson_on_amounts_estimates_the_dispersion(amounts):
    X, y = likelihood_oracle.simulate("poisson", 1000, 20)
    expected = lasso.path(X, y, family="poisson").select().support
    assert_allclose(lasso.path(X, amounts(y), family="poisson").select().support, expected)


@pytest.mark.parametrize("n", [2100, 10_000])
def test_criteria_ignore_storage_and_where_the_grid_came_from(n):
    X, y, _ = simulate(n, 1010, 30, nonzeros_per_column=30)
    path = lasso.path(X, y, n_alphas=25)
    for form in X, X.toarray():
        assert choices(lasso.path(form, y, path.alphas)) == choices(path)


def test_ridge_chooses_alike_whether_or_not_it_iterated():
    X, y, _ = simulate(200, 40, 40, snr=1)
    exact = ridge.path(X, y, n_alphas=20)
    with forcing(factorises=False):
        iterated = ridge.path(sparse.csc_array(X), y, exact.alphas)
    assert iterated.n_iter.max() > 1
    assert iterated.select("aic").alpha == exact.select("aic").alpha


@pytest.mark.parametrize("last", [20, 19.5])
def test_pooled_grams_count_weights_as_one_gram_would(last):
    X, y = np.random.default_rng(1).normal(size=(90, 3)), np.random.default_rng(2).normal(size=90)
    weights = np.append(np.full(89, 20.0), last)
    chunks = np.array_split(np.arange(90), 3)
    pooled = sum(Gram.from_data(X[k], y[k], sample_weight=weights[k]) for k in chunks)
    assert np.allclose(ols.fit(pooled).std_errors, ols.fit(X, y, sample_weight=weights).std_errors)
