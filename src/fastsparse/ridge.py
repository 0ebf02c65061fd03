"""Ridge regression.

With weights w that sum to 1 and penalty factors f, each verb minimises::

    Σ wᵢ (yᵢ − b0 − xᵢ·b)² / 2  +  alpha Σ fⱼ bⱼ² / 2

and proves how close it came. scikit-learn's ``Ridge(alpha=a)`` is ``alpha = a / n`` here.
With another `family`, the first term is half the mean deviance, and `cv` uses 10 folds.
"""

from typing import Annotated, Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._blas import one_blas_thread
from fastsparse._checks.values import number
from fastsparse._estimators.ridge import PenalisedRidge, RidgeEstimator
from fastsparse._estimators.ridge_grid import ridge_grid
from fastsparse._inputs.call import Call, open_call
from fastsparse._inputs.effort import read_effort
from fastsparse._inputs.encoding import Encoding
from fastsparse._inputs.limits import read_factors, read_limits
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import Option, PenaltyOptions, SolverOptions, verb
from fastsparse._inputs.problem import zero_response
from fastsparse._inputs.response import FamilyOptions, family_of
from fastsparse._inputs.ridge import SpectralGridOptions, read_spectral_grid
from fastsparse._inputs.validation import DEFAULT_FOLDS, ValidationOptions, read_validation
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.linear import RidgeFit, RidgePath
from fastsparse._results.model import Model
from fastsparse._selection.cross_validation import cross_validate
from fastsparse._selection.leave_one_out import validate_by_row
from fastsparse._solvers.linear.ridge import Ridge, SpectralGrid
from fastsparse._solvers.linear.system import System

__all__ = ["RidgeFit", "RidgePath", "cv", "fit", "path", "shrinkage"]

_check_alpha = number()


class _FitOptions(FamilyOptions, PenaltyOptions, SolverOptions, total=False):
    pass


class _PathOptions(_FitOptions, SpectralGridOptions, total=False):
    pass


class _CvOptions(_PathOptions, ValidationOptions, total=False):
    folds: Annotated[
        Any,
        Option(
            None,
            "int, array of shape (n,), splitter or list of index pairs",
            "As in `lasso.cv`, in place of leave-one-out.",
        ),
    ]


@verb
def fit(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alpha: float | None = None,
    **options: Unpack[_FitOptions],
) -> RidgeFit:
    """Fit ridge regression at one penalty.

    Parameters
    ----------
    {X}
    {y}
    alpha : float
        The penalty; 0 gives its limit, the least-squares fit of least penalty.
    {options}

    Returns
    -------
    RidgeFit
        A `Fit` with `df`.

    Examples
    --------
    >>> from fastsparse import ridge
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> fit = ridge.fit(X, [11, 15, 5, 9], alpha=1.0)
    >>> fit.coef.round(6), round(fit.df, 6), fit.certified
    (array([ 1.5, -1. ]), 1.0, True)
    """
    if alpha is None:
        raise TypeError("ridge.fit needs alpha; ridge.cv chooses one")
    grid = np.array([_check_alpha("alpha", alpha)])
    with one_blas_thread(), open_call(X, y, options) as call:
        if not call.problem.family.is_linear_model:
            return cast(RidgePath, _penalised(call, grid).path(call.problem))[0]
        return _estimator(call, grid).fit(call.problem)


@verb
def path(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_PathOptions],
) -> RidgePath:
    """Fit ridge regression along a grid of penalties, from one factorisation.

    Parameters
    ----------
    {X}
    {y}
    alphas : array, optional
        The penalties, in any order. By default, a geometric grid that spans X's spectrum, from
        nearly the null model to nearly least squares.
    {options}

    Returns
    -------
    RidgePath
        The models, in decreasing order of alpha, with dense `coefs`.

    Examples
    --------
    >>> from fastsparse import ridge
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> ridge.path(X, [11, 15, 5, 9], alphas=[0, 1, 3]).df.round(6)
    array([0.5, 1. , 2. ])
    """
    with one_blas_thread(), open_call(X, y, options) as call:
        grid = read_spectral_grid(alphas, call)
        if not call.problem.family.is_linear_model:
            return cast(RidgePath, _penalised(call, grid).path(call.problem))
        estimator = _estimator(call, grid)
        return estimator.as_path(call.problem, estimator.solve(call.problem))


@verb
def cv(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_CvOptions],
) -> CrossValidation:
    """Choose the penalty by exact leave-one-out, at about the cost of the path, or by folds.

    Leaving a row out refits the intercept. As in scikit-learn, it holds fixed the columns' scales
    and the penalty on the scale of the residual sum of squares, ``n * alpha``.

    Parameters
    ----------
    {X}
    {y}
    alphas : array, optional
        The penalties, as in `path`.
    {options}

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> from fastsparse import datasets, ridge
    >>> X, y, coef = datasets.simulate(50, 20, 20)
    >>> cv = ridge.cv(X, y)
    >>> cv.n_folds, cv.one_se.df < cv.best.df < 20
    (50, True)
    """
    is_linear = family_of(options).is_linear_model
    if options["folds"] is None and not is_linear:
        options["folds"] = DEFAULT_FOLDS
    with one_blas_thread(), open_call(X, y, options) as call:
        validation = read_validation(X, y, call, may_leave_one_out=True)
        grid = read_spectral_grid(alphas, call)
        if options["folds"] is None:
            return validate_by_row(_estimator(call, grid), call.problem, validation)
        estimator = _estimator(call, grid) if is_linear else _penalised(call, grid)
        return cross_validate(call.problem, [estimator], validation, call.team)


@verb
def shrinkage(X: MatrixLike, alpha: float, **options: Unpack[PenaltyOptions]) -> Floats:
    """The factor ``d² / (d² + n alpha)`` by which ridge shrinks each principal direction of X.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Its singular values d are taken after centring, unless `fit_intercept` is False.
    alpha : float
    {options}

    Returns
    -------
    array of shape (min(n, p),)
        In decreasing order, with 1 for an unpenalised direction. They sum to the fit's `df`.

    Examples
    --------
    >>> from fastsparse import ridge
    >>> ridge.shrinkage([[2, 1], [2, -1], [-2, 1], [-2, -1]], alpha=1.0).round(6)
    array([0.8, 0.5])
    """
    alpha = _check_alpha("alpha", alpha)
    y = zero_response(X, Encoding.of(options))
    with one_blas_thread(), open_call(X, y, options) as call:
        factors = read_factors(options["penalty_factor"], call.features)
        return Ridge(System(call.problem, call.team), factors, 1).shrinkage(alpha)


def _estimator(call: Call[_FitOptions], grid: Floats | SpectralGrid) -> RidgeEstimator:
    factors = read_factors(call.options["penalty_factor"], call.features)
    return RidgeEstimator(factors, grid, read_effort(call), Model.of(call, "ridge"), call.team)


def _penalised(call: Call[_FitOptions], spectral: Floats | SpectralGrid) -> PenalisedRidge:
    factors, lower, upper = read_limits(call.options["penalty_factor"], None, None, call.features)
    penalty = ElasticNet(0.0, lower, upper, factors=factors).stacked(call.problem.family.n_outputs)
    grid = (
        ridge_grid(call.problem, penalty, spectral, call.team)
        if isinstance(spectral, SpectralGrid)
        else spectral
    )
    return PenalisedRidge(
        penalty, grid, read_effort(call, grid), Model.of(call, "ridge"), call.team
    )
