"""Bad input gets an error that names the argument and the place, from every verb."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fastsparse import ridge
from tests.guarantees.estimators import each_estimator, numbers

N = 30


def spoilt(array, value, place=7):
    array = np.array(array, float)
    array[place] = value
    return array


def broken(X, container, name, place, value):
    X = container(X)
    getattr(X, name)[place] = value
    return X


def shortened(X, name):
    X = sparse.csc_array(X)
    setattr(X, name, getattr(X, name)[:-1])
    return X


def with_null(X):
    frame = pd.DataFrame(X).add_prefix("x").astype({"x5": "Int64"})
    frame.iloc[7, 5] = pd.NA
    return frame


# What the message must hold, and how to spoil X.
BAD_X = [
    ("X has NaN in column 5", lambda X: spoilt(X, np.nan, (7, 5))),
    ("X has NaN in column 5", lambda X: spoilt(X, np.nan, (0, 5)).astype(np.float32, order="F")),
    ("X has NaN in column 5", lambda X: sparse.csr_array(spoilt(X, np.nan, (7, 5)))),
    ("X has infinity in column 5", lambda X: spoilt(X, -np.inf, (-1, 5))),
    ("X has infinity in column 5", lambda X: sparse.coo_array(spoilt(X, np.inf, (7, 5)))),
    ("X has .* 1e.200 in column 5", lambda X: spoilt(X, 1e200, (7, 5))),
    ("X .* too small", lambda X: X * 1e-170),
    ("X .* too small", lambda X: sparse.csc_array(X * 1e-100)),
    (r"X has a masked entry at \[7, 5\]", lambda X: np.ma.masked_equal(spoilt(X, 9, (7, 5)), 9)),
    ("X has .*'x5'", with_null),
    ("X .* complex", lambda X: X + 1j),
    ("X .* complex", lambda X: sparse.csc_array(X + 1j)),
    ("X .* dates", lambda X: X.astype("datetime64[D]")),
    ("X .* text", lambda X: X.astype(str)),
    ("X has 29 rows", lambda X: X[1:]),
    ("X has no rows", lambda X: X[:0]),
    ("X has no columns", lambda X: X[:, :0]),
    ("X has no columns", lambda X: sparse.csr_array(X[:, :0])),
    (r"X.reshape\(-1, 1\)", lambda X: X[:, 0]),
    ("X must be 2-D", lambda X: X[:, :, None]),
    ("X is a broken sparse", lambda X: broken(X, sparse.csc_array, "indices", 3, N)),
    ("X is a broken sparse", lambda X: broken(X, sparse.csr_array, "indices", 3, -1)),
    ("X is a broken sparse", lambda X: broken(X, sparse.csc_array, "indptr", 2, 10**9)),
    ("X is a broken sparse", lambda X: broken(X, sparse.csr_array, "indptr", 2, 0)),
    ("X is a broken sparse", lambda X: broken(X, sparse.csr_array, "indptr", -1, 10**9)),
    ("X is a broken sparse", lambda X: broken(X, sparse.bsr_array, "indices", 0, 10**9)),
    ("X is a broken sparse", lambda X: broken(X, sparse.coo_array, "row", 3, 10**9)),
    ("X is a broken sparse", lambda X: broken(X, sparse.coo_array, "col", 3, -1)),
    ("X is a broken sparse", lambda X: shortened(X, "indptr")),
    ("X is a broken sparse", lambda X: shortened(X, "data")),
]

BAD_Y = [
    ("y .*position 7", lambda y: spoilt(y, np.nan)),
    ("y .*position 7", lambda y: spoilt(y, np.inf)),
    ("y .*7", lambda y: np.ma.masked_invalid(spoilt(y, np.nan))),
    ("y .*complex", lambda y: y + 1j),
    ("X has 30 rows, but .*y", lambda y: y[1:]),
    ("y is missing", lambda y: None),
]

ONES = np.ones(N)
BAD_OPTIONS = {
    "sample_weight": [*(spoilt(ONES, v) for v in (np.nan, np.inf, -1)), 0 * ONES, ONES[1:], 1j],
    "offset": [spoilt(ONES, np.nan), spoilt(ONES, np.inf), ONES[1:]],
    "penalty_factor": [-1, np.nan, (1, 1)],
    "warm_start": [np.nan, np.inf, (1, 1), "yes"],
    "alpha": [-1, np.nan, np.inf, "1", (1, 2)],
    "alphas": [(1, -1), (1, np.nan), (), 5],
    "l1_ratio": [-0.1, 1.1, np.nan],
    "k": [-1, 1000, 1.5],
    "max_k": [-1, 1000],
    "folds": [1, N + 1, np.zeros(N), np.arange(N - 1)],
    "tol": [-1, np.nan],
    "max_iter": [0, 2.5],
    "n_alphas": [0],
    "alpha_min_ratio": [0, 2],
    "fit_intercept": ["no"],
    "threads": [0],
}


def refuses(message):
    return pytest.raises((ValueError, TypeError), match=message)


@each_estimator()
@pytest.mark.parametrize("p", [8, 1100], ids=["tall", "wide"])
def test_bad_x(estimator, p):
    X, signal = numbers(N, p)
    for message, spoil in BAD_X if p < N else BAD_X[:8]:
        for verb in estimator.verbs:
            with refuses(message):
                estimator.call(verb, spoil(X), estimator.response(signal))


@each_estimator()
@pytest.mark.parametrize("p", [8, 1100], ids=["tall", "wide"])
def test_nan_is_refused_even_where_it_could_not_matter(estimator, p):
    X, signal = numbers(N, p)
    hiding = {"sample_weight": spoilt(ONES, 0), "penalty_factor": np.full(p, np.inf)}
    for name in filter(estimator.takes, hiding):
        for form in np.array, sparse.csc_array:
            with refuses("X has NaN in column 5"):
                y = estimator.response(signal)
                estimator.fit(form(spoilt(X, np.nan, (7, 5))), y, **{name: hiding[name]})


@each_estimator()
def test_bad_y(estimator):
    X, signal = numbers(N, 8)
    y = estimator.response(signal)
    for verb in estimator.verbs:
        for message, spoil in BAD_Y:
            with refuses(message):
                estimator.call(verb, X, spoil(y))
        with refuses("index"):
            estimator.call(verb, pd.DataFrame(X), pd.DataFrame(y)[::-1].squeeze())
        if estimator.family in ("gaussian", "poisson"):
            for unit in 1e-70, 1e70:
                with refuses("y's largest value .* rescale"):
                    estimator.call(verb, X, y * unit)
            with refuses("fit_many"):
                estimator.call(verb, X, np.c_[y, y])


@each_estimator()
def test_bad_options(estimator):
    X, signal = numbers(N, 8)
    y = estimator.response(signal)
    for verb in estimator.verbs:
        for name, values in BAD_OPTIONS.items():
            for value in values if estimator.takes(name, verb) else [1]:
                with refuses(name):
                    estimator.call(verb, X, y, **{name: value})
        with refuses("sample_weights.*sample_weight"):
            estimator.call(verb, X, y, sample_weights=ONES)
        if estimator.takes("lower"):
            with refuses("lower"):
                estimator.call(verb, X, y, lower=1, upper=0)


@each_estimator()
def test_predict_refuses_what_the_fit_cannot_read(estimator):
    X, signal = numbers(N, 8)
    y = estimator.response(signal)
    for verb in estimator.verbs[:2]:
        result = estimator.call(verb, X, y, offset=ONES)
        with refuses("offset"):
            result.predict(X)
        with refuses("columns"):
            result.predict(X[:, 1:], offset=ONES)
        for message, spoil in BAD_X[:5] + BAD_X[-10:]:
            with refuses(message):
                result.predict(spoil(X), offset=ONES)


def test_a_result_that_cannot_fit_in_memory_says_how_much_it_needs():
    X = sparse.coo_array(([1.0, 2], ([0, 1], [0, 1])), (3, 10**6))
    with refuses(r"would need [\d,.]+ GB"):
        ridge.path(X, [1, 2, 3], n_alphas=10**7)
