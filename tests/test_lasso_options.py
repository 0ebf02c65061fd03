import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import lasso
from fastsparse.datasets import simulate
from tests.data import H, Y
from tests.oracle import Oracle


@pytest.mark.parametrize(
    ("y", "options", "start"),
    [
        (Y, {"penalty_factor": (0, 1, 1)}, 2),
        (Y, {"sample_weight": (3, 1, 1, 1)}, 7 / 3),
        (Y, {"offset": 3 * H[:, 0]}, 2),
        (H[:, 0] - 5000 * H[:, 1], {"lower": 0}, 1),
    ],
)
def test_each_option_moves_the_start_of_the_path(y, options, start):
    assert_allclose(lasso.path(H, y, **options).alphas[0], start)


@settings(max_examples=40)
@given(
    st.integers(0, 999), st.sampled_from([7, 110]), st.sampled_from([np.array, sparse.csr_array])
)
def test_any_combination_has_the_right_start_and_a_true_certificate(seed, p, form):
    rng = np.random.default_rng(seed)
    X, y, _ = simulate(30, p, 4, correlation=0.5, seed=seed)
    X = (X + 1) * (rng.random(X.shape) < 0.7)
    factors = np.concatenate([[0, np.inf], rng.uniform(0.5, 2, p - 2)])
    choices = {
        "sample_weight": rng.integers(0, 4, 30), "penalty_factor": factors, "lower": -0.3,
        "upper": rng.choice([0, 0.5, np.inf], p), "offset": rng.normal(size=30), "l1_ratio": 0.6,
        "standardize": True, "fit_intercept": False,
    }  # fmt: skip
    options = {name: value for name, value in choices.items() if rng.random() < 0.5}
    path, oracle = lasso.path(form(X), y, n_alphas=4, **options), Oracle(X, y, **options)
    for fit in path:
        oracle.verify(fit)
    first = path[0]
    assert not first.coef[oracle.l1 > 0].any()
    assert oracle.violation(first.coef, first.alpha) < 1e-9
    assert (
        len(np.unique(path.sizes)) == 1 or oracle.violation(first.coef, 0.99 * first.alpha) > 1e-6
    )
