"""Ridge at one alpha, by a Cholesky factor on the smaller side."""

import numpy as np
from scipy.linalg import lapack

from fastsparse._arrays import Floats
from fastsparse._solvers.linear.root import TRUSTED_PIVOT
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, System


def solve_tall(system: System, weights: Floats, alpha: float) -> Answers | None:
    """(A'A + alpha diag(weights)) b = A't, or None if that would lose too many digits."""
    used = np.flatnonzero((weights < np.inf) & (system.products.diagonal()[:-1] > 0))
    gram, linear = system.products[:-1, :-1], system.products[used, -1]
    if len(used) < system.p:
        gram = gram[np.ix_(used, used)]
    if (solved := _solve_shifted(gram, alpha * weights[used], linear)) is None:
        return None
    solution, _, decrement, df = solved
    coefs = np.zeros((1, system.p))
    coefs[0, used] = solution
    loss = max(system.null_loss + solution @ (gram @ solution / 2 - linear), 0)
    return Answers(coefs, np.array([loss]), np.array([decrement]), np.array([df]))


def solve_wide(standard: Standard, alpha: float) -> Answers | None:
    """c = B'(BB' + alpha)⁻¹t, or None if that would lose too many digits."""
    block, shifts = standard.block, np.full(standard.block.n_rows, alpha)
    if (solved := _solve_shifted(block.row_products(), shifts, standard.target)) is None:
        return None
    solution, error, _, df = solved
    loss = ((alpha * solution + error) ** 2).sum() / 2
    coefs = block.correlate(solution[None])
    return Answers(coefs, np.array([loss]), np.array([error @ error / 2]), np.array([df]))


def _solve_shifted(
    gram: Floats, shifts: Floats, vector: Floats
) -> tuple[Floats, Floats, float, float] | None:
    """With M = gram + diag(shifts): x = M⁻¹ vector, its error e, e'M⁻¹e / 2, and tr(M⁻¹ gram)."""
    if not len(vector):
        return None
    diagonal = gram.diagonal() + shifts
    matrix = gram.copy().T
    np.fill_diagonal(matrix, diagonal)
    triangle, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    if failed:
        return None
    inverse = lapack.dtrtri(triangle, lower=True, overwrite_c=True)[0]
    inverse_diagonal = np.einsum("ij,ij->j", inverse, inverse)
    if not (inverse_diagonal * diagonal).max() < 1 / TRUSTED_PIVOT:
        return None
    solution = (inverse @ vector) @ inverse
    error = vector - gram @ solution - shifts * solution
    decrement = ((inverse @ error) ** 2).sum() / 2
    return solution, error, decrement, len(vector) - shifts @ inverse_diagonal
