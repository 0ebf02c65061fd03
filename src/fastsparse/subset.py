"""Best subset selection: fast when p is huge, exact when a proof is in reach.

With weights w that sum to 1, each verb minimises::

    Σ wᵢ (yᵢ − b0 − xᵢ·b)² / 2  +  l2 ‖b‖² / 2

over at most k non-zero coefficients, or with the price alpha for each. A search finds the subset,
and branch and bound tries to prove it. A result's `gap` is always true, and `certified` says
whether the proof succeeded.
"""

from typing import Annotated, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._checks.values import number
from fastsparse._estimators.subsets import BestSubsets
from fastsparse._inputs.call import Call, open_call
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import Option, ScaleOptions, verb
from fastsparse._inputs.subsets import read_keep, read_largest_size, read_size
from fastsparse._inputs.validation import ValidationOptions, read_validation
from fastsparse._results.assemble import as_fit
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.fit import Fit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.spreads import measure
from fastsparse._selection.cross_validation import cross_validate
from fastsparse._solvers.subsets.goal import Goal
from fastsparse._solvers.subsets.solve import solve_subsets

__all__ = ["cv", "fit", "path"]


class _Options(ScaleOptions, total=False):
    l2: Annotated[
        float,
        Option(0.0, "float", "A ridge term. It also makes proofs possible when p > n.", number()),
    ]
    keep: Annotated[
        Any,
        Option(
            None,
            "list of column numbers or names, or a mask",
            "Columns that are in every subset. They count toward its size.",
        ),
    ]
    time_limit: Annotated[
        float | None,
        Option(
            None,
            "float",
            "Seconds for the proof, after the search. By default it gets a counted amount of work, "
            "a few seconds at most, so that results repeat. 0 asks for the search alone.",
            number(),
        ),
    ]
    tol: Annotated[
        float,
        Option(
            1e-6,
            "float",
            "The relative gap to prove. A larger one is much quicker to reach.",
            number(0, 1, strict=True),
        ),
    ]


class _CvOptions(_Options, ValidationOptions, total=False):
    pass


@verb
def fit(
    X: MatrixLike,
    y: ArrayLike | None = None,
    k: int | None = None,
    *,
    alpha: float | None = None,
    **options: Unpack[_Options],
) -> Fit:
    """Find the best subset of at most `k` columns, or the best at the price `alpha` for each.

    Parameters
    ----------
    {X}
    {y}
    k : int, optional
        The most columns to use. It uses fewer only if no more would lower the objective.
    alpha : float, optional
        In place of `k`, the penalty on each non-zero coefficient.
    {options}

    Returns
    -------
    Fit
        If it is not `certified`, it is the best subset found, within `gap` of the optimum.

    Examples
    --------
    >>> from fastsparse import datasets, subset
    >>> X, y, coef = datasets.simulate(200, 40, 3, correlation=0.8, snr=100)
    >>> fit = subset.fit(X, y, k=3)
    >>> fit.support.tolist() == coef.nonzero()[0].tolist(), fit.certified
    (True, True)
    """
    if (k is None) == (alpha is None):
        raise TypeError("subset.fit needs either k or alpha; subset.cv chooses a size")
    price = None if alpha is None else number()("alpha", alpha)
    with open_call(X, y, options) as call:
        keep, p = read_keep(options["keep"], call.features), call.features.count
        if price is None:
            size = read_size("k", k, p, len(keep))
            sizes = range(size, size + 1)
        else:
            sizes = range(p - len(keep) + 1)
        goal = Goal(sizes, price, options["l2"], keep, options["tol"], options["time_limit"])
        solutions = solve_subsets(call.problem, goal, call.team)
        spreads = measure(call.problem, solutions, call.team)
    chosen = int(np.sum(solutions.sizes) if k is None else k)
    return as_fit(solutions, Model.of(call, "subset", k=chosen, l2=goal.l2), spreads, convex=False)


@verb
def path(
    X: MatrixLike,
    y: ArrayLike | None = None,
    max_k: int | None = None,
    **options: Unpack[_Options],
) -> Path:
    """Find the best subset of every size up to `max_k`.

    Parameters
    ----------
    {X}
    {y}
    max_k : int, optional
        The largest size. By default p, if that is at most n and 100; else at most 30 and n / 2.
    {options}

    Returns
    -------
    Path
        A model for each of its `sizes`, which start at 0, or at the number of kept columns.

    Examples
    --------
    >>> from fastsparse import datasets, subset
    >>> X, y, coef = datasets.simulate(200, 20, 3, correlation=0.8, snr=100)
    >>> path = subset.path(X, y)
    >>> len(path), bool(path.certified.all()), path.select("ebic").params["k"]
    (21, True, 3)
    """
    with open_call(X, y, options) as call:
        return _estimator(call, max_k).path(call.problem)


@verb
def cv(
    X: MatrixLike,
    y: ArrayLike | None = None,
    max_k: int | None = None,
    **options: Unpack[_CvOptions],
) -> CrossValidation:
    """Choose the size by cross-validation.

    The subsets are searched for afresh in each fold. The proof's effort, or `time_limit`, goes to
    the path on all rows. By default, more sizes are tried until the held-out loss has turned up or
    levelled.

    Parameters
    ----------
    {X}
    {y}
    max_k : int, optional
        The largest size, as in `path`.
    {options}

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> from fastsparse import datasets, subset
    >>> X, y, coef = datasets.simulate(200, 2000, 3, snr=100)
    >>> subset.cv(X, y, max_k=8).one_se.support.tolist() == coef.nonzero()[0].tolist()
    True
    """
    with open_call(X, y, options) as call:
        validation = read_validation(X, y, call)
        estimator = _estimator(call, max_k)
        return cross_validate(call.problem, [estimator], validation, call.team)


def _estimator(call: Call[_Options], max_k: int | None) -> BestSubsets:
    options, keep = call.options, read_keep(call.options["keep"], call.features)
    largest = read_largest_size(max_k, call.problem.data.n_rows, call.features.count, len(keep))
    sizes = range(largest + 1)
    goal = Goal(sizes, None, options["l2"], keep, options["tol"], options["time_limit"])
    return BestSubsets(goal, Model.of(call, "subset", l2=goal.l2), call.team, max_k is not None)
