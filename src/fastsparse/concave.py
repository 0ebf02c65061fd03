"""The penalties between L1 and L0, which shrink large coefficients less than the lasso does.

With weights w that sum to 1, each verb lowers ``Σ wᵢ (yᵢ − b0 − xᵢ·b)² / 2 + Σ P(bⱼ)``. With
``λ = alpha * penalty_factorⱼ`` and ``t = |bⱼ|``, P is 0 at 0, and::

    "mcp"    P'(t) = max(λ − t / gamma, 0)
    "scad"   P'(t) = min(λ, max(gamma λ − t, 0) / (gamma − 1))
    "lq"     P(t)  = λ t^q

These have many local minima. Each model is checked, over all columns, to be a coordinate-wise
minimum: no change of one coefficient, however large, moves it by more than `tol`, relative to the
fit. No optimum is claimed, so `gap` is NaN and `certified` is None.
"""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._inputs.concave import ConcaveOptions, read_concave
from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import GridOptions, verb
from fastsparse._inputs.problem import read_effort, read_grid, read_problem
from fastsparse._inputs.validation import ValidationOptions, read_validation
from fastsparse._inputs.values import number
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.fit import Fit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._selection.concave import LocalMinima
from fastsparse._selection.cross_validation import cross_validate
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Problem
from fastsparse._team import Team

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
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response.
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
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team)
        return _estimator(problem, features, np.array([alpha]), options, team).fit(problem, alpha)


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
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response.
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
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team)
        return _path_estimator(problem, features, alphas, options, team).path(problem)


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
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response.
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
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team)
        validation = read_validation(X, y, options, problem.data)
        estimator = _path_estimator(problem, features, alphas, options, team)
        return cross_validate(problem, [estimator], validation, team)


def _estimator(
    problem: Problem, features: Features, grid: Floats | DefaultGrid, options: ConcaveOptions,
    team: Team, max_features: int | None = None, given_end: bool = True,
) -> LocalMinima:  # fmt: skip
    penalty, params = read_concave(options, features)
    effort = read_effort(options, grid, features, max_features)
    has_offset = options["offset"] is not None
    model = Model("concave", params, features, problem.data.n_rows, has_offset, options["tol"])
    return LocalMinima(penalty, grid, effort, model, team, given_end)


def _path_estimator(
    problem: Problem, features: Features, alphas: ArrayLike | None, options: _PathOptions,
    team: Team,
) -> LocalMinima:  # fmt: skip
    grid = read_grid(alphas, options, problem)
    given_end = alphas is not None or options["alpha_min_ratio"] is not None
    return _estimator(problem, features, grid, options, team, options["max_features"], given_end)
