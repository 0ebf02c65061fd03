"""The relaxed lasso: part of the way from each solution to an unpenalised fit on its support."""

from dataclasses import replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.penalties.elastic_net import ElasticNetKernel
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.problem import Effort, Problem
from fastsparse._solvers.refinement.refine import refine_models
from fastsparse._solvers.sets.gram import GramSet
from fastsparse._solvers.sets.opening import screened_set
from fastsparse._solvers.sets.separation import SeparationError
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._team import Team


def relax(
    problem: Problem, penalty: ElasticNet, solutions: Solutions, shares: tuple[float, ...],
    effort: Effort, team: Team, least: int = 1,
) -> list[Solutions]:  # fmt: skip
    """The solutions, moved by each share of the way. Their reports still describe the lasso.

    They end before the first refit that separates y, which is refused if fewer than least are left.
    """
    if not any(shares) or not len(solutions.indices):
        return [solutions] * len(shares)
    lasso = solutions.expanded()
    working_set = _open(problem, penalty, lasso, replace(effort, max_features=None), team)
    places = lasso.columns.searchsorted(working_set.columns)
    lasso = replace(lasso, columns=working_set.columns, coefs=lasso.coefs.take(places, axis=1))
    terms = penalty.terms(lasso.columns)
    refits = _refit(problem, working_set, lasso, terms, least)
    lasso = lasso[: len(refits.alphas)]
    failed = refits.gaps > effort.tol  # which must not pass in silence
    lasso = replace(lasso, reports=lasso.reports.copy())
    lasso.gaps[failed] = refits.gaps[failed]
    lower, upper = terms[2:]

    def blend(share: float) -> Solutions:
        coefs = ((1 - share) * lasso.coefs + share * refits.coefs).clip(lower, upper)
        intercepts = (1 - share) * lasso.intercepts + share * refits.intercepts
        return replace(lasso, coefs=coefs, intercepts=intercepts).compressed()

    return [blend(share) if share else solutions for share in shares]


def _open(
    problem: Problem, penalty: ElasticNet, lasso: DenseSolutions, effort: Effort, team: Team
) -> WorkingSet:
    """One set serves the whole path, so its factor is only updated as the support changes."""
    data, fit_intercept = problem.data, problem.fit_intercept
    if isinstance(data, Statistics):
        return GramSet(data, fit_intercept, penalty, effort, team, lasso.columns)
    working_set = screened_set(problem, penalty, len(lasso.alphas), effort, team)
    working_set.needs_gram = True  # whose factor shows that unpenalised columns are independent
    working_set.admit(np.setdiff1d(lasso.columns, working_set.columns))  # bounds force some in
    return working_set


def _refit(
    problem: Problem, working_set: WorkingSet, lasso: DenseSolutions, terms: Floats, least: int
) -> DenseSolutions:
    """Solve at an alpha of 0, within the bounds, with the columns off the support pinned at 0."""
    supports, effort = lasso.coefs != 0, working_set.effort
    refits: list[DenseSolutions] = [lasso[:0]]
    for k, support in enumerate(supports):
        if k and np.array_equal(support, supports[k - 1]):
            refits.append(refits[-1])
            continue
        working_set.restart(lasso.coefs[k])
        pinned = ElasticNetKernel(np.where(support, terms, 0))
        try:
            refit = working_set.solve(np.zeros(1), np.full(1, effort.tol), pinned)
        except SeparationError:
            if k < least:
                raise
            break
        if refit.flags[0]:
            refit = _refined(problem, refit, np.where(support, terms[2:], 0), working_set)
        refits.append(refit)
    return DenseSolutions.join(refits)


def _refined(
    problem: Problem, refit: DenseSolutions, bounds: Floats, working_set: WorkingSet
) -> DenseSolutions:
    lower, upper = np.zeros((2, problem.n_coefs))
    lower[refit.columns], upper[refit.columns] = bounds
    own, pinned = working_set, ElasticNet(lower=lower, upper=upper)
    again = refine_models(problem, pinned, refit, own.effort, own.team, own.loose)
    own.loose.clear()
    coefs = again.compressed().last_coef(problem.n_coefs)[None, refit.columns]
    return replace(refit, coefs=coefs, intercepts=again.intercepts, reports=again.reports)
