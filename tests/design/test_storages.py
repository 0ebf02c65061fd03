"""Any storage works with any loss and any penalty."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fastsparse import lasso
from fastsparse._strategy import forcing
from tests.design.storages import STORAGES, as_x
from tests.guarantees.estimators import each_estimator, numbers


@pytest.mark.kernels
@each_estimator()
@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize(
    ("shape", "keeps_gram"), [((60, 9), True), ((30, 140), True), ((30, 140), False)]
)
def test_every_estimator_fits_every_storage(estimator, storage, shape, keeps_gram):
    X, signal = numbers(*shape)
    y, options = estimator.response(signal), {"sample_weight": np.arange(len(X)) % 4}
    verb = estimator.verbs[-1]
    with forcing(keeps_gram=keeps_gram):
        [fit] = estimator.fits(verb, as_x(STORAGES[storage](X), X), y, **options)
    estimator.verify(fit, X, y, **options)
    assert_allclose(fit.objective, estimator.fits(verb, X, y, **options)[0].objective, 1e-5, 1e-20)


@pytest.mark.parametrize("storage", STORAGES)
def test_a_value_that_is_not_finite_is_refused(storage):
    X, y = numbers(30, 140)
    X[3, 2] = np.nan
    with pytest.raises(ValueError, match="X has NaN in column"):
        lasso.fit(as_x(STORAGES[storage](X), X), y, 0.1)


def table(n, n_numbers, n_levels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, n_numbers))).add_prefix("x")
    codes = rng.permutation(n) % n_levels
    frame.insert(1, "shop", pd.Categorical(codes))
    return frame, frame["x0"] + 3 * (codes == 1) + rng.normal(size=n)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_frame_with_many_levels_gives_the_path_of_its_dense_matrix(family):
    frame, y = table(1500, 4, 150)
    y = y > 0 if family == "binomial" else y
    dense = pd.get_dummies(frame, dtype=float)
    path = lasso.path(frame, y, family=family, standardize=True, n_alphas=8)
    dense = dense[list(path.feature_names)].to_numpy()
    expected = lasso.path(dense, y, path.alphas, family=family, standardize=True)
    assert_allclose(path.objectives, expected.objectives, 2e-6)
    assert_allclose(path.predict_linear(frame), dense @ path.coefs.T + path.intercepts, atol=1e-10)
    with pytest.raises(ValueError, match="NaN in column 'x2'"):
        lasso.path(frame.assign(x2=np.nan), y, family=family)


def test_a_frames_numbers_are_not_compressed_and_its_dummies_not_expanded():
    frame, y = table(4000, 200, 2000)
    tracemalloc.start()
    lasso.fit(frame, y, 0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * frame.memory_usage().sum()
