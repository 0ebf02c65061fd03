"""Ridge at one alpha, by a Cholesky factor on the smaller side.

Only NumPy's BLAS is called. SciPy ships its own, and the idle threads of each slow the other.
"""

from dataclasses import replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._solvers.linear.root import TRUSTED_PIVOT
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, System

SMALL_TRIANGLE = 48  # below this order, splitting a triangle costs more than it saves


def solve_summed(system: System, weights: Floats, alpha: float) -> Answers | None:
    """From sums of products, with no copy of X. Each way gives None if it would lose digits."""
    used = np.flatnonzero((weights < np.inf) & (system.products.diagonal()[:-1] > 0))
    gram, linear = system.products[:-1, :-1], system.products[used, -1]
    if len(used) < system.p:
        gram = gram[np.ix_(used, used)]
    answers = _by_columns(gram, alpha * weights[used], linear, system.null_loss)
    if answers is None:
        return None
    coefs = np.zeros((1, system.p))
    coefs[:, used] = answers.coefs
    return replace(answers, coefs=coefs)


def solve_standard(standard: Standard, alpha: float) -> Answers | None:
    block, target = standard.block, standard.target
    if block.n_rows <= block.n_columns:
        answers = _by_rows(standard, alpha)
    else:
        shifts, null_loss = np.full(block.n_columns, alpha), float(target @ target) / 2
        answers = _by_columns(block.column_products(), shifts, block.correlate(target), null_loss)
    return answers and standard.restore(answers)


def interpolate(standard: Standard) -> Answers | None:
    """The exact fit of least norm, c = B'(BB')⁻¹t, if only centring makes B's rows dependent."""
    block, target, system = standard.block, standard.target, standard.system
    products, centred = block.row_products(), system.problem.fit_intercept
    if centred:  # which leaves one null direction, that t has no share in
        roots = np.sqrt(system.observations.unit_weights())
        products += np.outer(products.diagonal().mean() * roots, roots)
    if (solved := _solve_shifted(products, np.zeros(system.n), target)) is None:
        return None
    coefs = block.correlate(solved[0][None])
    losses = ((target - block.times(coefs)) ** 2).sum(axis=1) / 2
    return Answers(coefs, losses, losses, np.array([float(system.n - centred)]))


def _by_columns(gram: Floats, shifts: Floats, linear: Floats, null_loss: float) -> Answers | None:
    """(A'A + diag(shifts)) b = A't."""
    if (solved := _solve_shifted(gram, shifts, linear)) is None:
        return None
    solution, _, decrement, df = solved
    loss = max(null_loss + float(solution @ (gram @ solution / 2 - linear)), 0.0)
    return Answers(solution[None], np.array([loss]), np.array([decrement]), np.array([df]))


def _by_rows(standard: Standard, alpha: float) -> Answers | None:
    """c = B'(BB' + alpha)⁻¹t."""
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
    try:
        inverse = np.asarray(np.linalg.cholesky(matrix), float)
    except np.linalg.LinAlgError:
        return None
    _invert(inverse)
    inverse_diagonal = np.einsum("ij,ij->j", inverse, inverse)
    if not (inverse_diagonal * diagonal).max() < 1 / TRUSTED_PIVOT:
        return None
    solution = (inverse @ vector) @ inverse
    error = vector - gram @ solution - shifts * solution
    decrement = ((inverse @ error) ** 2).sum() / 2
    return solution, error, decrement, len(vector) - shifts @ inverse_diagonal


def _invert(lower: Floats) -> None:
    """Invert a lower triangle in place."""
    if len(lower) <= SMALL_TRIANGLE:
        lower[:] = np.linalg.inv(lower.T).T  # an upper triangle is never pivoted
        return
    half = len(lower) // 2
    first, second = lower[:half, :half], lower[half:, half:]
    _invert(first)
    _invert(second)
    lower[half:, :half] = -(second @ lower[half:, :half]) @ first
