"""From the solvers' solutions to results."""

import numpy as np
from scipy.sparse import csr_array

from fastsparse._results.alerts import REMEDIES, ConvergenceWarning, warn
from fastsparse._results.deferred import Deferred
from fastsparse._results.fit import Fit
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.spreads import Spreads
from fastsparse._solvers.solutions import DenseSolutions, Solutions


def as_fit(solutions: Solutions, model: Model, spreads: Spreads, *, convex: bool = True) -> Fit:
    """The result of solving for one alpha. Only a convex problem is expected to be certified."""
    if convex:
        warn_if_uncertified(solutions, model.tol)
    loss, objective, gap, n_iter = solutions.reports[0, :4].tolist()
    coef, intercept = model.split_row(solutions.last_coef(model.n_coefs), solutions.intercepts[0])
    alpha = float(solutions.alphas[0])
    return Fit(
        coef, intercept, alpha, objective, gap, int(n_iter), model, _loss=loss, _spreads=spreads
    )


def as_path(
    solutions: Solutions, model: Model, spreads: Spreads,
    variance: float | Deferred[float] | None = None, *, convex: bool = True,
) -> Path:  # fmt: skip
    if not len(solutions.alphas):
        raise ValueError("max_features is below the number of non-zeros at the largest alpha")
    if convex:
        warn_if_uncertified(solutions, model.tol)
    starts = np.concatenate([[0], solutions.sizes.cumsum()])
    shape = len(solutions.alphas), model.n_coefs
    coefs = csr_array((solutions.values, solutions.indices, starts), shape)
    losses, objectives, gaps, n_iter = solutions.reports.T[:4].copy()
    return Path(
        solutions.alphas, coefs, solutions.intercepts, losses, objectives, gaps,
        n_iter.astype(np.intp), model, _variance=variance, _spreads=spreads,
    )  # fmt: skip


def warn_if_uncertified(solutions: Solutions | DenseSolutions, tol: float) -> None:
    gaps = solutions.gaps
    if not gaps.max() > tol:
        return
    worst = gaps.argmax()
    which = f"{(gaps > tol).sum()} of {len(gaps)} fits are" if len(gaps) > 1 else "the fit is"
    warn(
        f"{which} not certified: the gap is {gaps[worst]:.2g} at alpha "
        f"{solutions.alphas[worst]:.4g} after {solutions.n_iter[worst]:.0f} iterations, above "
        f"tol={tol:g}. {REMEDIES}",
        ConvergenceWarning,
    )
