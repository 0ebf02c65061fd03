"""What theory guarantees when ``y = X b* + noise``, as numbers.

X is fixed. The noise is independent, with mean 0, and sub-Gaussian with parameter sigma, as normal
noise of that standard deviation is. The bounds are on the prediction error ``‖X(b − b*)‖² / n``.
"""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fastsparse import lasso, ridge
from fastsparse._arrays import Floats
from fastsparse._blas import one_blas_thread
from fastsparse._checks.values import choice, count, finite_vector, number, optional
from fastsparse._design.matrix import DesignMatrix
from fastsparse._estimators.risk import exact_parts, simulated_parts
from fastsparse._inputs.call import open_call
from fastsparse._inputs.encoding import Encoding
from fastsparse._inputs.limits import read_factors
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import GridOptions, PenaltyOptions, verb
from fastsparse._inputs.problem import zero_response
from fastsparse._inputs.reading import read_features
from fastsparse._inputs.ridge import SpectralGridOptions, read_spectral_grid
from fastsparse._results.bias_variance import BiasVariance
from fastsparse._results.path import Path
from fastsparse._results.predictor import new_rows
from fastsparse._solvers.linear.ridge import Ridge
from fastsparse._solvers.linear.system import System
from fastsparse._team import Team

__all__ = [
    "BiasVariance",
    "bias_variance",
    "coefficient_bound",
    "lasso_bound",
    "ols_bound",
    "safe_alpha",
    "subset_rate",
]

_non_negative, _probability = number(), number(0, 1, strict=True)

_PLAIN: PenaltyOptions = {
    "fit_intercept": True,
    "standardize": False,
    "penalty_factor": None,
    "sample_weight": None,
    "offset": None,
    "missing": "refuse",
    "baseline": None,
    "threads": None,
    "progress": False,
}


class _RidgeOptions(PenaltyOptions, SpectralGridOptions, total=False):
    pass


# The exact formula needs each row's noise to count alike.
_EXACT_OPTIONS = _RidgeOptions.__annotations__.keys() - {"sample_weight", "offset"}


def safe_alpha(X: MatrixLike, sigma: float, delta: float = 0.05) -> float:
    """``sigma · maxⱼ(‖Xⱼ‖ / √n) · √(2 log(2p / delta) / n)``: a penalty that noise rarely beats.

    It exceeds ``‖X'noise / n‖∞`` with probability at least 1 − delta. Centring X makes it smaller,
    and it then holds for a fit with an intercept.

    Examples
    --------
    >>> from fastsparse import risk
    >>> round(risk.safe_alpha([[1, 1], [1, -1], [-1, 1], [-1, -1]], sigma=1, delta=0.05), 4)
    1.4802
    """
    sigma, delta = _non_negative("sigma", sigma), _probability("delta", delta)
    with open_call(X, zero_response(X), _PLAIN) as call:
        system = System(call.problem, call.team)
        means, variances = system.moments()
    longest = np.sqrt((variances + means**2).max())
    return float(sigma * longest * np.sqrt(2 * np.log(2 * system.p / delta) / system.n))


def lasso_bound(alpha: float, coef: ArrayLike) -> float:
    """``4 · alpha · ‖b*‖₁``, for the true coefficients or their L1 norm.

    The lasso's prediction error is at most this whenever alpha exceeds ``‖X'noise / n‖∞``, as
    `safe_alpha` makes likely. It needs no condition on X.

    Examples
    --------
    >>> from fastsparse import risk
    >>> risk.lasso_bound(0.125, [3, -2, 0])
    2.5
    """
    norm = np.abs(finite_vector("coef", np.atleast_1d(coef))).sum()
    return float(4 * _non_negative("alpha", alpha) * norm)


def ols_bound(n: int, rank: int, sigma: float, delta: float = 0.05) -> float:
    """``sigma² (r + 2 √(r log(1/delta)) + 2 log(1/delta)) / n``, at rank r, intercept included.

    The prediction error of least squares is at most this with probability at least 1 − delta.

    Examples
    --------
    >>> from fastsparse import risk
    >>> round(risk.ols_bound(n=100, rank=10, sigma=1, delta=0.05), 4)
    0.2694
    """
    n, rank, tail = count(1)("n", n), count(0)("rank", rank), -np.log(_probability("delta", delta))
    if rank > n:
        raise ValueError(f"rank is {rank}, but cannot exceed n, which is {n}")
    variance = _non_negative("sigma", sigma) ** 2
    return float(variance * (rank + 2 * np.sqrt(rank * tail) + 2 * tail) / n)


def subset_rate(n: int, p: int, k: int, sigma: float, delta: float = 0.05) -> float:
    """``k · sigma² · log(e p / delta) / n``, when b* has k non-zeros among p.

    The prediction error of the best subset of size k is at most a constant times this, with
    probability at least 1 − delta. It needs no condition on X.

    Examples
    --------
    >>> from fastsparse import risk
    >>> round(risk.subset_rate(n=100, p=1000, k=5, sigma=1, delta=0.05), 4)
    0.5452
    """
    n, p, k = count(1)("n", n), count(1)("p", p), count(0)("k", k)
    if k > p:
        raise ValueError(f"k is {k}, but cannot exceed p, which is {p}")
    variance = _non_negative("sigma", sigma) ** 2
    return float(k * variance * (1 + np.log(p / _probability("delta", delta))) / n)


