"""Which solutions go back to the rows, and for what.

A solver that works on a Gram matrix flags what rounding may have spoilt. Where only its loss is
inexact, the rows restate it. Where its proof failed, or rests on columns that are nearly dependent,
Newton's method goes on from it on the rows, and the gap is stated from there.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._blas import one_blas_thread
from fastsparse._design.rounding import DATA_ROUNDING
from fastsparse._kernels.solvers.coordinate_descent import (
    INEXACT_LOSS,
    LOOSE_COLUMNS,
    negligible_share,
)
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.refinement.active_set import MOST_MEMBERS, ActiveSet, Refined
from fastsparse._solvers.refinement.basis import Basis
from fastsparse._solvers.refinement.columns import RawColumns
from fastsparse._solvers.refinement.curvature import Curvature
from fastsparse._solvers.refinement.objective import Objective
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._team import Team

ENOUGH_ITERATIONS = 1000  # a smaller max_iter is taken as a wish to stop early
TRUSTED_GAP = 1e-6
GRAM_ROUNDING = 8 * np.finfo(float).eps  # of a sum from a Gram matrix, relative to its terms


def refine(
    problem: Problem, penalty: Penalty, solutions: Solutions, effort: Effort, team: Team,
    loose: Collection[int] = (),
) -> Solutions:  # fmt: skip
    """The penalty has been adapted to the problem; loose lists the solver's loose columns."""
    if not solutions.flags.any():
        return solutions
    models = solutions.expanded()
    refined = refine_models(problem, penalty, models, effort, team, loose)
    return solutions if refined is models else refined.compressed()


def refine_models(
    problem: Problem, penalty: Penalty, models: DenseSolutions, effort: Effort, team: Team,
    loose: Collection[int] = (),
) -> DenseSolutions:  # fmt: skip
    flags = models.flags.astype(int)
    models.flags[:] = 0
    rounding, share = loss_rounding(models.noises), negligible_share(effort.tol)
    inexact = (flags & INEXACT_LOSS > 0) & ~(rounding <= share * models.losses)
    inexact |= (flags & INEXACT_LOSS > 0) & (not problem.family.is_least_squares)
    if not problem.has_rows:
        return _with_rounding(models, inexact, effort.tol) if penalty.is_convex else models
    problem = problem.on_rows()
    gave_up = models.n_iter < effort.max_iter + (effort.max_iter >= ENOUGH_ITERATIONS)
    with one_blas_thread():
        unproved = penalty.is_convex & gave_up & ~(models.gaps <= effort.tol)
        is_loose = ~unproved & (flags & LOOSE_COLUMNS > 0)
        # Along an exact dependence, noise hides as much of the penalty as it does of the loss.
        unproved |= is_loose & inexact
        if (is_loose := is_loose & ~inexact).any():
            columns = np.array([*loose], np.intp)
            distance = _least_distance(problem.observations, problem.fit_intercept, columns, team)
            unproved |= is_loose & ~(rounding <= share * models.objectives * distance)
        if not (wanted := unproved | inexact).any():
            return models
        objective = Objective(problem, penalty, int(wanted.sum()), team)
        return _revisit(objective, models, wanted, unproved, effort.tol)


def loss_rounding(noises: Floats) -> Floats:
    """The error of a sum of squares from a Gram matrix whose correlations have this noise."""
    return noises**2 / GRAM_ROUNDING


def _with_rounding(models: DenseSolutions, inexact: Mask, tol: float) -> DenseSolutions:
    """A Gram has no rows, so its gaps own up to the rounding of its loss."""
    rounding = loss_rounding(models.noises[inexact])
    models.gaps[inexact] += rounding / np.maximum(models.objectives[inexact] - rounding, rounding)
    models.gaps[inexact] = _or_unknown(models.gaps[inexact], tol)
    return models


def _or_unknown(gaps: Floats | float, tol: float) -> Floats:
    """Where rounding has kept a gap this wide, it may also have hidden a direction from it."""
    return np.where(gaps <= max(tol, TRUSTED_GAP), gaps, 1)


def _least_distance(data: Observations, fit_intercept: bool, loose: Indices, team: Team) -> float:
    """Of any of these columns from the span of the others, in its own length.

    Of an exact dependence, what counts is its least term, since the others cancel to that.
    """
    data = data.without_idle_rows()
    loose, weights = np.unique(loose % data.matrix.shape[1]), data.unit_weights()
    if not 0 < len(loose) <= MOST_MEMBERS:
        return 0.0
    places = np.arange(not fit_intercept, len(loose) + 1)
    curvature = Curvature.of_least_squares(RawColumns.of(data.matrix, loose, team), places, weights)
    basis = Basis(curvature, len(places), fit_intercept)
    terms = basis.terms(basis.dependent)
    shares = (terms / (basis.dependent.rounding[:, None] / DATA_ROUNDING + (terms == 0)))[terms > 0]
    distances = basis.factor.diagonal() / curvature.norms[basis.members]
    return float(np.append(distances, shares).min(initial=1))


def _revisit(
    objective: Objective, models: DenseSolutions, wanted: Mask, unproved: Mask, tol: float
) -> DenseSolutions:
    size, found = objective.n_coefs, {}
    intercepts, reports = models.intercepts.copy(), models.reports.copy()
    active_set = ActiveSet(objective, tol) if unproved.any() else None
    earlier = None
    for k in wanted.nonzero()[0].tolist():
        objective.alpha, values = float(models.alphas[k]), np.zeros(len(objective.norms))
        values[models.columns], values[size:] = models.coefs[k], intercepts[k]
        point = objective.at(values)
        if active_set is not None and unproved[k]:
            refined = _best_of(objective, active_set, values, earlier, tol)
            point, earlier = refined.point, refined.point.values
            reports[k, 2] = _or_unknown(refined.gap(tol), tol)
            reports[k, 3] += refined.steps
            used = earlier[:size].nonzero()[0]
            found[k], own = (used, earlier[used]), earlier[size:]
            if objective.family.coupled and np.spacing(np.abs(own).max()) ** 2 < 1e-6 * tol:
                own = own - own.mean()
            intercepts[k] = own.reshape(objective.family.shape)
        reports[k, :2] = point.loss, point.objective

    columns = np.unique(np.concatenate([models.columns, *(used for used, _ in found.values())]))
    coefs = np.zeros((len(models.alphas), len(columns)))
    coefs[:, columns.searchsorted(models.columns)] = models.coefs
    for k, (used, values) in found.items():
        coefs[k] = 0
        coefs[k, columns.searchsorted(used)] = values
    return replace(models, columns=columns, coefs=coefs, intercepts=intercepts, reports=reports)


def _best_of(
    objective: Objective, active_set: ActiveSet, values: Floats, earlier: Floats | None, tol: float
) -> Refined:
    """From the solver's answer or the one before it, whichever is better; failing that, afresh."""
    cold = np.zeros(len(values))
    objective.penalty.confine(np.arange(objective.n_coefs), cold[: objective.n_coefs])
    starts = [objective.at(own) for own in (values, earlier, cold) if own is not None]
    best = min(starts, key=lambda point: np.nan_to_num(point.objective, nan=np.inf))
    refined = active_set.minimise(best)
    if refined.gap(tol) <= tol or best is starts[-1] or np.count_nonzero(values) > MOST_MEMBERS:
        return refined
    return min(
        refined,
        active_set.minimise(starts[-1]),
        key=lambda own: (max(own.gap(tol), tol), own.point.objective),
    )
