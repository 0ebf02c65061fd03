"""The noise's variance, by which an information criterion scales the deviance.

What it is depends on the shape of X alone, and not on how X is stored or how the path was solved.
"""

from functools import partial

import numpy as np

from fastsparse._blas import one_blas_thread
from fastsparse._design.statistics import Statistics
from fastsparse._results.deferred import Deferred
from fastsparse._solvers.errors import linear_predictions
from fastsparse._solvers.linear.ols import solve_ols
from fastsparse._solvers.linear.r_factor import find_r_factor
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Effort, Observations, Problem, Tally
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._team import Team

ROWS_PER_COLUMN = 2  # a model's residuals give the variance with more than this

# That model is least squares for so many columns or entries. Beyond, it is the path's best.
MOST_COLUMNS, MOST_ENTRIES = 1000, 1e7

CLOSE_FIT = (
    1e-9  # of the first model's loss: below it, statistics have too few digits for the residual
)

# Whole numbers that vary this much more than counts would are amounts, such as whole dollars.
MOST_FOR_COUNTS = 30


def needs_gram(data: Observations) -> bool:
    n, p = data.matrix.shape
    return data.family.is_linear_model and n > ROWS_PER_COLUMN * p and p <= MOST_COLUMNS


def dispersion(
    problem: Problem, solved: Solutions | DenseSolutions, team: Team
) -> float | Deferred[float] | None:
    """For one observation. None if no model leaves enough residuals to estimate it from."""
    n, p = problem.data.n_rows, problem.n_features
    tally = problem.tally or Tally(n, n, False)
    if not problem.family.is_least_squares:
        return _of_likelihood(problem, solved, tally, team)
    if not problem.family.is_linear_model or tally.count <= ROWS_PER_COLUMN * p:
        return None
    if p > MOST_COLUMNS and n * p > MOST_ENTRIES:
        spare = tally.count - solved.sizes - problem.fit_intercept
        best = (solved.losses / spare**2).argmin()  # by generalised cross-validation
        return float(2 * tally.count * solved.losses[best] / spare[best])
    if problem.has_rows and solved.losses[-1] < CLOSE_FIT * solved.losses[0]:
        with one_blas_thread():
            return solve_ols(System(problem, team), Effort(1e-6, 10_000)).sigma ** 2
    data = problem.on_gram(team).data if p <= MOST_COLUMNS else problem.data
    data = data if isinstance(data, Statistics) else data.take_columns(np.arange(p))
    return Deferred(partial(_residual_variance, data, problem.fit_intercept, tally.count))


def _residual_variance(data: Observations | Statistics, fit_intercept: bool, count: float) -> float:
    with one_blas_thread(), Team() as team:
        statistics = data if isinstance(data, Statistics) else data.statistics(team)
        system = System(Problem(statistics, fit_intercept, standardize=False), team)
        qr = find_r_factor(system, np.arange(system.p))
    return 2 * count * qr.least_loss / max(count - len(qr.basis) - fit_intercept, 1)


def _of_likelihood(
    problem: Problem, solved: Solutions | DenseSolutions, tally: Tally, team: Team
) -> float | None:
    """1 for counts; else Pearson's estimate, from the path's last model."""
    data, family, per_weight = problem.observations, problem.family, tally.count / tally.weight
    size = solved.sizes[-1] / family.n_outputs + problem.fit_intercept
    could_be_amounts = not family.classifies and data.y.max() / per_weight > MOST_FOR_COUNTS
    if (tally.has_counts and not could_be_amounts) or tally.count <= ROWS_PER_COLUMN * size:
        return per_weight if tally.has_counts else None
    last = solved.tail(len(solved.alphas) - 1).expanded()
    means = family.mean(linear_predictions(data, last, team)[:, 0])
    variances = family.variance(means)
    squares = ((data.y - means) ** 2 / np.maximum(variances, 1e-200)).reshape(len(means), -1)
    free_outputs = family.n_outputs - family.coupled
    pearson = np.average(squares.sum(axis=1), weights=data.weights) / free_outputs
    estimate = float(pearson * tally.count / (tally.count - size))
    is_plain = tally.has_counts and estimate <= MOST_FOR_COUNTS * per_weight
    return per_weight if is_plain else estimate
