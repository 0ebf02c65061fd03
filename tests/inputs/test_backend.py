"""Design, Gram and fit_many: the interface for packages that build on this one."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

from fastsparse import Design, Gram, concave, lasso, ols, ridge, subset
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.sparse import SparseMatrix
from tests.data import H, Y

SHAPES = {"wide": (40, 300), "tall": (300, 12)}
FITS = {
    "lasso": lambda *data: lasso.fit(*data, alpha=0.05, standardize=True),
    "ridge": lambda *data: ridge.fit(*data, alpha=0.05),
    "ols": ols.fit,
    "subset": lambda *data: subset.fit(*data, k=2),
    "concave": lambda *data: concave.fit(*data, alpha=0.3),
}


def problem(shape, targets=3):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 2, SHAPES[shape]) * (rng.random(SHAPES[shape]) < 0.7)
    return X, 5 + X[:, :3] @ rng.normal(size=(3, targets)) + rng.normal(size=(len(X), targets))


def assert_same_fit(fit, expected):
    assert_allclose(fit.coef, expected.coef, atol=2e-4)
    assert_allclose(fit.objective, expected.objective, rtol=2e-6, atol=1e-20)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_design_fits_and_predicts_as_its_matrix_does(fit, shape, form):
    X, ys = problem(shape)
    design = Design(form(X))
    found, expected = fit(design, ys[:, 0]), fit(X, ys[:, 0])
    assert_same_fit(found, expected)
    assert_allclose(found.predict(design), expected.predict(X), atol=1e-3)


@pytest.mark.parametrize("kind", [DenseMatrix, SparseMatrix])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_design_is_never_measured_again(shape, kind):
    X, ys = problem(shape)
    design = Design(X if kind is DenseMatrix else sparse.csc_array(X))
    again = mock.Mock(side_effect=AssertionError)
    with mock.patch.multiple(
        kind, __init__=again, _measure=again, statistics=again, refuse_unbounded=again
    ):
        assert lasso.fit(design, ys[:, 0], 0.1, standardize=True).certified


def test_a_design_keeps_the_digits_of_timestamps():
    design = Design(np.tile(H, (3, 1)) + np.array([1e9, 0, 1e12]))
    assert_allclose(lasso.fit(design, np.tile(Y, 3) + 0.1, 0.25).coef, [2.75, -1.75, 0.25], 1e-12)


def test_threads_share_a_design():
    X, ys = problem("wide", 8)
    design = Design(X)
    with ThreadPoolExecutor(4) as pool:
        fits = pool.map(lambda y: lasso.fit(design, y, 0.1, threads=1), ys.T)
    for fit, y in zip(fits, ys.T, strict=True):
        assert_array_equal(fit.coef, lasso.fit(X, y, 0.1, threads=1).coef)


def test_a_design_keeps_a_frame_s_names_and_index():
    frame = pd.DataFrame({"a": H[:, 0], "b": list("uvuv")})
    design = pickle.loads(pickle.dumps(Design(frame)))
    fit = lasso.fit(design, Y, 1.0, penalty_factor={"b": np.inf})
    assert design.shape == (4, 3)
    assert fit.feature_names == design.feature_names == ("a", "b_u", "b_v")
    assert_allclose(fit.predict(Design(frame[["b", "a"]])), 10 + 2 * H[:, 0])
    with pytest.raises(ValueError, match="different order"):
        lasso.fit(design, pd.Series(Y)[::-1], 1.0)


def test_a_design_takes_a_splitter():
    X, ys = problem("tall")
    found, expected = (lasso.cv(form, ys[:, 0], folds=KFold(3)) for form in (Design(X), X))
    assert_allclose(found.loss, expected.loss)


def test_a_design_refuses_bad_values_at_once():
    with pytest.raises(ValueError, match="NaN in column 1"):
        Design([[1, np.nan], [2, 3]])


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_gram_fits_as_its_rows_do(fit):
    X, ys = problem("tall")
    y, centred = ys[:, 0], X - X.mean(axis=0)
    gram = Gram(centred.T @ centred, centred.T @ y, 300 * y.var(), 300, X.mean(axis=0), y.mean())
    assert_same_fit(fit(gram), fit(X, y))
    assert_allclose(fit(gram).predict(X), fit(X, y).predict(X), atol=1e-3)


def test_a_gram_without_means_has_no_intercept():
    gram = Gram(H.T @ H, H.T @ Y, Y @ Y, 4)
    fit = lasso.path(gram, alphas=[1.0])[0]
    assert_allclose([*fit.coef, fit.intercept, fit.objective], [2, -1, 0, 0, 54.125])
    assert gram.x_mean is None


@given(st.lists(st.integers(1, 29), unique=True, max_size=5), st.booleans())
def test_chunks_pool_to_the_weighted_covariance_despite_a_large_mean(cuts, is_sparse):
    rng = np.random.default_rng(1)
    values, weights = rng.integers(-9, 9, (30, 4)), rng.integers(1, 50, 30)
    data, form = values + 1e9, sparse.csr_array if is_sparse else np.asarray
    gram = sum(
        Gram.from_data(form(data[rows, :3]), data[rows, 3], sample_weight=weights[rows])
        for rows in np.split(np.arange(30), sorted(cuts))
    )
    expected = np.cov(values.T, fweights=weights, bias=True) * weights.sum()
    assert_allclose([*gram.xtx.ravel(), *gram.xty, gram.yty], [
        *expected[:3, :3].ravel(), *expected[3, :3], expected[3, 3]
    ], atol=1e-6 * expected.max())  # fmt: skip
    assert_allclose(gram.x_mean, weights @ data[:, :3] / weights.sum(), 1e-15)
    assert gram.n == weights.sum()


GRAM, EYE = Gram.from_data(H, Y), np.eye(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gram(np.ones((2, 3)), [0, 0], 1, 4), "xtx must be a square"),
        (lambda: Gram([[1, np.nan], [0, 1]], [0, 0], 1, 4), r"nan at \[0, 1\]"),
        (lambda: Gram([[1, 0.5], [0, 1]], [0, 0], 1, 4), "symmetric"),
        (lambda: Gram([[1, 2], [2, 1]], [0, 0], 1, 4), "positive semidefinite"),
        (lambda: Gram(EYE, [1, 1], 1, 4), "xty is too large"),
        (lambda: Gram(EYE, [0, 0, 0], 1, 4), "xty has shape"),
        (lambda: Gram(EYE, [0, 0], -1, 4), "yty must be"),
        (lambda: Gram(EYE, [0, 0], 1, 0), "n must be"),
        (lambda: Gram(EYE, [0, 0], 1, 4, x_mean=[0, 0]), "go together"),
        (lambda: Gram(EYE, [0, 0], 1, 4) + Gram(EYE, [0, 0], 1, 4), "cannot be pooled"),
        (lambda: GRAM + Gram.from_data(H[:, :2], Y), "3 and 2 columns"),
        (lambda: sum(Gram.from_data(pd.DataFrame({c: Y}), Y) for c in "ab"), "'a' where"),
        (lambda: lasso.fit(GRAM, 1.0, 1.0), "holds its own y"),
        (lambda: lasso.path(GRAM, sample_weight=Y), "sample_weight"),
        (lambda: lasso.path(GRAM, family="binomial"), "only least squares"),
        (lambda: lasso.cv(GRAM), "needs the rows"),
        (lambda: ridge.cv(GRAM), "needs the rows"),
        (lambda: lasso.path(GRAM).predict(GRAM), "needs the rows"),
        (lambda: lasso.fit_many(H, Y, 1.0), "a column for each response"),
        (lambda: lasso.fit_many(H, H[:3], 1.0), "4 rows"),
        (lambda: lasso.fit_many(H, H * [1, np.nan, 1], 1.0), "column 1 of Y"),
        (lambda: lasso.fit_many(H, H, 1.0, family="multinomial"), "its own fit"),
    ],
)
def test_what_cannot_be_fitted_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array, Design])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "options",
    [
        lambda n, p: {"standardize": True, "sample_weight": np.arange(n) % 3, "relax": 0.5},
        lambda n, p: {"fit_intercept": False, "lower": 0, "offset": np.arange(n) / n},
        lambda n, p: {"groups": np.arange(p) // 3, "l1_ratio": 0.5},
    ],
)
def test_many_fits_are_each_column_s_own(options, shape, form):
    X, ys = problem(shape)
    ys[:, 1], options = 0.1, options(*X.shape)
    for fit, y in zip(lasso.fit_many(form(X), ys, 0.3, **options), ys.T, strict=True):
        expected = lasso.fit(X, y, 0.3, **options)
        assert fit.certified
        assert_same_fit(fit, expected)
        assert_allclose(fit.intercept, expected.intercept, atol=1e-3)


def test_many_fits_may_be_of_classes():
    X, ys = problem("wide")
    labels = np.where(ys > np.median(ys, axis=0), "yes", "no")
    for fit, y in zip(lasso.fit_many(X, labels, 0.1, family="binomial"), labels.T, strict=True):
        assert_same_fit(fit, lasso.fit(X, y, 0.1, family="binomial"))
