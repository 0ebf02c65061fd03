"""Tall A as QR, with a row of R for each dimension of its span."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from fastsparse._arrays import Floats, Indices
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.refinement.basis import Basis
from fastsparse._solvers.refinement.columns import RawColumns
from fastsparse._solvers.refinement.curvature import Curvature

# A column of length 1 that is this close to the span of others is lost to a QR factorisation.
RANK_TOL = 1e-12

# A Gram matrix squares such distances. It is trusted down to the first of these squares; given
# without its rows, there is nothing better, and it serves down to the second.
TRUSTED_PIVOT, LEAST_PIVOT = 1e-7, 1e-13
PRODUCT_ROUNDING = 1e-13  # of a column's product with the residual, relative to their terms

CHUNK = 1 << 21  # numbers of A made dense at a time


@dataclass(frozen=True)
class RFactor:
    """‖t - Ab‖² / 2 = ‖target - factor @ b‖² / 2 + least_loss."""

    factor: Floats
    target: Floats
    least_loss: float
    basis: Indices  # the columns of the factor that make an upper triangle
    hides_gain: bool = False  # some column only seems dependent, as its product with t shows

    def null_directions(self) -> Floats:
        """A column for each dependent one of A, which A takes to 0."""
        dependent = np.setdiff1d(np.flatnonzero(self.factor.any(axis=0)), self.basis)
        null = np.zeros((self.factor.shape[1], len(dependent)))
        norms = np.linalg.norm(self.factor, axis=0)
        null[self.basis] = -_solve_triangle(self.factor[:, self.basis], self.factor[:, dependent])
        null[np.abs(null) * norms[:, None] < RANK_TOL * norms[dependent]] = 0
        null[dependent, np.arange(len(dependent))] = 1
        return null

    def inverse(self) -> Floats:
        """The matrix W with AW = Q that uses only the basis."""
        inverse = np.zeros(self.factor.shape[::-1])
        if len(self.basis):
            inverse[self.basis] = lapack.dtrtri(self.factor[:, self.basis])[0]
        return inverse


def find_r_factor(system: System, columns: Indices) -> RFactor:
    """By Cholesky if that loses nothing, else from the rows."""
    gram, linear = system.products[np.ix_(columns, columns)], system.products[columns, -1]
    norms = lengths(gram.diagonal())
    gram /= norms
    gram /= norms[:, None]
    least_pivot = TRUSTED_PIVOT if system.has_rows else LEAST_PIVOT
    triangle, pivots, rank, _ = lapack.dpstrf(gram.T, tol=least_pivot, overwrite_a=True)
    order = pivots.astype(np.intp) - 1
    factor, basis = _restore(np.triu(triangle[:rank]), order, norms), order[:rank]
    target = _solve_triangle(factor[:, basis].T, linear[basis], lower=True)
    qr = RFactor(factor, target, max(system.null_loss - float(target @ target) / 2, 0.0), basis)
    spanned = rank == np.count_nonzero(system.products.diagonal()[columns])
    if spanned:
        return qr
    if system.has_rows:
        return _from_rows(system, columns)
    terms = np.sqrt(2 * system.null_loss) + norms @ np.abs(qr.inverse() @ target)
    left = np.abs(linear - target @ factor) / norms
    return replace(qr, hides_gain=bool(left.max() > PRODUCT_ROUNDING * terms))


def pivoted_qr(array: Floats) -> tuple[Floats, Floats, Indices]:
    """Q, R and the basis, cut off at a rank that does not depend on the columns' units."""
    norms = lengths(np.einsum("ij,ij->j", array, array))
    q, r, order = linalg.qr(array / norms, mode="economic", pivoting=True, overwrite_a=True)
    rank = np.count_nonzero(np.abs(r.diagonal()) > RANK_TOL)
    places = order.astype(np.intp)
    return (
        np.asarray(q[:, :rank], float),
        _restore(np.asarray(r[:rank], float), places, norms),
        places[:rank],
    )


def row_chunks(n: int, width: int) -> list[slice]:
    height = max(CHUNK // max(width, 1), 2 * width)
    return [slice(start, start + height) for start in range(0, n, height)]


def lengths(squares: Floats) -> Floats:
    """To divide by: 1 for an empty column."""
    return np.sqrt(np.where(squares > 0, squares, 1))


def probe(size: int) -> Floats:
    """A fixed unit vector in general position, so that one product tests a whole subspace."""
    vector = np.random.default_rng(0).standard_normal(size)
    return vector / (np.linalg.norm(vector) or 1)


def _restore(triangle: Floats, order: Indices, norms: Floats) -> Floats:
    """Undo the pivoting and the scaling."""
    # Left in, a long dependent column's rounding errors would pass for multiples of short ones.
    dependent = triangle[:, len(triangle) :]
    dependent[np.abs(dependent) < RANK_TOL / 100] = 0
    return triangle[:, order.argsort()] * norms


def _solve_triangle(triangle: Floats, vector: Floats, lower: bool = False) -> Floats:
    return lapack.dtrtrs(triangle, vector, lower=lower)[0] if vector.size else vector


def _from_rows(system: System, columns: Indices) -> RFactor:
    """The R of the raw columns behind the intercept's, less the intercept's own row and column."""
    data, leading = system.rows or system.problem.observations, system.problem.fit_intercept
    data, kept = data.without_idle_rows(), system.products.diagonal()[columns].nonzero()[0]
    used, size = columns[kept], len(kept) + leading
    means, gram = (
        np.append(1, system.statistics.means[used]),
        np.zeros((len(kept) + 1, len(kept) + 1)),
    )
    gram[1:, 1:] = system.products[np.ix_(used, used)]
    gram = gram + np.outer(means, means) if leading else gram[1:, 1:]
    raw, places = RawColumns.of(data.matrix, used, system.team), np.arange(not leading, len(means))
    weights = data.unit_weights()
    basis = Basis(Curvature.of_least_squares(raw, places, weights), size, leading, gram)

    members, rank = basis.members, len(basis.factor)
    directions = basis.directions(np.eye(rank))[:, members]  # a unit triangle
    triangle = linalg.solve_triangular(directions, basis.factor, lower=True, unit_diagonal=True).T
    full = np.zeros((rank, size))
    full[:, members] = triangle
    null = basis.dependent.directions * (basis.terms(basis.dependent) > 0)
    full[:, basis.dependent.members] = -triangle @ null[:, members].T
    factor = np.zeros((rank - leading, len(columns)))
    factor[:, kept] = full[leading:, leading:]
    y = data.centred_response(leading)[0] * np.sqrt(weights)
    target = basis.whiten(basis.correlate(y[None], np.zeros(size)))[leading:]
    least_loss = max(system.null_loss - float(target @ target) / 2, 0.0)
    return RFactor(factor, target, least_loss, kept[members[leading:] - leading])
