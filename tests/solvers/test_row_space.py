"""Ridge on a wide X, solved with as many columns as rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import lasso, ridge
from fastsparse._strategy import forcing
from tests.likelihood_oracle import LikelihoodOracle, simulate

NAMES = ["standardize", "fit_intercept", "sample_weight", "penalty_factor"]


@settings(max_examples=40)
@given(
    family=st.sampled_from(["binomial", "poisson", "gamma", "multinomial"]),
    form=st.sampled_from([np.array, sparse.csr_array]),
    seed=st.integers(0, 9999),
    names=st.sets(st.sampled_from(NAMES)),
)
def test_every_solution_has_a_true_gap_on_x_itself(family, form, seed, names):
    (X, y), rng = simulate(family, 40, 90, seed), np.random.default_rng(seed)
    X = X * (rng.random(X.shape) < 0.6) * rng.uniform(0.3, 3, 90)
    X[:, 7], X[:, 9] = 4, np.arange(40) % 2
    y[2:8] = y[:3].repeat(2)  # so that the unpenalised column separates nothing
    factors = np.where(np.arange(90) == 9, 0, rng.choice([1, 3, np.inf], 90))
    weights = np.append(np.ones(8), rng.integers(0, 3, 32))
    options = dict(zip(NAMES, [True, False, weights, factors], strict=True))
    options = {name: options[name] for name in names}
    with forcing(uses_row_space=True):
        path = ridge.path(form(X), y, [30, 1, 0.02], family=family, **options)
    for fit in path:
        LikelihoodOracle(X, y, family, l1_ratio=0, **options).verify(fit)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multigaussian"])
def test_cross_validation_is_the_same_either_way(family):
    X, y = simulate(family, 45, 200)
    y, found = y[:, 0] if family == "gaussian" else y, []
    for answer in (True, False):
        with forcing(uses_row_space=answer, forms_gram=False) as asked:
            options = {"family": family, "l1_ratio": 0, "standardize": True, "tol": 1e-9}
            found.append(lasso.cv(X, y, folds=3, n_alphas=12, **options))
        assert "uses_row_space" in asked
    assert_allclose(found[0].loss, found[1].loss, 1e-3)
    assert_allclose(found[0].best.coef, found[1].best.coef, atol=1e-5)


def test_units_that_its_rounding_would_hide_are_left_to_x_itself():
    X, y = simulate("binomial", 30, 80)
    X[:, 5] *= 1e9
    with forcing(uses_row_space=True):
        fit = ridge.fit(X, y, 0.1, family="binomial")
    X[:, 5] /= 1e9
    free = ridge.fit(X, y, 0.1, family="binomial", penalty_factor=1.0 * (np.arange(80) != 5))
    assert fit.objective == pytest.approx(free.objective, 2e-6)
