"""What information criteria need beyond a path: degrees of freedom, and the noise's variance.

Each can cost more than the path did, so each is deferred, holding as little as it needs.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from fastsparse._arrays import Floats
from fastsparse._design.sparse import SparseMatrix
from fastsparse._design.sums import Sums
from fastsparse._results.deferred import Deferred, SlowDf
from fastsparse._solvers.families import GAUSSIAN
from fastsparse._solvers.linear.root import find_root
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.linear.trace import Faces, find_traces
from fastsparse._solvers.penalties.elastic_net import ElasticNet
from fastsparse._solvers.penalties.penalty import at
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team

ROWS_PER_COLUMN = 2  # least squares gives the noise's variance with more than this

# Its Gram matrix is formed for it alone up to the first number of columns. Up to the second, one
# is used if the solver has it, or if X is so sparse that forming it can be put off.
CHEAP_COLUMNS, MOST_COLUMNS = 1000, 4000

# Past this sum of the cubes of its factorisations' orders, a few seconds, df can take a thousand
# times as long as a sparse path did. The columns that it needs are then stored in its place.
SLOW_CUBES = 3e11

SUMS_ENTRY_WORK = 6  # an entry of a Gram matrix takes the memory of this much of X's `pass_work`


def noise_needs_sums(data: Observations, thorough: bool) -> bool:
    """Whether to solve from sums for its sake. A thorough path would form most of them anyway."""
    n, p = data.matrix.shape
    most = MOST_COLUMNS if thorough and _outweighs_sums(data, p) else CHEAP_COLUMNS
    return data.family is GAUSSIAN and n > ROWS_PER_COLUMN * p and p <= most


def noise_variance(problem: Problem, team: Team) -> float | Deferred[float] | None:
    """RSS / (n - rank) of least squares on all columns, if n is well above p."""
    if problem.family is not GAUSSIAN:
        return None if problem.family.has_scale else 1.0
    data, p = problem.data, problem.n_features
    if data.n_rows <= ROWS_PER_COLUMN * p or p > MOST_COLUMNS:
        return None
    if isinstance(data, Observations):
        if p > CHEAP_COLUMNS and _outweighs_sums(data, p):
            return None
        data = data.take_columns(np.arange(p)) if p > CHEAP_COLUMNS else data.sums(team)
    return Deferred(partial(_residual_variance, data, problem.fit_intercept))


def _residual_variance(data: Observations | Sums, fit_intercept: bool) -> float:
    with Team() as team:
        sums = data if isinstance(data, Sums) else data.sums(team)
        system = System(Problem(sums, fit_intercept, standardize=False), team)
        root = find_root(system, np.arange(system.p))
    return 2 * system.n * root.least_loss / max(system.n - len(root.basis) - fit_intercept, 1)


def degrees_of_freedom(
    problem: Problem, penalty: ElasticNet, solutions: Solutions, relax: float, team: Team
) -> Floats | Deferred[Floats] | None:
    """The trace of ∂ŷ/∂y without the intercept, or None if that is the number of non-zeros.

    On the non-zeros that are not at a bound, with Gram matrix G and the penalty's Hessian D, it
    is tr G(G + D)⁻¹. A refit has D = 0, and a relaxed fit lies between the two. Other families
    count those non-zeros.
    """
    bounded = np.isfinite(penalty.lower).any() or np.isfinite(penalty.upper).any()
    counted = not penalty.is_curved or problem.family is not GAUSSIAN
    if (counted and not bounded) or not len(solutions.indices):
        return None
    models = solutions.expanded()
    columns, coefs = models.columns, models.coefs
    free = (coefs != 0) & (coefs > at(penalty.lower, columns))
    free &= coefs < at(penalty.upper, columns)
    if counted:
        return free.sum(axis=1, dtype=float)
    data = problem.data.take_columns(columns)
    if isinstance(data, Observations) and _outweighs_sums(data, len(columns)):
        data = data.sums(team)
    used, penalty = replace(problem, data=data, rows=None), penalty.take_columns(columns)

    def faces() -> Faces:
        with Team() as own_team:
            [adapted] = penalty.adapted([used], own_team)
        return Faces(models.alphas, relax, free, *adapted.hessians(coefs))

    cubes = (np.minimum(free.sum(axis=1, dtype=float), data.n_rows) ** 3).sum()
    slow = cubes > SLOW_CUBES
    if slow and isinstance(data, Observations) and isinstance(data.matrix, SparseMatrix):
        entries = csr_array(data.matrix.array.T)
        return Deferred(SlowDf(entries, data.weights, problem.fit_intercept, faces()))
    return Deferred(lambda: find_traces(used, faces()))


def _outweighs_sums(data: Observations, p: int) -> bool:
    return data.matrix.pass_work > SUMS_ENTRY_WORK * p**2
