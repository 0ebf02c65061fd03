"""Awkward but valid input gets the certified answer, with no warning."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fastsparse import lasso, subset
from tests.data import H, Y, with_int64_indices
from tests.guarantees.estimators import each_estimator, numbers

pytestmark = pytest.mark.usefixtures("one_blas_thread")

h1, h2, h3 = H.T
each_width = pytest.mark.parametrize("p", [8, 120], ids=["tall", "wide"])


@pytest.mark.parametrize(
    ("X", "y", "alpha", "options", "coef", "intercept"),
    [
        (sparse.csc_array(H + 1), Y, 1, {}, (2, -1, 0), 9),
        (np.c_[h1, h1 + 0.01 * h2], 3 * h1 + 0.02 * h2, 0.001, {}, (0.999, 2), 0),
        (h1[:, None] + 1, Y, 1, {"standardize": True, "fit_intercept": False}, (6,), 0),
        (H, Y, 0, {}, (3, -2, 0.5), 10),
        (H, Y, 3.5, {}, (0, 0, 0), 10),
        (H, Y, 1, {"penalty_factor": np.inf}, (0, 0, 0), 10),
    ],
)
def test_exact_answers(X, y, alpha, options, coef, intercept):
    fit = lasso.fit(X, y, alpha, **options)
    assert_allclose([*fit.coef, fit.intercept], [*coef, intercept], atol=1e-8)


def test_a_path_that_no_penalty_zeroes_has_a_finite_grid():
    squared, free = lasso.path(H, Y, l1_ratio=0), lasso.path(H, Y, penalty_factor=(0, 0, 0))
    assert np.isfinite([squared.alphas, free.alphas]).all()
    assert_allclose(squared.coefs.toarray(), np.outer(1 / (1 + squared.alphas), (3, -2, 0.5)))
    assert_allclose(free.coefs.toarray(), np.tile((3, -2, 0.5), (100, 1)))


def beside(X, *columns):
    return np.column_stack([*columns, X])


def with_a_huge_dropped_row(X):
    return np.vstack([np.full(X.shape[1], 1e30), X[1:]]), {"sample_weight": np.arange(40) % 4}


# From 40 rows of small integers to an awkward X, and its options.
COLUMNS = {
    "correlated at 0.9999": lambda X: (X[:, :1] + 0.01 * X, {}),
    "duplicate and negated": lambda X: (beside(X, X[:, :2], -X[:, :2]), {}),
    "every dummy": lambda X: (beside(X, np.eye(4)[np.arange(40) % 4]), {}),
    "collinear and unpenalised": lambda X: (
        beside(X, X[:, 4], X[:, 5], X[:, 4] - X[:, 5]),
        {"penalty_factor": np.r_[0, 0, 0, np.ones(X.shape[1])]},
    ),
    "timestamps": lambda X: (X + 1e9, {}),
    "timestamps, weighted": lambda X: (X + 1e9, {"sample_weight": 1.5 ** np.arange(40) % 7}),
    "float32 with a large mean": lambda X: ((X / 3 + 1e5).astype(np.float32), {}),
    "12 orders apart": lambda X: (X * np.geomspace(1e6, 1e-6, X.shape[1]), {}),
    "12 orders apart, standardised": lambda X: (
        X * np.geomspace(1e-6, 1e6, X.shape[1]),
        {"standardize": True},
    ),
    "a huge dropped row": with_a_huge_dropped_row,
    "weights 12 orders apart": lambda X: (X, {"sample_weight": np.geomspace(1, 1e12, 40)}),
    "constant in a fold": lambda X: (beside(X, np.eye(40)[0] + 0.1), {"standardize": True}),
    "one column": lambda X: (X[:, :1], {}),
    "all zero": lambda X: (0 * X, {}),
    "all excluded": lambda X: (X, {"penalty_factor": np.full(X.shape[1], np.inf)}),
}


@each_estimator()
@pytest.mark.parametrize("kind", COLUMNS)
def test_awkward_columns(estimator, kind):
    tall, wide = (numbers(40, p) for p in (8, 120))
    calls = [(tall, "fit", sparse.csc_array), (wide, "fit", np.array)]
    calls += [(tall, "path", np.array), (wide, "cv", sparse.csr_array)]
    for (X, signal), verb, form in calls:
        (X, options), y = COLUMNS[kind](X), estimator.response(signal)
        options = {name: value for name, value in options.items() if estimator.takes(name)}
        verb = verb if verb in estimator.verbs else "fit"
        estimator.verify(estimator.fits(verb, form(X), y, **options)[-1], X, y, **options)


@each_estimator(lambda estimator: estimator.takes("penalty_factor"))
def test_a_tiny_penalty_on_more_columns_than_rows(estimator):
    X = np.random.default_rng(0).normal(size=(40, 120))
    y = estimator.response(X[:, :5].sum(axis=1) + X[0, :40])
    estimator.verify(estimator.fit(X, y, alpha=1e-4), X, y)


@each_estimator(lambda estimator: estimator.takes("alphas", estimator.verbs[-1]))
def test_a_grid_may_be_unsorted_with_repeats_and_run_from_above_the_start_to_zero(estimator):
    X, signal = numbers(60, 4)
    y = estimator.response(signal)
    path = estimator.call("path", X, y, alphas=[0.1, 0, 1e4, 0.1])
    assert_array_equal(path.alphas, [1e4, 0.1, 0.1, 0])
    for fit in path:
        estimator.verify(fit, X, y)


@each_estimator()
@each_width
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_zero_and_constant_columns_get_zero(estimator, p, form):
    X, signal = numbers(40, p)
    X, y = form(beside(X, np.zeros(40), np.full(40, 0.1))), estimator.response(signal)
    for options in [{}, {"standardize": True}][: 1 + estimator.takes("standardize")]:
        estimator.verify(fit := estimator.fit(X, y, **options), X, y, **options)
        assert not fit.coef[..., :2].any()


@each_estimator(lambda estimator: "gaussian" in estimator.family)
@each_width
def test_a_constant_y_or_a_single_row_gets_zeros(estimator, p):
    X, y = numbers(40, p)[0], estimator.response(np.full(40, 0.1))
    fits = [fit for verb in estimator.verbs for fit in estimator.fits(verb, X, y)]
    for fit in [*fits, estimator.fit(X[:1], y[:1])]:
        assert not fit.coef.any()
        assert_allclose(fit.intercept, y[0])


@each_estimator()
@each_width
def test_two_rows_and_a_y_in_the_span_of_x(estimator, p):
    X = numbers(40, p)[0]
    for rows in X[:2], X:
        y = estimator.response(rows[:, :2] @ [1, 3] + rows[:, 2] * len(rows[2:]))
        for verb in estimator.verbs[:2]:
            estimator.verify(estimator.fits(verb, rows, y)[-1], rows, y)


@each_estimator(lambda estimator: estimator.options.keys() <= {"groups", "family"})
@each_width
@pytest.mark.parametrize("unit", [2.0**-190, 2.0**27, 2.0**190], ids="{:.0e}".format)
def test_other_units_give_the_same_models_rescaled(estimator, p, unit):
    X, signal = numbers(40, p)
    y, verb = estimator.response(signal), estimator.verbs[:2][-1]
    options = {} if estimator.is_convex else {"standardize": True}
    y_unit = unit if "gaussian" in estimator.family else 1
    expected = estimator.fits(verb, X, y, **options)[-1].coef
    for x_scale, y_scale in (unit, y_unit), (1 / unit, y_unit):
        coef = estimator.fits(verb, X * x_scale, y * y_scale, **options)[-1].coef
        assert_allclose(coef * x_scale / y_scale, expected, atol=1e-3 * np.abs(expected).max())


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def untidy(X, container):
    """Each entry as two halves, with stored zeros, and in decreasing order."""
    lines = X if container is sparse.csr_array else X.T
    count, length = lines.shape
    indices = np.tile(np.arange(length)[::-1], 2 * count)
    starts = 2 * length * np.arange(count + 1)
    return container((np.tile(lines[:, ::-1] / 2, 2).ravel(), indices, starts), X.shape)


def with_index_types(X, indices, indptr):
    X = sparse.csc_array(X)
    X.indices, X.indptr = X.indices.astype(indices), X.indptr.astype(indptr)
    return X


# Each keeps a matrix of zeros and ones exactly.
FORMS = {
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda X: np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape),
    "read-only": read_only,
    "masked, with no mask": np.ma.array,
    "nested lists": np.ndarray.tolist,
    **{
        dtype: lambda X, dtype=dtype: X.astype(dtype)
        for dtype in [">f8", ">i4", "?", "i1", "u1", "i2", "i4", "i8", "u8", "f2", "f4", "g", "O"]
    },
    **{
        name: getattr(sparse, name)
        for kind in ["csc", "csr", "coo", "lil", "dok", "bsr"]
        for name in [f"{kind}_array", f"{kind}_matrix"]
    },
    "sparse bool": lambda X: sparse.csr_array(X > 0),
    "int64 indices": lambda X: with_int64_indices(sparse.csr_array(X)),
    "mixed indices": lambda X: with_index_types(X, np.int32, np.int64),
    "unsigned indices": lambda X: with_index_types(X, np.uint8, np.uint64),
    "untidy CSC": lambda X: untidy(X, sparse.csc_array),
    "untidy CSR": lambda X: untidy(X, sparse.csr_array),
    "untidy COO": lambda X: untidy(X, sparse.csr_array).tocoo(),
    "nullable frame": lambda X: pd.DataFrame(X).astype({0: bool, 1: int, 2: "Int8", 3: "Float64"}),
}


@pytest.mark.kernels
@each_estimator(lambda estimator: not estimator.options.keys() & {"l1_ratio", "penalty"})
@each_width
def test_every_form_of_x_gives_the_same_model_and_predictions(estimator, p):
    X, signal = numbers(40, p)
    X, y = (X > 0) * 1.0, estimator.response(signal)
    expected = estimator.fit(X, y)
    for name, form in FORMS.items():
        fit = estimator.fit(form(X), y.reshape(40, -1))
        assert fit.objective == pytest.approx(expected.objective, rel=2e-6), name
        assert_allclose(fit.predict(form(X)), expected.predict(X), atol=1e-2, err_msg=name)


@each_estimator(lambda estimator: not estimator.options)
def test_three_million_empty_columns(estimator):
    X, y = numbers(40, 8)
    wide = sparse.csc_array(X)
    wide.resize(40, 3_000_000)
    fit = estimator.fit(wide, y)
    assert_allclose(fit.coef[:8], estimator.fit(X, y).coef, atol=1e-6)
    assert not fit.coef[8:].any()


@each_estimator(lambda estimator: estimator.takes("warm_start"))
@each_width
def test_a_wild_warm_start_does_no_harm(estimator, p):
    X, signal = numbers(40, p)
    y = estimator.response(signal)
    start = np.random.default_rng(0).normal(size=estimator.fit(X, y).coef.shape) * 1e30
    estimator.verify(estimator.fit(X, y, warm_start=start), X, y)


@pytest.mark.parametrize("p", [5, 120])
@pytest.mark.parametrize("mean", [1e7, 1e9])
def test_a_subset_is_not_certified_if_rounding_may_hide_a_better_one(p, mean):
    X, noise = numbers(40, p)
    X, y = X + mean, X[:, 0] - X[:, 1] + noise / 100
    fit = subset.fit(X, y, 2, fit_intercept=False)
    assert fit.objective * (1 - fit.gap) <= np.mean((noise / 100) ** 2) / 2