def coefficient_bound(X: MatrixLike, mse: float) -> float:
    """``mse / λ_min(X'X / n)``, which bounds ``‖b − b*‖²`` given the prediction error mse.

    It is infinite if X's columns are dependent, as when p > n: good predictions then say nothing
    about the coefficients. For a fit with an intercept, centre X.

    Examples
    --------
    >>> from fastsparse import risk
    >>> round(risk.coefficient_bound([[1, 0.1], [1, -0.1], [-1, 0.1], [-1, -0.1]], mse=0.5), 6)
    50.0
    """
    mse = _non_negative("mse", mse)
    with open_call(X, zero_response(X), _PLAIN | {"fit_intercept": False}) as call:
        system = System(call.problem, call.team)
        if system.p > system.n:
            system.moments()  # which checks X
            return np.inf
        squares = Ridge(system, 1.0, 1).factorise()[1].squares
    return float(mse / squares.min()) if len(squares) == system.p else np.inf


def bias_variance(
    X: MatrixLike,
    coef: ArrayLike,
    sigma: float,
    estimator: str | Callable[..., Path] = "ridge",
    alphas: ArrayLike | None = None,
    *,
    X_new: MatrixLike | None = None,
    n_simulations: int = 100,
    seed: int | None = 0,
    **options: Any,
) -> BiasVariance:
    """Split the risk of predicting new responses into bias², variance and noise, along a path.

    Parameters
    ----------
    X : matrix of shape (n, p)
        The training rows, whose responses are ``X @ coef`` plus normal noise.
    coef : array of shape (p,)
        The true coefficients.
    sigma : float
        The noise's standard deviation.
    estimator : {"ridge", "ols", "lasso"} or a path verb, default "ridge"
        Ridge and least squares are exact. Any other, such as ``concave.path``, is simulated.
    alphas : array, optional
        The penalties; by default, the estimator's own grid for one draw of y.
    X_new : matrix of shape (m, p), optional
        The rows to predict; by default, X's own.
    n_simulations : int, default 100
    seed : int or None, default 0
    **options
        Passed on to the estimator.

    Returns
    -------
    BiasVariance
        With `alphas`, `bias_squared`, `variance`, `noise`, `risk` and `plot`.

    Examples
    --------
    >>> from fastsparse import risk
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> parts = risk.bias_variance(X, [3, -2], sigma=2, alphas=[0, 1], fit_intercept=False)
    >>> parts.bias_squared.round(6), parts.variance.round(6), parts.noise
    (array([3.25, 0.  ]), array([0.5, 2. ]), 4.0)
    """
    sigma, true_coef = _non_negative("sigma", sigma), finite_vector("coef", coef)
    repeats = count(2)("n_simulations", n_simulations)
    rng = np.random.default_rng(optional(count(0))("seed", seed))
    if not callable(estimator) and choice("ridge", "ols", "lasso")("estimator", estimator) == "ols":
        if alphas is not None:
            raise ValueError("alphas cannot apply to estimator='ols'")
        alphas = [0]
    encoding = Encoding.read(options.get("missing", "refuse"), options.get("baseline"))
    matrix, features = read_features(X, encoding)
    if features.is_labelled_series(coef):
        true_coef = np.asarray(features.per_column("coef", coef, 0))
    if len(true_coef) != features.count:
        raise ValueError(f"X has {features.count} columns, but coef has {len(true_coef)} values")
    X_new = X if X_new is None else X_new
    if (rows := new_rows(X_new, features, np.arange(features.count))) is None:
        raise ValueError("X_new has no rows")
    new = rows.matrix
    signal, truth = _means(matrix, true_coef), _means(new, true_coef)

    linear = estimator in ("ridge", "ols", ridge.path)
    if linear and options.keys() <= _EXACT_OPTIONS:
        parts = _exact(X, signal, alphas, new, truth, sigma, **options)
        return BiasVariance(*parts, sigma**2, "ols" if estimator == "ols" else "ridge", 0)
    solve: Callable[..., Path] = ridge.path if linear else lasso.path
    if callable(estimator):
        solve = estimator

    def noisy() -> Floats:
        return signal + sigma * rng.standard_normal(len(signal))

    first = solve(X, noisy(), **options, **({} if alphas is None else {"alphas": alphas}))
    if not np.isnan(first.alphas).any():  # every draw must be on the same grid
        options = {name: options[name] for name in options.keys() - GridOptions.__annotations__}
        options["alphas"] = first.alphas
    simulated = simulated_parts(lambda: solve(X, noisy(), **options).predict(X_new), truth, repeats)
    return BiasVariance(first.alphas, *simulated, sigma**2, first._model.estimator, repeats)


def _means(matrix: DesignMatrix, coef: Floats) -> Floats:
    with Team() as team:
        matrix.check(team)
        return matrix.predict(np.arange(len(coef)), coef[None], team)[:, 0]


@verb
def _exact(
    X: MatrixLike, signal: Floats, alphas: ArrayLike | None, new: DesignMatrix, truth: Floats,
    sigma: float, **options: Unpack[_RidgeOptions],
) -> tuple[Floats, Floats, Floats]:  # fmt: skip
    with one_blas_thread(), open_call(X, signal, options) as call:
        grid = read_spectral_grid(alphas, call)
        factors = read_factors(options["penalty_factor"], call.features)
        solver = Ridge(System(call.problem, call.team), factors, len(grid))
        return exact_parts(solver, grid, new, truth, sigma)
