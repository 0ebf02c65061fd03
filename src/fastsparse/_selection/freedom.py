"""What information criteria need beyond a path: degrees of freedom, and the noise's variance.

Each can cost more than the path did, so each is deferred, holding as little as it needs.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._design.sums import Sums
from fastsparse._results.deferred import Deferred
from fastsparse._solvers.families import GAUSSIAN
from fastsparse._solvers.penalties import ElasticNet, at
from fastsparse._solvers.problem import Observations, Problem, Solutions, Stretch, deviations
from fastsparse._team import Team

# Least squares gives the noise's variance with at least so many rows a column, on up to so many
# columns: beyond, the Gram matrix that it needs would be too costly to form and to keep.
ROWS_PER_COLUMN, MOST_COLUMNS = 2, 1000

# Of a column's variance: what is left of it below this, given the others, is rounding error.
DEPENDENCE = 1e-12

# Saving computes df if the cubes of its factorisations' orders sum to at most this: a few seconds.
MOST_UNASKED_WORK = 2e11

# Up to this many columns a row, sharing one Gram matrix saves more than its larger factors cost.
SUMMED_WIDTH = 1.5


def can_estimate_noise(n: int, p: int) -> bool:
    return n > ROWS_PER_COLUMN * p and p <= MOST_COLUMNS


def noise_variance(problem: Problem, team: Team) -> float | Deferred[float] | None:
    """RSS / (n - rank) of least squares on all columns, if n is well above p."""
    if problem.family is not GAUSSIAN:
        return None if problem.family.has_scale else 1.0
    if not can_estimate_noise(problem.data.n_rows, problem.n_features):
        return None
    return Deferred(partial(_residual_variance, _sums(problem.data, team), problem.fit_intercept))


def _sums(data: Observations | Sums, team: Team) -> Sums:
    return data if isinstance(data, Sums) else data.sums(team)


def _residual_variance(sums: Sums, fit_intercept: bool) -> float:
    products = sums.mean_products(fit_intercept)
    units = np.sqrt(products.diagonal()[:-1])
    units[units == 0] = 1
    values, vectors = linalg.eigh(products[:-1, :-1] / np.outer(units, units))
    independent = values > DEPENDENCE * values[-1]
    projections = (products[-1, :-1] / units) @ vectors[:, independent]
    unexplained = max(products[-1, -1] - (projections**2 / values[independent]).sum(), 0)
    n = sums.n_rows
    return float(n * unexplained / max(n - independent.sum() - fit_intercept, 1))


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
    free = (
        (coefs != 0) & (coefs > at(penalty.lower, columns)) & (coefs < at(penalty.upper, columns))
    )
    if counted:
        return free.sum(axis=1, dtype=float)

    data = problem.data.take_columns(columns)
    if isinstance(data, Observations) and data.matrix.pass_work > 6 * len(columns) ** 2:
        data = _sums(data, team)  # which are then the smaller by far
    problem, penalty = replace(problem, data=data, rows=None), penalty.take_columns(columns)
    work = (np.minimum(free.sum(axis=1, dtype=float), data.n_rows) ** 3).sum()
    stand_in = np.full(len(free), np.nan) if work > MOST_UNASKED_WORK else None
    return Deferred(partial(_traces, problem, penalty, models, free, relax), stand_in)


def _traces(
    problem: Problem, penalty: ElasticNet, models: Stretch, free: Mask, relax: float
) -> Floats:
    data, (n, p) = problem.data, (problem.data.n_rows, problem.n_features)
    with Team() as team:
        if isinstance(data, Sums) or p <= SUMMED_WIDTH * n:
            sums = _sums(data, team)
            gram, rows = sums.mean_products(problem.fit_intercept)[:p, :p], None
            variances, squares = sums.products.diagonal()[:p] / sums.weight, gram.diagonal()
        else:  # A'A and AA' have the same trace formula, and the second may be the smaller
            weights = data.unit_weights()
            means, variances = (moment[0] for moment in data.matrix.moments(weights[None], team))
            columns = data.matrix.correlate(np.eye(len(weights)), np.arange(p), team).T
            columns = np.ascontiguousarray(columns - means[:, None] * problem.fit_intercept)
            columns *= np.sqrt(weights)
            rows, squares = _Rows(columns, free), (columns**2).sum(axis=1)
    if problem.standardize:
        penalty = penalty.standardized(deviations(variances))

    def trace(curvature: Floats, level: float, active: Indices, model: int) -> float:
        least = DEPENDENCE * squares[active]  # this little ridge makes dependent columns count once
        ridge = level * curvature
        ridge = np.maximum(ridge, least) if ridge.ndim == 1 else ridge + np.diag(least)
        if rows is None:
            return _shrinkage(gram[np.ix_(active, active)].T, ridge)
        if len(ridge) <= n or ridge.ndim == 2:
            return _shrinkage(rows.column_products(active), ridge)
        if (ridge > least).all():
            products = rows.running_products(active, curvature, model)
            return _shrinkage(products, np.full(len(products), level))
        products = rows.products(active, ridge)
        return _shrinkage(products, np.ones(len(products)))

    def blended(model: int) -> float:
        active = (free[model] & (squares > 0)).nonzero()[0]
        if not len(active):
            return 0.0
        curvature = penalty.curvature(active, models.coefs[model, active])
        shares = (1 - relax, models.alphas[model]), (relax, 0.0)
        return sum(part * trace(curvature, level, active, model) for part, level in shares if part)

    return np.array([blended(model) for model in range(len(free))])


class _Rows:
    """Lower triangles of products of a wide A's columns, for each of a path's supports in turn."""

    def __init__(self, columns: Floats, supports: Mask) -> None:
        self._columns, self._summed = columns, np.zeros(len(columns), bool)
        self._total: Floats | float = 0.0
        self._staying = np.logical_and.accumulate(supports[::-1])[::-1]

    def column_products(self, active: Indices) -> Floats:
        return blas.dsyrk(1.0, self._columns[active].T, trans=1, lower=1)

    def products(self, active: Indices, divisors: Floats) -> Floats:
        """Σ aⱼaⱼ' / divisorⱼ."""
        if not len(active):
            return np.zeros((self._columns.shape[1],) * 2, order="F")
        return blas.dsyrk(1.0, self._columns[active].T / np.sqrt(divisors), lower=1)

    def running_products(self, active: Indices, divisors: Floats, model: int) -> Floats:
        """The same, for divisors that all models share. A column that stays is summed only once."""
        staying = self._staying[model, active]
        new = staying & ~self._summed[active]
        self._total += self.products(active[new], divisors[new])
        self._summed[active[new]] = True
        products = self.products(active[~staying], divisors[~staying])
        products += self._total
        return products


def _shrinkage(gram: Floats, ridge: Floats) -> float:
    """tr G(G + D)⁻¹, which is the size of G less tr D(G + D)⁻¹. D may be given by its diagonal.

    G's lower triangle is read and overwritten. Only SciPy's BLAS is called: NumPy ships its own,
    and the idle threads of each slow the other.
    """
    gram[np.diag_indices(len(ridge)) if ridge.ndim == 1 else ...] += ridge
    factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
    inverse = linalg.lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    if ridge.ndim == 1:
        return len(ridge) - float((np.einsum("ij,ij->j", inverse, inverse) * ridge).sum())
    weighted = blas.dtrmm(1.0, inverse, ridge.T, lower=1)
    return len(ridge) - float(np.einsum("ij,ij", weighted, inverse))
