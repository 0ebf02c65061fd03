"""The degrees of freedom tr G(G + D)⁻¹ on each support of a path: G is A'A, and D the penalty's.

Only SciPy's BLAS is called, for its triangular inverse. NumPy ships its own, and the idle threads
of each slow the other.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._design.sums import Sums
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.penalties import ElasticNet
from fastsparse._solvers.problem import Stretch

DEPENDENCE = 1e-12  # of a column's square: this little ridge makes dependent columns count once
DENSE_ENTRIES = 1 << 22  # of A at a time
SUMMED_WIDTH = 1.2  # up to this many columns a row, forming AA' costs more than its factor saves


class Traces:
    """For models on all of a system's columns, with a row of `free` to mark each one's support."""

    def __init__(self, system: System, penalty: ElasticNet, models: Stretch, free: Mask) -> None:
        means, variances = system.moments()
        self._squares = variances if system.problem.fit_intercept else variances + means**2
        [self._penalty] = penalty.adapted([system.problem], system.team)
        self._system, self._models, self._free = system, models, free & (self._squares > 0)
        self._diagonal = self._penalty.curvature(np.empty(0, np.intp), np.empty(0)).ndim == 1
        self._broad = self._free.sum(axis=1) > SUMMED_WIDTH * system.n
        self._broad &= self._diagonal and system.rows is not None
        self._narrow_columns = self._free[~self._broad].any(axis=0).nonzero()[0]

    def at(self, levels: Floats) -> Floats:
        """With each model's Hessian at an alpha of 1 multiplied by its level."""
        # AA' is summed only once over the columns that stay to the end of the path.
        self._staying = np.logical_and.accumulate(self._free[::-1])[::-1]
        self._summed = np.zeros(self._system.p, bool)
        self._total = np.zeros((self._system.n * self._broad.any(),) * 2, order="F")
        return np.array([self._trace(model, level) for model, level in enumerate(levels)])

    def _trace(self, model: int, level: float) -> float:
        support = self._free[model].nonzero()[0]
        if not len(support):
            return 0.0
        curvature = self._penalty.curvature(support, self._models.coefs[model, support])
        ridge, least = level * curvature, DEPENDENCE * self._squares[support]
        if not self._broad[model]:
            places = self._narrow_columns.searchsorted(support)
            gram = self._gram.take(places, axis=0).take(places, axis=1).T
            if self._diagonal:
                return _shrinkage(gram, np.maximum(ridge, least))
            return _shrinkage(gram, ridge + np.diag(least))
        # With BB' = A D⁻¹ A', it is also tr BB'(BB' + I)⁻¹, which is the smaller here.
        ones = np.ones(self._system.n)
        if (ridge <= least).any():
            products = np.zeros_like(self._total)
            return _shrinkage(self._add_products(products, support, np.maximum(ridge, least)), ones)
        staying = self._staying[model, support]
        new = staying & ~self._summed[support]
        self._summed[support[new]] = True
        products = self._add_products(self._total, support[new], curvature[new]).copy("F")
        self._add_products(products, support[~staying], curvature[~staying])
        return _shrinkage(products, level * ones)

    @cached_property
    def _gram(self) -> Floats:
        problem = self._system.problem
        data = problem.data.take_columns(self._narrow_columns)
        sums = data if isinstance(data, Sums) else data.sums(self._system.team)
        return sums.mean_products(problem.fit_intercept)

    def _add_products(self, total: Floats, columns: Indices, divisors: Floats) -> Floats:
        """Add Σ aⱼaⱼ' / divisorⱼ to total's lower triangle."""
        step = 1 + DENSE_ENTRIES // self._system.n
        for start in range(0, len(columns), step):
            part = slice(start, start + step)
            scaled = self._system.gather(columns[part]).dense().T / np.sqrt(divisors[part])
            linalg.blas.dsyrk(1.0, scaled, beta=1.0, c=total, lower=1, overwrite_c=1)
        return total


def _shrinkage(gram: Floats, ridge: Floats) -> float:
    """G's size less tr D(G + D)⁻¹. G's lower triangle is used up. D may be just its diagonal."""
    gram[np.diag_indices(len(ridge)) if ridge.ndim == 1 else ...] += ridge
    factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
    inverse = linalg.lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    if ridge.ndim == 1:
        return len(ridge) - float((np.einsum("ij,ij->j", inverse, inverse) * ridge).sum())
    weighted = linalg.blas.dtrmm(1.0, inverse, ridge.T, lower=1)
    return len(ridge) - float(np.einsum("ij,ij", weighted, inverse))
