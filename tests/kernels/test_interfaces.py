"""New losses need nothing of the engine but its interfaces, and unfinished ones are refused."""

import shlex
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, special

from fastsparse import concave, families, lasso
from fastsparse._kernels.solvers.certificate import relative_gaps
from fastsparse._strategy import forcing
from tests.oracle import Oracle

pytestmark = pytest.mark.xdist_group("compiled once")

SOURCE = Path(__file__).parents[2] / "src"


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    folder, pyx = tmp_path_factory.mktemp("kernels"), Path(__file__).with_name("extensions.pyx")
    code, library = folder / "extensions.c", folder / "extensions.so"
    subprocess.run([sys.executable, "-m", "cython", "-I", SOURCE, pyx, "-o", code], check=True)
    link, include = sysconfig.get_config_var("LDSHARED"), sysconfig.get_path("include")
    subprocess.run([*shlex.split(link), "-fPIC", "-I", include, code, "-o", library], check=True)
    spec = spec_from_file_location("extensions", library)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def family_for(kernel, parameter, value):
    """Everything but the loss itself is as for least squares."""
    body = {"name": "own", "loss": kernel, "is_least_squares": False, "is_sum_over_rows": False}
    cls = type("Own", (families.Gaussian,), body | {"__annotations__": {parameter: float}})
    return dataclass(frozen=True, eq=False, repr=False)(cls)(value)


def data(n, p):
    """Column 0 is only on rows that are far off, where Huber's loss is straight."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.5)
    X[:, 0] = np.arange(n) < 4
    return X, X[:, :3] @ [50, 2, -1] + rng.standard_t(2, n)


def least_huber(X, y, alpha, delta):
    def value_and_gradient(parts):
        residual = y - parts[-1] - X @ np.subtract(*parts[:-1].reshape(2, -1))
        slope = -residual.clip(-delta, delta) / len(y)
        gradient = np.concatenate([slope @ X + alpha, alpha - slope @ X, [slope.sum()]])
        return special.huber(delta, residual).mean() + alpha * parts[:-1].sum(), gradient

    start, options = np.zeros(2 * X.shape[1] + 1), {"ftol": 1e-15, "gtol": 1e-12}
    bounds = [(0, None)] * (len(start) - 1) + [(None, None)]
    return optimize.minimize(
        value_and_gradient, start, jac=True, bounds=bounds, options=options
    ).fun


@pytest.mark.parametrize("keeps_gram", [True, False])
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
@pytest.mark.parametrize("shape", [(80, 6), (40, 150)], ids=str)
def test_a_loss_with_a_parameter_and_no_curvature_in_places(kernels, shape, form, keeps_gram):
    (X, y), huber = data(*shape), family_for(kernels.HuberLoss, "delta", 0.7)
    with forcing(keeps_gram=keeps_gram):
        fit = lasso.fit(form(X), y, 0.02, family=huber)
    reached = special.huber(0.7, y - fit.predict(X)).mean() + 0.02 * np.abs(fit.coef).sum()
    assert fit.certified
    assert fit.coef[0] > 30
    assert_allclose([fit.objective, reached], least_huber(X, y, 0.02, 0.7), 1e-6)
    assert fit.family.delta == 0.7


def test_a_new_loss_takes_groups_concave_penalties_and_folds(kernels):
    (X, y), huber = data(80, 12), family_for(kernels.HuberLoss, "delta", 0.7)
    assert lasso.cv(X, y, family=huber, groups=np.arange(12) // 3, folds=3).path.certified.all()
    fit = concave.fit(X, y, 0.03, family=huber, penalty="scad")
    correlations = (y - fit.predict(X)).clip(-0.7, 0.7) @ X / 80
    assert_allclose(correlations[:3], 0, atol=1e-6)
    assert np.abs(correlations).max() <= 0.03 + 1e-6


@pytest.mark.parametrize("keeps_gram", [True, False])
@pytest.mark.parametrize("shape", [(80, 6), (40, 150)], ids=str)
def test_a_hessian_that_is_not_diagonal(kernels, shape, keeps_gram):
    """It is least squares on whitened rows. With the whole Hessian, one Newton step solves it."""
    (X, y), n = data(*shape), shape[0]
    whitener = np.linalg.cholesky(np.eye(n) - 0.8 * np.eye(n)[np.arange(n) ^ 1]).T
    with forcing(keeps_gram=keeps_gram):
        fit = lasso.fit(X, y, 0.05, family=family_for(kernels.PairedLoss, "rho", 0.8))
    whitened = whitener @ np.column_stack([np.ones(n), X]), whitener @ y
    options = {"fit_intercept": False, "penalty_factor": np.append(0, np.ones(shape[1]))}
    Oracle(*whitened, **options).verify(expected := lasso.fit(*whitened, 0.05, **options))
    assert fit.certified
    assert_allclose(fit.objective, expected.objective, 2e-6)
    assert (fit.n_iter <= 3) == keeps_gram


def test_a_missing_method_fails_loudly(kernels):
    class Unfinished(families.Family):
        name = "unfinished"

    with pytest.raises(TypeError, match="Unfinished must define deviance, mean"):
        Unfinished()
    with pytest.raises(NotImplementedError, match="LossWithNoProof must define bregman, ascent"):
        kernels.LossWithNoProof(np.ones((1, 8)), np.ones((1, 8)), np.ones(8))
    with pytest.raises(NotImplementedError, match="must define threshold, piece, violations"):
        kernels.PenaltyWithNoProof(3)


def test_an_objective_that_is_not_a_number_is_never_proved():
    assert relative_gaps(np.array([0.0, -1, 0]), np.array([np.nan, np.inf, 2])) == [1, 1, 0]
