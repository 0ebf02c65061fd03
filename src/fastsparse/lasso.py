"""The lasso and the elastic net.

With weights w that sum to 1 and penalty factors f, each verb minimises::

    Σ wᵢ (yᵢ − b0 − xᵢ·b)² / 2  +  alpha Σ fⱼ (l1_ratio |bⱼ| + (1 − l1_ratio) bⱼ² / 2)

and proves how close it came. With another `family`, the first term is half the mean deviance.
"""

from dataclasses import replace
from typing import Annotated, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._checks.values import flag, number, several
from fastsparse._estimators.elastic_net import RelaxedElasticNet
from fastsparse._estimators.ridge_grid import ridge_grid
from fastsparse._inputs.budgets import read_target
from fastsparse._inputs.call import Call, open_call
from fastsparse._inputs.effort import read_effort, read_grid
from fastsparse._inputs.groups import GroupOptions, read_penalty
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import GridOptions, Option, PenaltyOptions, SolverOptions, verb
from fastsparse._inputs.problem import read_many_problems
from fastsparse._inputs.response import FamilyOptions
from fastsparse._inputs.ridge import read_spectral_grid
from fastsparse._inputs.validation import ValidationOptions, read_validation
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._results.assemble import as_fit
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.fit import Fit
from fastsparse._results.linear import SquareRootFit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.spreads import Spreads, measure, measure_each
from fastsparse._selection.cross_validation import cross_validate
from fastsparse._solvers.constrained import Constraint, SquareRoot, solve_constrained
from fastsparse._solvers.driver import solve
from fastsparse._solvers.errors import training_losses
from fastsparse._solvers.linear.ridge import SpectralGrid
from fastsparse._solvers.problem import Effort
from fastsparse._solvers.relax import relax
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import Task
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
    {X}
    {y}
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
    target = read_target(alpha, max_l1, max_loss, options["l1_ratio"])
    with open_call(X, y, options) as call:
        problem, penalty = call.problem, _penalty(call, options["l1_ratio"])
        if isinstance(target, Constraint):
            effort = read_effort(call)
            solutions = solve_constrained(problem, penalty, target, effort, call.team)
        else:
            effort = read_effort(call, target)
            [solutions] = solve([Task(problem, penalty, target, effort)], call.team)
        spreads = measure(problem, solutions, call.team)
        return _relaxed_fit(call, penalty, solutions, effort, spreads)


@verb
def fit_many(
    X: MatrixLike, Y: ArrayLike, alpha: float, **options: Unpack[_FitOptions]
) -> list[Fit]:
    """Fit each column of Y on its own, sharing every pass over X.

    Parameters
    ----------
    {X}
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
    with Team(options["threads"], options["progress"]) as team:
        problems, features = read_many_problems(X, Y, options, team)
        calls = [Call(problem, features, options, team) for problem in problems]
        penalty, effort = _penalty(calls[0], options["l1_ratio"]), read_effort(calls[0], grid)
        team.progress.expect(len(problems))
        tasks = [Task(problem, penalty, grid, effort) for problem in problems]
        solved = solve(tasks, team)
        each = zip(calls, solved, measure_each(problems, solved, team), strict=True)
        return [_relaxed_fit(call, penalty, own, effort, spreads) for call, own, spreads in each]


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
    {X}
    {y}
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
    lambda0 = None if lambda0 is None else number()("lambda0", lambda0)
    with open_call(X, y, options) as call:
        if lambda0 is None:
            lambda0 = float(np.sqrt(2 * np.log(call.features.count) / call.problem.count))
        penalty, effort = _penalty(call, 1.0), read_effort(call)
        solutions = solve_constrained(call.problem, penalty, SquareRoot(lambda0), effort, call.team)
        spreads = measure(call.problem, solutions, call.team)
    fit = as_fit(solutions, Model.of(call, "lasso", lambda0=lambda0), spreads)
    return SquareRootFit(**vars(fit), sigma=float(np.sqrt(2 * solutions.losses[0])))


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
    {X}
    {y}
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
    with open_call(X, y, options) as call:
        return _estimator(call, alphas, options["l1_ratio"]).path(call.problem)


@verb
def cv(
    X: MatrixLike,
    y: ArrayLike | None = None,
    alphas: ArrayLike | None = None,
    **options: Unpack[_CvOptions],
) -> CrossValidation:
    """Choose the penalty by cross-validation.

    Centring and scaling are redone inside each fold. The default grid goes on downward until every
    column has had its turn, whatever its units, and the held-out loss has turned up or levelled.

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
    >>> from fastsparse import datasets, lasso
    >>> X, y, coef = datasets.simulate(200, 1000, 3, snr=20)
    >>> cv = lasso.cv(X, y)
    >>> cv.alpha_1se >= cv.alpha_min, cv.best.certified
    (True, True)
    """
    with open_call(X, y, options) as call:
        validation = read_validation(X, y, call)
        l1_ratios = np.ravel(options["l1_ratio"]).tolist()
        estimators = [_estimator(call, alphas, l1_ratio) for l1_ratio in l1_ratios]
        return cross_validate(call.problem, estimators, validation, call.team)


def _penalty(call: Call[_BoundedOptions], l1_ratio: float) -> ElasticNet:
    penalty = read_penalty(l1_ratio, call.options, call.features)
    return penalty.stacked(call.problem.family.n_outputs)


def _relaxed_fit(
    call: Call[_FitOptions], penalty: ElasticNet, solutions: Solutions, effort: Effort,
    spreads: Spreads,
) -> Fit:  # fmt: skip
    share = call.options["relax"]
    [relaxed] = relax(call.problem, penalty, solutions, (share,), effort, call.team)
    model = Model.of(call, "lasso", l1_ratio=penalty.l1_ratio, relax=share)
    fit = as_fit(relaxed, model, spreads)
    if not share:
        return fit
    return replace(fit, _loss=training_losses(call.problem, relaxed.expanded(), call.team).item())


def _estimator(
    call: Call[_PathOptions | _CvOptions], alphas: ArrayLike | None, l1_ratio: float
) -> RelaxedElasticNet:
    penalty, grid = _penalty(call, l1_ratio), read_grid(alphas, call)
    if l1_ratio == 0 and isinstance(spectral := read_spectral_grid(alphas, call), SpectralGrid):
        grid = ridge_grid(call.problem, penalty, spectral, call.team)
    effort, model = read_effort(call, grid), Model.of(call, "lasso", l1_ratio=l1_ratio)
    shares = tuple(np.ravel(call.options["relax"]).tolist())
    return RelaxedElasticNet(penalty, grid, effort, model, call.team, shares)
