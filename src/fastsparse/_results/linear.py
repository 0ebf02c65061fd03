"""The results that add to a Fit or a Path: of least squares, ridge and the square-root lasso."""

from dataclasses import dataclass, replace
from typing import Any, SupportsIndex

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._results.assemble import warn_if_uncertified
from fastsparse._results.deferred import Deferred
from fastsparse._results.fit import Fit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.plots.curves import Scale
from fastsparse._results.schema import saved_as
from fastsparse._results.spreads import Spreads
from fastsparse._results.summary import Summary
from fastsparse._results.wording import settings
from fastsparse._solvers.linear.ols import LeastSquares
from fastsparse._solvers.linear.system import LinearSolutions


@saved_as("ols_fit")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OlsFit(Fit):
    """A least-squares `Fit`.

    Attributes
    ----------
    rank : int or None
        That of the columns, centred if there is an intercept. None if X was too large to factorise.
    sigma : float
        The residuals' standard deviation, on n - rank - 1 degrees of freedom (n - rank without an
        intercept), for one observation. NaN if there are none, or if a Gram cannot resolve it.
    std_errors : array of shape (p,)
        Those of `coef`. Below full rank, they describe the solution of least norm.
    intercept_std_error : float
    """

    rank: int | None
    sigma: float
    std_errors: Floats
    intercept_std_error: float

    def _summary(self) -> Summary:
        return _with_facts(super()._summary(), rank=self.rank, sigma=self.sigma)

    def _table(self, indices: Indices) -> dict[str, Any]:
        return super()._table(indices) | {"std_error": self.std_errors[indices]}

    def _figures(self, columns: Indices) -> dict[str, list[Any]]:
        errors = [self.intercept_std_error, *self.std_errors[columns]]
        return super()._figures(columns) | {"std error": errors}


@saved_as("ridge_fit")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RidgeFit(Fit):
    """A ridge `Fit`.

    Attributes
    ----------
    df : float
        The sum of the shrinkage factors, without the intercept's 1. NaN for a family other than
        least squares, and for an X so large that the fit was found by iteration, which needs both n
        and p above 500; ``ridge.shrinkage(X, alpha).sum()`` then gives it.
    """

    df: float

    def _summary(self) -> Summary:
        return _with_facts(super()._summary(), df=self.df)


@saved_as("sqrt_fit")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SquareRootFit(Fit):
    """A square-root lasso `Fit`. Its `alpha` is that of the lasso with the same solution.

    Attributes
    ----------
    sigma : float
        The estimate of the noise's standard deviation: the root of the mean squared residual.
    """

    sigma: float

    def _summary(self) -> Summary:
        return _with_facts(super()._summary(), sigma=self.sigma)


@saved_as("ridge_path")
@dataclass(frozen=True, eq=False, repr=False)
class RidgePath(Path):
    """A `Path` with dense `coefs`, whose models are `RidgeFit`."""

    def __getitem__(self, index: SupportsIndex) -> RidgeFit:
        df = np.nan if isinstance(self._df, Deferred) else float(self.df[index])
        return RidgeFit(**vars(super().__getitem__(index)), df=df)

    def _as_own(self, fit: Fit) -> RidgeFit:
        return RidgeFit(**vars(fit), df=np.nan)

    def _scale(self) -> Scale:
        """Every coefficient is non-zero, so df tells the models apart, where it is known."""
        scale = super()._scale()
        if isinstance(self._df, Deferred) or np.isnan(self.df).any():
            return scale
        return replace(scale, sizes=self.df, unit="df", caption="degrees of freedom")


def as_ridge_path(
    solutions: LinearSolutions, model: Model, spreads: Spreads,
    variance: float | Deferred[float] | None = None,
) -> RidgePath:  # fmt: skip
    warn_if_uncertified(solutions, model.tol)
    losses, objectives, gaps, n_iter = solutions.reports.T[:4].copy()
    models = solutions.alphas, solutions.coefs, solutions.intercepts
    reports = losses, objectives, gaps, n_iter.astype(np.intp)
    return RidgePath(
        *models, *reports, model, _df=solutions.df, _variance=variance, _spreads=spreads
    )


def as_ols_fit(solved: LeastSquares, model: Model, spreads: Spreads) -> OlsFit:
    fit = Path.__getitem__(as_ridge_path(solved.solutions, model, spreads), 0)
    return OlsFit(
        **vars(fit),
        rank=solved.rank,
        sigma=solved.sigma,
        std_errors=solved.std_errors,
        intercept_std_error=solved.intercept_std_error,
    )


def _with_facts(summary: Summary, **facts: Any) -> Summary:
    return replace(summary, facts=[*summary.facts, settings(facts)])
