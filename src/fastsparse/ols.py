"""Ordinary least squares, at any rank and shape."""

from typing import Unpack

from numpy.typing import ArrayLike

from fastsparse._blas import one_blas_thread
from fastsparse._inputs.call import open_call
from fastsparse._inputs.effort import read_effort
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions, SolverOptions, verb
from fastsparse._results.linear import OlsFit, as_ols_fit
from fastsparse._results.model import Model
from fastsparse._results.spreads import measure
from fastsparse._solvers.linear.ols import solve_ols
from fastsparse._solvers.linear.system import System

__all__ = ["OlsFit", "fit"]


class _Options(DataOptions, SolverOptions, total=False):
    pass


@verb
def fit(X: MatrixLike, y: ArrayLike | None = None, **options: Unpack[_Options]) -> OlsFit:
    """Minimise the weighted sum of squared residuals; where many coefficients do, their norm too.

    The rank does not depend on the columns' units: a column counts as dependent if rounding in X's
    values explains its distance from the span of the others.

    Parameters
    ----------
    {X}
    {y}
    {options}

    Returns
    -------
    OlsFit
        A `Fit` with `rank`, `sigma` and `std_errors`.

    Examples
    --------
    >>> from fastsparse import ols
    >>> fit = ols.fit([[0, 0], [1, 1], [2, 2], [3, 3]], [1, 2, 6, 7])
    >>> fit.coef.round(6), fit.rank, fit.std_errors.round(3)
    (array([1.1, 1.1]), 1, array([0.212, 0.212]))
    """
    with one_blas_thread(), open_call(X, y, options) as call:
        solved = solve_ols(System(call.problem, call.team), read_effort(call))
        spreads = measure(call.problem, solved.solutions, call.team)
    return as_ols_fit(solved, Model.of(call, "ols"), spreads)
