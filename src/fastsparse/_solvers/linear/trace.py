"""The degrees of freedom tr G(G + D)⁻¹ on each support of a path: G is A'A, and D the penalty's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._blas import one_blas_thread
from fastsparse._design.statistics import Statistics
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Problem
from fastsparse._team import Team

type Radials = "csr_array[np.float64] | None"

DEPENDENCE = 1e-12  # of a column's square: this little ridge makes dependent columns count once
LEAST_RADIAL = 1e-8  # of a group's curvature, left along its radius: trades bias for rounding
DENSE_ENTRIES = 1 << 22  # of A at a time
SUMMED_WIDTH = 1.2  # up to this many columns a row, forming AA' costs more than its factor saves


@dataclass(frozen=True)
class ActiveSets:
    """Each model's free columns, on which D = alpha (diag(diagonal) - Σ rr' over the groups).

    A group's r is the model's radials on that group's columns. A relaxed fit is the share relax of
    the way to D = 0.
    """

    alphas: Floats
    relax: float
    free: Mask
    diagonals: Floats  # without groups, one row serves all models
    radials: Floats | None
    labels: Indices | None

    def radial_rows(self, model: int, support: Indices, alpha: float) -> Radials:
        """A row for each group's r, a shade short, so that D is positive definite."""
        if self.radials is None or self.labels is None or not alpha:
            return None
        _, groups = np.unique(self.labels[support], return_inverse=True)
        values = np.sqrt((1 - LEAST_RADIAL) * alpha) * self.radials[model, support]
        return csr_array((values, (groups, np.arange(len(support)))))


def find_traces(problem: Problem, active_sets: ActiveSets) -> Floats:
    with one_blas_thread(), Team() as team:
        system, shares = System(problem, team), [1 - active_sets.relax, active_sets.relax]
        alphas = zip(shares, [active_sets.alphas, np.zeros(len(active_sets.alphas))], strict=True)
        parts = [share * Traces(system, active_sets).at(own) for share, own in alphas if share]
    return np.sum(parts, axis=0)


class Traces:
    def __init__(self, system: System, active_sets: ActiveSets) -> None:
        means, variances = system.moments()
        self._squares = variances if system.problem.fit_intercept else variances + means**2
        self._system, self._faces, self._free = (
            system,
            active_sets,
            active_sets.free & (self._squares > 0),
        )
        widest = np.inf if system.rows is None else SUMMED_WIDTH * system.n
        self._broad = self._free.sum(axis=1) > widest
        self._narrow_columns = self._free[~self._broad].any(axis=0).nonzero()[0]
        # AA' is summed only once over the columns that stay to the end of the path.
        self._staying = np.logical_and.accumulate(self._free[::-1])[::-1]
        self._summed = np.zeros(system.p, bool)

    def at(self, alphas: Floats) -> Floats:
        """With these in place of the alphas."""
        traces = np.zeros(len(alphas))
        for model in np.flatnonzero(self._free.any(axis=1)).tolist():
            method = self._by_rows if self._broad[model] else self._by_columns
            traces[model] = method(model, self._free[model].nonzero()[0], alphas[model])
        return traces

    def _diagonal(self, model: int, support: Indices, alpha: float) -> Floats:
        ridge = alpha * self._faces.diagonals[model % len(self._faces.diagonals), support]
        return np.maximum(ridge, DEPENDENCE * self._squares[support])

    def _by_columns(self, model: int, support: Indices, alpha: float) -> float:
        places = self._narrow_columns.searchsorted(support)
        gram = self._gram.take(places, axis=0).take(places, axis=1).T
        diagonal = self._diagonal(model, support, alpha)
        if (radials := self._faces.radial_rows(model, support, alpha)) is None:
            return _shrinkage(gram, diagonal)
        gram -= (radials.T @ radials).toarray()
        return _shrinkage(gram, diagonal, radials)

    def _by_rows(self, model: int, support: Indices, alpha: float) -> float:
        """With M = A D⁻¹ A', it is also tr M(M + I)⁻¹."""
        n, diagonal = self._system.n, self._diagonal(model, support, alpha)
        curvature = self._faces.diagonals[0, support]
        if self._faces.radials is None and (diagonal == alpha * curvature).all():
            staying = self._staying[model, support]
            new = staying & ~self._summed[support]
            self._summed[support[new]] = True
            products = self._add_products(self._total, support[new], curvature[new]).copy("F")
            self._add_products(products, support[~staying], curvature[~staying])
            return _shrinkage(products, np.full(n, alpha))
        products = self._add_products(np.zeros((n, n), order="F"), support, diagonal)
        if (radials := self._faces.radial_rows(model, support, alpha)) is not None:
            scaled = csr_array(radials / diagonal)  # as in Sherman and Morrison's formula
            gains = (1 - (scaled * radials).sum(axis=1)) ** -0.5
            mixed = np.zeros((len(gains), n))
            for part, values in self._chunks(support):
                mixed += np.asarray(scaled[:, part] @ values)
            _add_outer_products(products, gains[:, None] * mixed)
        return _shrinkage(products, np.ones(n))

    @cached_property
    def _gram(self) -> Floats:
        problem = self._system.problem
        data = problem.data.take_columns(self._narrow_columns)
        statistics = data if isinstance(data, Statistics) else data.statistics(self._system.team)
        return statistics.mean_products(problem.fit_intercept)

    @cached_property
    def _total(self) -> Floats:
        return np.zeros((self._system.n, self._system.n), order="F")

    def _chunks(self, columns: Indices) -> Iterator[tuple[slice, Floats]]:
        step = 1 + DENSE_ENTRIES // self._system.n
        for part in (slice(start, start + step) for start in range(0, len(columns), step)):
            yield part, self._system.gather(columns[part]).dense()

    def _add_products(self, total: Floats, columns: Indices, divisors: Floats) -> Floats:
        """Add Σ aⱼaⱼ' / divisorⱼ."""
        for part, values in self._chunks(columns):
            _add_outer_products(total, values / np.sqrt(divisors[part, None]))
        return total


def _add_outer_products(lower: Floats, vectors: Floats) -> None:
    linalg.blas.dsyrk(1.0, vectors.T, beta=1.0, c=lower, lower=1, overwrite_c=1)


def _shrinkage(lower: Floats, diagonal: Floats, radials: Radials = None) -> float:
    """The order less tr D(G + D)⁻¹, using up the triangle of G + D - diag(diagonal)."""
    lower[np.diag_indices(len(diagonal))] += diagonal
    factor = linalg.cholesky(lower, lower=True, overwrite_a=True, check_finite=False)
    inverse = linalg.lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    along = 0 if radials is None else ((radials @ inverse.T) ** 2).sum()
    return float(len(diagonal) - (np.einsum("ij,ij->j", inverse, inverse) * diagonal).sum() + along)
