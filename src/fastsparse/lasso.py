"""The lasso and the elastic net.

With weights w that sum to 1 and penalty factors f, each verb minimises::

    Σ wᵢ (yᵢ − b0 − xᵢ·b)² / 2  +  alpha Σ fⱼ (l1_ratio |bⱼ| + (1 − l1_ratio) bⱼ² / 2)

and proves how close it came. With another `family`, the first term is half the mean deviance.
"""

from typing import Annotated, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._inputs.features import Features
from fastsparse._inputs.groups import GroupOptions, read_penalty
from fastsparse._inputs.linear import read_target
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import GridOptions, Option, PenaltyOptions, SolverOptions, verb
from fastsparse._inputs.problem import read_effort, read_grid, read_many_problems, read_problem
from fastsparse._inputs.response import FamilyOptions
from fastsparse._inputs.validation import ValidationOptions, read_validation
from fastsparse._inputs.values import flag, number, several
from fastsparse._results.assemble import as_fit
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.fit import Fit
from fastsparse._results.linear import SquareRootFit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._selection.cross_validation import cross_validate
from fastsparse._selection.elastic_net import RelaxedElasticNet
from fastsparse._solvers.constrained import Constraint, SquareRoot, solve_constrained
from fastsparse._solvers.many import solve_many
from fastsparse._solvers.orthogonal import rescue
from fastsparse._solvers.path import solve_path
from fastsparse._solvers.penalties import ElasticNet
from fastsparse._solvers.problem import Problem
from fastsparse._solvers.relax import relax
from fastsparse._team import Team

__all__ = ["cv", "fit", "fit_many", "fit_sqrt", "path"]

_BOUND = "float, array of shape (p,) or dict by column name"
_SHARE = number(0, 1)


class _BoundedOptions(PenaltyOptions, GroupOptions, SolverOptions, total=False):
    lower: Annotated[Any, Option(None, _BOUND, "Lower bounds on the coefficients.")]
    upper: Annotated[Any, Option(None, _BOUND, "Upper bounds on the coefficients.")]


class _SqrtOptions(_BoundedOptions, total=False):
    standardize: Annotated[bool, Option(True, "bool", "As in `fit`, but on by default.", flag)]


class _SharedOptions(FamilyOptions, _BoundedOptions, total=False):
    pass


class _FitOptions(_SharedOptions, total=False):
    l1_ratio: Annotated[
        float,
        Option(1.0, "float", "The penalty's L1 share: 1 is the lasso, and 0 is ridge.", _SHARE),
    ]
    relax: Annotated[
        float,
        Option(
            0.0,
            "float",
            "The share of the way from the lasso to an unpenalised refit on its support, within "
            "the bounds. The result's objective and gap still describe the lasso.",
            _SHARE,
        ),
    ]


class _PathOptions(_FitOptions, GridOptions, total=False):
    pass


class _CvOptions(_SharedOptions, GridOptions, ValidationOptions, total=False):
    l1_ratio: Annotated[
        ArrayLike,
        Option(1.0, "float or list of floats", "As in `fit`; a list is tuned.", several(_SHARE)),
    ]
    relax: Annotated[
        ArrayLike,
        Option(0.0, "float or list of floats", "As in `fit`; a list is tuned.", several(_SHARE)),
    ]


@verb
def fit(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alpha: float | None = None,
    *,
    max_l1: float | None = None,
    max_loss: float | None = None,
    **options: Unpack[_FitOptions],
) -> Fit:
    """Fit the lasso or the elastic net at one penalty, or within a budget.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response: numbers, labels or counts, as `family` says.
    alpha : float
        The penalty; 0 gives least squares.
    max_l1 : float, optional
        In place of alpha: the least loss whose L1 norm, weighted as in the penalty, is at most
        this. The result holds the equivalent alpha.
    max_loss : float, optional
        In place of alpha: the least L1 norm whose loss, ``RSS / 2n``, is at most this; 0 is basis
        pursuit. The result holds the equivalent alpha.
    {options}

    Returns
    -------
    Fit

    Examples
    --------
    >>> from fastsparse import lasso
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> fit = lasso.fit(X, [11, 15, 5, 9], alpha=1.0)
    >>> fit.coef.round(6), fit.intercept, fit.certified
    (array([ 2., -1.]), 10.0, True)
    >>> round(lasso.fit(X, [11, 15, 5, 9], max_l1=3).alpha, 6)
    1.0
    """
    l1_ratio, share = options["l1_ratio"], options["relax"]
    target = read_target(alpha, max_l1, max_loss, l1_ratio)
    grid = np.zeros(1) if isinstance(target, Constraint) else target
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team, options["family"])
        effort = read_effort(options, grid, features, outputs=problem.family.shape)
        penalty = _penalty(problem, features, options, l1_ratio)
        if isinstance(target, Constraint):
            solutions = solve_constrained(problem, penalty, target, effort, team)
        else:
            solutions = solve_path(problem, penalty, grid, effort, team)
            solutions = rescue(problem, penalty, solutions, effort, team)
        if share:
            [solutions] = relax(problem, penalty, solutions, (share,), effort, team)
    return as_fit(solutions, _model(problem, features, options, l1_ratio=l1_ratio, relax=share))


