import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, sparse

import fastsparse
from fastsparse import ols
from fastsparse._solvers.linear import ols as solver
from fastsparse._strategy import forcing
from tests.data import FORMS, H, Y, load


def nist(name):
    with np.load(Path(__file__).parent / "nist" / f"nist_{name}.npz") as file:
        return dict(file)


def digits(values, certified):
    return -np.log10(max(np.abs(values / certified - 1).max(), 1e-14))


@pytest.mark.parametrize("form", FORMS)
def test_a_dependent_column_shares_its_coefficient(form):
    fit = ols.fit(FORMS[form](np.column_stack([H, H[:, 0] + 2])), Y)
    assert_allclose([fit.intercept, *fit.coef], [7, 1.5, -2, 0.5, 1.5])
    assert (fit.rank, fit.certified) == (3, True)
    assert np.isnan(fit.std_errors).all()


@pytest.mark.parametrize("scale", [1e4, 1e9])
def test_the_rank_does_not_depend_on_units(scale):
    fit = ols.fit(H * [scale, 1, 1 / scale], Y)
    assert_allclose(fit.coef, [3 / scale, -2, 0.5 * scale])
    assert fit.rank == 3


@pytest.mark.parametrize("rows", [1, 3])
def test_least_norm_is_in_the_users_units_however_unequal(rows):
    X = np.column_stack([H[:, 0] * 1e6, H[:, 0] * 2e6, H[:, 1], H[:, 2] * 1e-6])
    fit = ols.fit(np.tile(X, (rows, 1)), np.tile(Y, rows))
    assert_allclose(fit.coef, [0.6e-6, 1.2e-6, -2, 0.5e6])


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="needs extended precision")
@pytest.mark.parametrize("name", ["norris", "longley", "wampler1", "wampler5"])
@pytest.mark.parametrize("form", ["C", "CSC"])
def test_nist_sets_have_as_many_digits_as_a_pivoted_qr_gives(name, form):
    data = nist(name)
    fit = ols.fit(FORMS[form](data["X"]), data["y"])
    with_ones = np.column_stack([np.ones(len(data["y"])), data["X"]])
    by_qr = linalg.lstsq(with_ones, data["y"], 1e-16, lapack_driver="gelsy")[0]
    certified = data["certified_coef"]
    assert digits(np.append(fit.intercept, fit.coef), certified) >= digits(by_qr, certified)
    assert fit.certified


def test_longleys_standard_errors():
    data = nist("longley")
    fit = ols.fit(data["X"], data["y"])
    assert_allclose([fit.intercept_std_error, *fit.std_errors], data["certified_se"], 1e-10)


def test_the_prostate_table():
    data = load("prostate")
    X, y, train = (data["X"] - data["X"].mean(0)) / data["X"].std(0), data["y"], data["train"]
    fit = ols.fit(X[train], y[train])
    published = [2.465, 0.676, 0.262, -0.141, 0.209, 0.304, -0.287, -0.021, 0.266]
    assert_allclose([fit.intercept, *fit.coef], published, atol=5e-4)
    assert np.mean((fit.predict(X[~train]) - y[~train]) ** 2) == pytest.approx(0.521, abs=5e-4)


@given(
    st.integers(1, 14), st.integers(1, 14), st.integers(1, 14), st.booleans(), st.booleans(),
    st.integers(0, 999),
)  # fmt: skip
def test_it_is_the_pseudo_inverse_at_any_rank(n, p, rank, intercept, is_sparse, seed):
    rng = np.random.default_rng(seed)
    X = (rng.integers(-2, 3, (n, rank)) @ rng.integers(-1, 2, (rank, p))).astype(float)
    y, offset, weights = rng.normal(size=n), rng.normal(size=n), rng.uniform(0.5, 2, n)
    fit = ols.fit(
        sparse.csr_array(X) if is_sparse else X, y + offset,
        fit_intercept=intercept, sample_weight=weights, offset=offset,
    )  # fmt: skip
    means, y_mean = (np.average(a - a[0], 0, weights) + a[0] if intercept else 0 for a in (X, y))
    A, t = (X - means) * np.sqrt(weights)[:, None], (y - y_mean) * np.sqrt(weights)
    inverse = np.linalg.pinv(A, 1e-10)
    assert_allclose(fit.coef, inverse @ t, atol=1e-8)
    assert fit.intercept == pytest.approx(y_mean - np.sum(means * fit.coef))
    assert (fit.rank, fit.certified) == (round(np.trace(A @ inverse)), True)
    if spare := n - fit.rank - intercept:
        variance = ((t - A @ fit.coef) ** 2).sum() / spare
        assert_allclose(fit.std_errors**2, variance * (inverse**2).sum(1), 1e-6, 1e-12)


