"""Tall A as QR, with a row of R for each dimension of its span."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from fastsparse._arrays import Floats, Indices
from fastsparse._solvers.linear.system import System

# A column of length 1 that is this close to the span of others counts as lying in it.
RANK_TOL = 1e-12

# A Gram matrix squares such distances. It is trusted down to the first of these squares; given
# without its rows, there is nothing better, and it serves down to the second.
TRUSTED_PIVOT, LEAST_PIVOT = 1e-7, 1e-13

CHUNK = 1 << 21  # numbers of A made dense at a time


@dataclass(frozen=True)
class Root:
    """‖t - Ab‖² / 2 = ‖target - factor @ b‖² / 2 + least_loss."""

    factor: Floats
    target: Floats
    least_loss: float
    basis: Indices  # the columns of the factor that make an upper triangle

    def inverse(self) -> Floats:
        """The matrix W with AW = Q that uses only the basis."""
        inverse = np.zeros(self.factor.shape[::-1])
        if len(self.basis):
            inverse[self.basis] = lapack.dtrtri(self.factor[:, self.basis])[0]
        return inverse


def find_root(system: System, columns: Indices) -> Root:
    """By Cholesky if that loses nothing, else by orthogonal transformations of A itself."""
    gram, linear = system.products[np.ix_(columns, columns)], system.products[columns, -1]
    norms = lengths(gram.diagonal())
    gram /= norms
    gram /= norms[:, None]
    least_pivot = LEAST_PIVOT if system.rows is None else TRUSTED_PIVOT
    triangle, pivots, rank, _ = lapack.dpstrf(gram.T, least_pivot, overwrite_a=True)
    order = pivots.astype(np.intp) - 1
    factor, basis = _restore(np.triu(triangle[:rank]), order, norms), order[:rank]
    target = _solve_triangle(factor[:, basis].T, linear[basis], lower=True)
    root = Root(factor, target, max(system.null_loss - float(target @ target) / 2, 0.0), basis)
    spanned = rank == np.count_nonzero(system.products.diagonal()[columns])
    if spanned or system.rows is None or _spans_the_rest(system, columns, root, norms):
        return root
    return _root_by_qr(system, columns)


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
    return lapack.dtrtrs(triangle, vector, lower)[0] if len(vector) else vector


def _spans_the_rest(system: System, columns: Indices, root: Root, norms: Floats) -> bool:
    """Whether the columns outside the basis are dependent in A, and not only in A'A."""
    null = probe(len(columns)) / norms
    null[root.basis] = 0
    null[root.basis] = _solve_triangle(root.factor[:, root.basis], -root.factor @ null)
    return bool(np.linalg.norm(system.gather(columns).times(null)) <= RANK_TOL)


def _root_by_qr(system: System, columns: Indices) -> Root:
    block, width = system.gather(columns), len(columns) + 1
    triangle = np.zeros((width, width), order="F")
    for rows in row_chunks(system.n, width):
        chunk = np.vstack([block.take_rows(rows).dense(), system.target[rows]]).T
        triangle = lapack.dtpqrt(0, min(32, width), triangle, chunk, True, True)[0]
    q, factor, basis = pivoted_qr(triangle[:, :-1])
    target = triangle[:, -1] @ q
    return Root(factor, target, float(((triangle[:, -1] - q @ target) ** 2).sum()) / 2, basis)
