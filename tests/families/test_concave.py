"""MCP, SCAD and Lq on the losses other than least squares."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special

from fastsparse import concave, lasso
from tests.data import H
from tests.likelihood_oracle import LikelihoodOracle, simulate
from tests.test_concave import PENALTIES, cost

FAMILIES = ["binomial", "poisson", "gamma", "multinomial"]


def assert_stationary(fit, X, y, family, shape, **options):
    oracle, coef = LikelihoodOracle(X, y, family, **options), np.atleast_2d(fit.coef)
    scales = LikelihoodOracle(X, y, family, **options | {"penalty_factor": 1}).l1
    strengths, t = fit.alpha * oracle.l1 / scales, np.abs(coef) * scales
    loss, gradient, intercept_gradient = oracle.smooth(coef, fit.intercept, 0)
    assert_allclose(fit.objective, loss + cost(t, strengths, **shape).sum(), 1e-8, 1e-12)
    used, step = t > 0, 1e-6 * t
    rise = cost(t + step, strengths, **shape) - cost(t - step, strengths, **shape)
    slopes = rise[used] / (2 * step[used]) * np.sign(coef[used])
    assert_allclose(-(gradient / scales)[used], slopes, atol=2e-5)
    assert np.abs(intercept_gradient).max() < 2e-5 or not oracle.fit_intercept
    if shape["penalty"] != "lq":
        assert (np.abs(gradient / scales) <= strengths + 2e-5).all()


@pytest.mark.kernels
@settings(max_examples=60)
@given(
    family=st.sampled_from(FAMILIES),
    shape=st.sampled_from(PENALTIES),
    size=st.sampled_from([(150, 8), (60, 200)]),
    form=st.sampled_from([np.array, sparse.csc_array]),
    seed=st.integers(0, 9999),
)
def test_every_model_on_a_path_is_stationary(family, shape, size, form, seed):
    X, y = simulate(family, *size, seed)
    rng = np.random.default_rng(seed)
    choices = {
        "standardize": True,
        "fit_intercept": False,
        "sample_weight": rng.integers(1, 4, len(X)),
        "offset": rng.normal(size=len(X)) / 3,
        "penalty_factor": rng.choice([0.5, 1, 2], size[1]),
    }
    options = {name: value for name, value in choices.items() if rng.random() < 0.3}
    path = concave.path(form(X), y, family=family, n_alphas=15, **shape, **options)
    assert path.certified is None
    assert path.sizes[0] == 0 < path.sizes[-1]
    for fit in path:
        assert_stationary(fit, X, y, family, shape, **options)


@pytest.mark.parametrize("shape", PENALTIES, ids=str)
def test_one_column_reaches_the_least_objective(shape):
    def objective(b):
        return -0.8 * special.log_expit(b) - 0.2 * special.log_expit(-b) + cost(b, 0.1, **shape)

    best = optimize.minimize_scalar(objective, bounds=(0.5, 3), options={"xatol": 1e-10})
    fit = concave.fit(H[:, :1], [0.8, 0.8, 0.2, 0.2], 0.1, family="binomial", **shape)
    assert best.fun < objective(0)
    assert_allclose([fit.intercept, *fit.coef], [0, best.x], atol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_large_effects_are_not_shrunk_and_a_huge_gamma_is_the_lasso(family):
    X, y = simulate(family, 600, 40, seed=3)
    best = concave.cv(X, y, family=family, folds=5).one_se
    assert set(best.support) <= {0, 1, 2}
    path = concave.path(X, y, family=family, gamma=1.5)
    past_the_taper = [
        own for own in [*path][1:] if np.abs(own.coef[own.support]).min() > 1.5 * own.alpha
    ]
    fit = max(past_the_taper, key=lambda own: len(own.support))
    assert len(fit.support) > 1
    unpenalised = lasso.fit(X[:, fit.support], y, 0, family=family)
    assert_allclose(fit.coef[fit.support], unpenalised.coef, 1e-5)
    flat, plain = (
        concave.fit(X, y, 0.02, family=family, gamma=1e9),
        lasso.fit(X, y, 0.02, family=family),
    )
    assert_allclose(flat.coef, plain.coef, atol=1e-5)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("penalty", ["mcp", "scad", "lq"])
def test_storage_and_threads_do_not_decide_the_minimum(family, penalty):
    X, y = simulate(family, 200, 900)
    X *= np.abs(X) > 0.7
    options = {"family": family, "penalty": penalty, "n_alphas": 30, "alpha_min_ratio": 0.15}
    dense = concave.path(X, y, threads=1, **options)
    compressed = concave.path(sparse.csc_array(X), y, threads=2, **options)
    assert_allclose(compressed.objectives, dense.objectives, 1e-5)


def test_separation_ends_a_default_path_and_is_refused_by_a_fit():
    X, y = simulate("binomial", 40, 300)
    path = concave.path(X, y, family="binomial")
    assert path.saturated
    assert len(path) < 100
    assert (path[-1].classify(X) == y).all()
    assert np.isfinite(concave.cv(X, y, family="binomial", folds=4).loss).all()
    with pytest.raises(ValueError, match="separate y's classes"):
        concave.fit(X, y, path.alphas[-1] / 3, family="binomial")


def test_a_level_with_no_events_does_not_end_the_path():
    X, y = simulate("poisson", 300, 8)
    X[:, 7], y[:30] = np.arange(300) < 30, 0
    path = concave.path(X, y, family="poisson", standardize=True)
    assert len(path) == 100
    assert path[-1].predict(X[:30]).max() < 1e-6
    assert_stationary(path[-1], X, y, "poisson", PENALTIES[0], standardize=True)


def test_responses_that_should_share_a_support_are_refused():
    with pytest.raises(ValueError, match="cannot share a support"):
        concave.fit(H, H[:, :2], 0.1, family="multigaussian")