@pytest.mark.parametrize("n", [50, 20_000])
@pytest.mark.parametrize("condition", [1e3, 1e6, 1e10])
def test_ill_conditioned_columns_keep_their_digits(n, condition):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(rows, 8)))[0] for rows in (n, 8))
    X, coef = left * np.geomspace(1, 1 / condition, 8) @ right, rng.normal(size=8)
    fit = ols.fit(X, X @ coef)
    assert_allclose(fit.coef, coef, atol=condition * 1e-15)
    assert (fit.rank, fit.certified) == (8, True)


@pytest.mark.parametrize("form", ["C", "CSC"])
@pytest.mark.parametrize("repeats", [1, 10_000])
def test_timestamps_and_constant_columns(form, repeats):
    X = np.tile(np.column_stack([H + 1e9, np.full(4, 0.1)]), (repeats, 1))
    fit = ols.fit(FORMS[form](X), np.tile(Y, repeats))
    assert_allclose(fit.coef, [3, -2, 0.5, 0])


@pytest.mark.parametrize("shape", [(60, 25), (25, 60)])
@forcing(factorises=False)
def test_iteration_reaches_the_solution_of_least_norm(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * (rng.random(shape) < 0.3)
    X[:, 1], X[1], y = X[:, 0], X[0], rng.normal(size=len(X))
    fit = ols.fit(sparse.csc_array(X), y)
    assert_allclose(fit.coef, np.linalg.pinv(X - X.mean(0), 1e-10) @ y, atol=1e-9)
    assert (fit.rank, fit.certified) == (None, True)
    with pytest.warns(fastsparse.ConvergenceWarning):
        assert not ols.fit(sparse.csc_array(X), y, max_iter=3).certified


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("intercept", [True, False])
@forcing(iterations_to_try=1000)
def test_iteration_on_a_wide_x_notices_a_repeated_row(monkeypatch, intercept, repeated):
    if not repeated:
        monkeypatch.delattr(solver, "cholesky")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 600)) * (rng.random((60, 600)) < 0.1)
    X[0], weights = X[repeated], rng.uniform(1, 2, 60)
    y = X @ rng.normal(size=600)  # so that it alone could be fitted regardless
    fit = ols.fit(sparse.csc_array(X), y, fit_intercept=intercept, sample_weight=weights)
    expected = np.linalg.pinv(X - intercept * X.mean(0), 1e-10) @ (y - intercept * y.mean())
    assert_allclose(fit.coef, expected, atol=1e-9)
    assert (fit.rank, fit.certified) == (60 - intercept - repeated, True)


def test_the_result_prints_pickles_and_saves():
    frame = pd.DataFrame({"dose": [0, 1, 2, 3, 5], "arm": list("ababa")})
    fit, file = ols.fit(frame, [1, 2, 6, 7, 9]), io.BytesIO()
    fit.save(file)
    for copy in pickle.loads(pickle.dumps(fit)), fastsparse.load(io.BytesIO(file.getvalue())):
        assert (copy.rank, repr(copy)) == (2, repr(fit))
        assert "std error" in repr(copy)


@pytest.mark.parametrize("form", ["C", "CSC"])
@pytest.mark.parametrize("rows", [2, 4])
def test_nan_is_refused_by_column(form, rows):
    X = H[:rows].copy()
    X[1, 2] = np.nan
    with pytest.raises(ValueError, match="NaN in column 2"):
        ols.fit(FORMS[form](X), Y[:rows])


@pytest.mark.parametrize("intercept", [True, False])
def test_independent_rows_are_interpolated_without_the_spectrum(monkeypatch, intercept):
    monkeypatch.delattr(solver, "decompose")
    X, y, weights = np.split(np.random.default_rng(0).uniform(1, 2, (8, 22)), [20, 21], axis=1)
    y, weights = y.ravel(), weights.ravel()
    fit = ols.fit(X, y, fit_intercept=intercept, sample_weight=weights)
    expected = np.linalg.pinv(X - intercept * X.mean(0), 1e-10) @ (y - intercept * y.mean())
    assert_allclose(fit.coef, expected, atol=1e-10)
    assert (fit.rank, fit.certified) == (8 - intercept, True)
