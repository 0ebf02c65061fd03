"""The relaxed lasso: part of the way from each solution to an unpenalised fit on its support."""

from dataclasses import replace

import numpy as np

from fastsparse._design.sums import Sums
from fastsparse._kernels import penalties as kernels
from fastsparse._solvers.path import screened_set
from fastsparse._solvers.penalties import ElasticNet
from fastsparse._solvers.problem import Effort, Problem, Solutions, Stretch
from fastsparse._solvers.working_set import SummedSet, WorkingSet
from fastsparse._team import Team


def relax(
    problem: Problem, penalty: ElasticNet, solutions: Solutions, shares: tuple[float, ...],
    effort: Effort, team: Team,
) -> list[Solutions]:  # fmt: skip
    """The solutions, moved by each share of the way. Their reports still describe the lasso."""
    if not any(shares) or not len(solutions.indices):
        return [solutions] * len(shares)
    lasso = solutions.expanded()
    refits = _refit(problem, penalty, lasso, replace(effort, max_features=None), team)
    reports = lasso.reports.copy()
    failed = refits.gaps > effort.tol  # which must not pass in silence
    reports[failed, 2] = refits.gaps[failed]
    lower, upper = penalty.terms(lasso.columns)[2:]

    def blend(share: float) -> Solutions:
        coefs = ((1 - share) * lasso.coefs + share * refits.coefs).clip(lower, upper)
        intercepts = (1 - share) * lasso.intercepts + share * refits.intercepts
        return Stretch(lasso.alphas, lasso.columns, coefs, intercepts, reports).compressed()

    return [blend(share) if share else solutions for share in shares]


def _refit(
    problem: Problem, penalty: ElasticNet, lasso: Stretch, effort: Effort, team: Team
) -> Stretch:
    """Solve at an alpha of 0, within the bounds, with the columns off the support pinned at 0.

    One working set serves the whole path, so its factor is only updated as the support changes.
    """
    working_set: WorkingSet
    if isinstance(problem.data, Sums):
        working_set = SummedSet(
            problem.data, problem.fit_intercept, penalty, effort, team, lasso.columns
        )
    else:
        working_set = screened_set(
            problem.data, problem.fit_intercept, penalty, len(lasso.alphas), effort, team
        )
        working_set.admit(lasso.columns)
    terms, supports = penalty.terms(lasso.columns), lasso.coefs != 0
    refits: list[Stretch] = []
    for k, support in enumerate(supports):
        if k and np.array_equal(support, supports[k - 1]):
            refits.append(refits[-1])
            continue
        working_set.restart(lasso.coefs[k])
        pinned = kernels.ElasticNet(np.where(support, terms, 0))
        refits.append(working_set.solve(np.zeros(1), np.full(1, effort.tol), pinned))
    return replace(
        lasso,
        coefs=np.concatenate([refit.coefs for refit in refits]),
        intercepts=np.concatenate([refit.intercepts for refit in refits]),
        reports=np.concatenate([refit.reports for refit in refits]),
    )
