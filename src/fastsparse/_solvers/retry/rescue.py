"""Which fits to solve again.

The solver's Gram matrices square the condition number, so timestamps without an intercept, or a
polynomial of high degree, leave it uncertified.
"""

import numpy as np

from fastsparse._solvers.families import Likelihood
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.penalties.elastic_net import ElasticNet
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.retry.orthogonal import ActiveSet
from fastsparse._solvers.retry.reweighted import Reweighted
from fastsparse._solvers.solutions import Solutions, Stretch
from fastsparse._team import Team

# It is tried if a dense X has at most so many entries, and its factorisations take seconds.
MOST_ENTRIES, MOST_WORK = 2e7, 2e10
USUAL_REWEIGHTINGS = 10


def rescue(
    problem: Problem, penalty: Penalty, solutions: Solutions, effort: Effort, team: Team
) -> Solutions:
    """Solve again wherever rounding, and not max_iter, kept the solver from a proof."""
    if not solutions.gaps.max(initial=0) > effort.tol or type(penalty) is not ElasticNet:
        return solutions
    stalled = np.flatnonzero((solutions.gaps > effort.tol) & (solutions.n_iter < effort.max_iter))
    if not len(stalled):
        return solutions
    solver = _solver(problem.unsummed(), penalty, solutions.sizes[stalled].max(), team)
    if solver is None:
        return solutions

    found, coefs = solutions.expanded(), np.zeros((len(solutions.alphas), problem.n_coefs))
    coefs[:, found.columns] = found.coefs
    intercepts, reports = found.intercepts.copy(), found.reports.copy()
    for k in stalled:
        solver.start_from(coefs[k], intercepts[k])
        loss, objective, gap, n_iter = solver.minimise(found.alphas[k], effort.tol)
        if gap < found.gaps[k]:
            (coefs[k], intercepts[k]), reports[k] = solver.model(), (loss, objective, gap, n_iter)
    columns = np.arange(problem.n_coefs)
    return Stretch(found.alphas, columns, coefs, intercepts, reports).compressed()


def _solver(
    problem: Problem, penalty: ElasticNet, support: float, team: Team
) -> ActiveSet | Reweighted | None:
    """None if there are no rows to factorise, or too many."""
    data, family = problem.data, problem.family
    reweights, n = isinstance(family, Likelihood), data.n_rows * family.n_outputs
    work = n * float(support) ** 3 * (USUAL_REWEIGHTINGS if reweights else 1)
    if not isinstance(data, Observations) or n * problem.n_coefs > MOST_ENTRIES or work > MOST_WORK:
        return None
    terms = penalty.adapted([problem], team)[0].terms(np.arange(problem.n_coefs))
    if reweights:
        return Reweighted(data, problem.fit_intercept, terms, team)
    return None if family.shape else ActiveSet(System(problem, team), terms)