@verb
def fit_many(
    X: MatrixLike, Y: ArrayLike, alpha: float, **options: Unpack[_FitOptions]
) -> list[Fit]:
    """Fit each column of Y on its own, sharing every pass over X.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    Y : array of shape (n, m)
        A column for each response. Every option applies to all of them.
    alpha : float
        The penalty.
    {options}

    Returns
    -------
    list of Fit
        What `fit` gives for each column.

    Examples
    --------
    >>> from fastsparse import lasso
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> fits = lasso.fit_many(X, [[11, 2], [15, -2], [5, 2], [9, -2]], alpha=1.0)
    >>> [fit.coef.round(6).tolist() for fit in fits]
    [[2.0, -1.0], [0.0, 1.0]]
    """
    grid = np.array([number()("alpha", alpha)])
    l1_ratio, share, fits = options["l1_ratio"], options["relax"], []
    with Team(options["threads"], options["progress"]) as team:
        problems, features = read_many_problems(X, Y, options, team, options["family"])
        effort = read_effort(options, grid, features)
        penalty = _penalty(problems[0], features, options, l1_ratio)
        solved = solve_many(problems, penalty, grid, effort, team)
        for problem, solutions in zip(problems, solved, strict=True):
            [relaxed] = relax(problem, penalty, solutions, (share,), effort, team)
            model = _model(problem, features, options, l1_ratio=l1_ratio, relax=share)
            fits.append(as_fit(relaxed, model))
    return fits


@verb
def fit_sqrt(
    X: MatrixLike,
    y: ArrayLike | None = None,
    lambda0: float | None = None,
    **options: Unpack[_SqrtOptions],
) -> SquareRootFit:
    """Fit the square-root lasso, which needs neither cross-validation nor the noise's size.

    It minimises ``√(RSS / n) + lambda0 Σ fⱼ |bⱼ|``. That is the lasso at an alpha of lambda0 times
    the fit's own ``sigma = √(RSS / n)``; the result's objective and gap describe that lasso.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response.
    lambda0 : float, optional
        By default ``√(2 log p / n)``, which suits standardised columns.
    {options}

    Returns
    -------
    SquareRootFit
        A `Fit` with `sigma`.

    Examples
    --------
    >>> from fastsparse import datasets, lasso
    >>> X, y, coef = datasets.simulate(200, 1000, 3)
    >>> fit = lasso.fit_sqrt(X, y)
    >>> round(fit.alpha / fit.sigma, 4), fit.certified
    (0.2628, True)
    """
    level = None if lambda0 is None else number()("lambda0", lambda0)
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team)
        if level is None:
            level = float(np.sqrt(2 * np.log(features.count) / problem.data.n_rows))
        effort = read_effort(options, np.zeros(1), features)
        penalty = _penalty(problem, features, options, 1.0)
        solutions = solve_constrained(problem, penalty, SquareRoot(level), effort, team)
    fit = as_fit(solutions, _model(problem, features, options, lambda0=level))
    return SquareRootFit(**vars(fit), sigma=float(np.sqrt(2 * solutions.reports[0, 0])))


@verb
def path(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_PathOptions],
) -> Path:
    """Fit the lasso or the elastic net along a grid of penalties.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response: numbers, labels or counts, as `family` says.
    alphas : array, optional
        The penalties, in any order. By default, a geometric grid down from the least alpha that
        zeroes every penalised coefficient.
    {options}

    Returns
    -------
    Path
        The models, in decreasing order of alpha.

    Examples
    --------
    >>> from fastsparse import lasso
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> path = lasso.path(X, [11, 15, 5, 9], alphas=[3.0, 2.5, 1.0])
    >>> path.coefs.toarray().round(6)
    array([[ 0. ,  0. ],
           [ 0.5,  0. ],
           [ 2. , -1. ]])
    """
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team, options["family"])
        [estimator] = _estimators(problem, features, alphas, options, team)
        return estimator.path(problem)


@verb
def cv(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_CvOptions],
) -> CrossValidation:
    """Choose the penalty by cross-validation.

    Centring and scaling are redone inside each fold. If the least loss is at the end of the default
    grid, the grid is extended downward, by up to three powers of ten.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Dense, sparse or a data frame. It is never changed.
    y : array of shape (n,)
        The response: numbers, labels or counts, as `family` says.
    alphas : array, optional
        The penalties, as in `path`.
    {options}

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> from fastsparse import datasets, lasso
    >>> X, y, coef = datasets.simulate(200, 1000, 3, snr=20)
    >>> cv = lasso.cv(X, y)
    >>> cv.alpha_1se >= cv.alpha_min, cv.best.certified
    (True, True)
    """
    with Team(options["threads"], options["progress"]) as team:
        problem, features = read_problem(X, y, options, team, options["family"])
        validation = read_validation(X, y, options, problem.data)
        estimators = _estimators(problem, features, alphas, options, team)
        return cross_validate(problem, estimators, validation, team)


def _penalty(
    problem: Problem, features: Features, options: _BoundedOptions, l1_ratio: float
) -> ElasticNet:
    penalty, family = read_penalty(l1_ratio, options, features), problem.family
    return penalty.stacked(family.n_outputs) if family.shape else penalty


def _model(
    problem: Problem, features: Features, options: _BoundedOptions, **params: float
) -> Model:
    has_offset = options["offset"] is not None
    n_rows, tol = problem.data.n_rows, options["tol"]
    return Model("lasso", params, features, n_rows, has_offset, tol, problem.family)


def _estimators(
    problem: Problem, features: Features, alphas: ArrayLike | None,
    options: _PathOptions | _CvOptions, team: Team,
) -> list[RelaxedElasticNet]:  # fmt: skip
    """One for each l1_ratio."""
    grid = read_grid(alphas, options, problem)
    effort = read_effort(options, grid, features, options["max_features"], problem.family.shape)
    given_end = alphas is not None or options["alpha_min_ratio"] is not None
    shares = tuple(np.ravel(options["relax"]).tolist())
    return [
        RelaxedElasticNet(
            _penalty(problem, features, options, l1_ratio), grid, effort,
            _model(problem, features, options, l1_ratio=l1_ratio), team, given_end, shares=shares,
        )
        for l1_ratio in np.ravel(options["l1_ratio"]).tolist()
    ]  # fmt: skip
