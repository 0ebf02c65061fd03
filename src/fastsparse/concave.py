"""The penalties between L1 and L0, which shrink large coefficients less than the lasso does.

With weights w that sum to 1, each verb lowers ``Σ wᵢ (yᵢ − b0 − xᵢ·b)² / 2 + Σ P(bⱼ)``. With
another `family`, the first term is half the mean deviance. With ``λ = alpha * penalty_factorⱼ``
and ``t = |bⱼ|``, P is 0 at 0, and::

    "mcp"    P'(t) = max(λ − t / gamma, 0)
    "scad"   P'(t) = min(λ, max(gamma λ − t, 0) / (gamma − 1))
    "lq"     P(t)  = λ t^q

These have many local minima. Each model is checked, over all columns, to be a coordinate-wise
minimum: no change of one coefficient, however large, moves it by more than `tol`, relative to the
fit. For other losses than least squares, only small changes are checked. No optimum is claimed, so
`gap` is NaN and `certified` is None.
"""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.values import number
from fastsparse._estimators.concave import LocalMinima
from fastsparse._inputs.call import Call, open_call
from fastsparse._inputs.concave import ConcaveOptions, read_concave
from fastsparse._inputs.effort import read_effort, read_grid
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import GridOptions, verb
from fastsparse._inputs.validation import ValidationOptions, read_validation
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.fit import Fit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._selection.cross_validation import cross_validate
from fastsparse._solvers.grid import DefaultGrid

__all__ = ["cv", "fit", "path"]


class _PathOptions(ConcaveOptions, GridOptions, total=False):
    pass


class _CvOptions(_PathOptions, ValidationOptions, total=False):
    pass


@verb
def fit(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alpha: float | None = None,
    **options: Unpack[ConcaveOptions],
) -> Fit:
    """Fit MCP, SCAD or Lq at one penalty, by following the path down to it.

    With a `warm_start`, it descends from there instead.

    Parameters
    ----------
    {X}
    {y}
    alpha : float
        The penalty.
    {options}

    Returns
    -------
    Fit

    Examples
    --------
    >>> from fastsparse import concave
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> concave.fit(X, [11, 15, 5, 9], alpha=1.0).coef.round(6)
    array([ 3. , -1.5])
    """
    if alpha is None:
        raise TypeError("concave.fit needs alpha; concave.cv chooses one")
    alpha = number()("alpha", alpha)
    with open_call(X, y, options) as call:
        return _estimator(call, np.array([alpha])).fit(call.problem, alpha)


@verb
def path(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_PathOptions],
) -> Path:
    """Fit MCP, SCAD or Lq along a grid of penalties, each model starting from the one before.

    Parameters
    ----------
    {X}
    {y}
    alphas : array, optional
        The penalties, in any order. By default, a geometric grid down from the least alpha at
        which no penalised coefficient would leave zero.
    {options}

    Returns
    -------
    Path
        The models, in decreasing order of alpha.

    Examples
    --------
    >>> from fastsparse import concave
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> concave.path(X, [11, 15, 5, 9], [2.5, 0.5], penalty="scad").coefs.toarray().round(6)
    array([[ 0.5,  0. ],
           [ 3. , -2. ]])
    """
    with open_call(X, y, options) as call:
        return _estimator(call, read_grid(alphas, call)).path(call.problem)


@verb
def cv(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_CvOptions],
) -> CrossValidation:
    """Choose the penalty by cross-validation, as `lasso.cv` does.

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
    >>> from fastsparse import concave, datasets
    >>> X, y, coef = datasets.simulate(200, 1000, 3, snr=100)
    >>> concave.cv(X, y).one_se.support.tolist() == coef.nonzero()[0].tolist()
    True
    """
    with open_call(X, y, options) as call:
        validation = read_validation(X, y, call)
        estimator = _estimator(call, read_grid(alphas, call))
        return cross_validate(call.problem, [estimator], validation, call.team)


def _estimator(call: Call[ConcaveOptions], grid: Floats | DefaultGrid) -> LocalMinima:
    penalty, params = read_concave(call.options, call.features)
    model = Model.of(call, "concave", **params)
    penalty = penalty.stacked(call.problem.family.n_outputs)
    return LocalMinima(penalty, grid, read_effort(call, grid), model, call.team)
