"""A default grid that ends early picks the models that the whole grid would."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fastsparse import datasets, lasso
from fastsparse._strategy import forcing

pytestmark = pytest.mark.filterwarnings("ignore:the least loss is at")


@settings(max_examples=8)
@given(
    seed=st.integers(0, 9999),
    correlation=st.sampled_from([0, 0.9]),
    snr=st.sampled_from([0.3, 3]),
    family=st.sampled_from(["gaussian", "binomial"]),
)
def test_it_picks_the_whole_grid_s_models(seed, correlation, snr, family):
    X, y, _ = datasets.simulate(200, 1100, 5, correlation=correlation, snr=snr, seed=seed)
    y, options = y if family == "gaussian" else y > 0, {"family": family, "folds": 5}
    cv = lasso.cv(X, y, **options)
    whole = lasso.cv(X, y, alpha_min_ratio=0.01, **options)
    if len(cv.alphas) < 100 and cv.alphas[0] == whole.alphas[0]:
        assert (cv.index_min, cv.index_1se) == (whole.index_min, whole.index_1se)
    assert cv.loss.min() <= 1.001 * whole.loss.min()


def test_it_ends_early_however_few_folds_there_is_room_for():
    X, y, _ = datasets.simulate(200, 1100, 5, snr=1)
    found = []
    for memory_budget in (0, 1e12):
        with forcing(memory_budget=memory_budget):
            found.append(lasso.cv(X, y))
    assert found[0].index_min + 5 < len(found[0].alphas) < 80
    assert_allclose(found[0].loss, found[1].loss, 1e-6)


def test_a_wide_x_goes_on_to_a_contrast_that_enters_after_the_noise():
    rng = np.random.default_rng(9)
    X = rng.normal(size=(300, 4000))
    X[:, :2] = 0.1 * X[:, :2] + rng.normal(size=(300, 1))
    y = 10 * (X[:, 0] - X[:, 1]) + 0.1 * rng.normal(size=300)
    X[:, :2] *= 2
    assert lasso.cv(X, y).loss.min() < 0.1


def test_a_given_grid_is_solved_whole():
    X, y, _ = datasets.simulate(200, 1100, 5, snr=1)
    assert len(lasso.cv(X, y, alpha_min_ratio=0.01).alphas) == 100
    assert len(lasso.cv(X, y, np.geomspace(2, 0.02, 40)).alphas) == 40


def test_a_tall_x_goes_on_to_a_contrast_that_enters_after_the_noise():
    rng = np.random.default_rng(0)
    X, hidden = rng.normal(size=(400, 150)), rng.normal(size=400)
    X[:, 1] = X[:, 0] + 1e-2 * hidden
    cv = lasso.cv(X, X[:, 2] + hidden + rng.normal(size=400) / 5)
    assert cv.loss.min() < 0.2
