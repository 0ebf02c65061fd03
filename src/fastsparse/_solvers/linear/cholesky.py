"""Ridge at one alpha, by a Cholesky factor on the smaller side. None means too few digits."""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._solvers.linear.r_factor import TRUSTED_PIVOT
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, System
from fastsparse._team import Team

SMALL_ORDER = 64  # below this, splitting a matrix costs more than it saves


@dataclass(frozen=True)
class Shifted:
    """The solution of Mx = vector, for M = gram + diag(shifts)."""

    solution: Floats
    error: Floats  # e = vector - Mx
    decrement: float  # e'M⁻¹e / 2
    df: float  # tr(M⁻¹ gram)


def solve_tall(system: System, weights: Floats, alpha: float) -> Answers | None:
    """(A'A + alpha diag(weights)) b = A't, from sums of products, with no copy of X."""
    used = np.flatnonzero((weights < np.inf) & (system.products.diagonal()[:-1] > 0))
    gram, linear = system.products[:-1, :-1], system.products[used, -1]
    if len(used) < system.p:
        gram = gram[np.ix_(used, used)]
    found = _solve_shifted(gram, alpha * weights[used], linear, system.team) if len(used) else None
    if found is None:
        return None
    coef = np.zeros(system.p)
    coef[used] = found.solution
    loss = system.null_loss + float(found.solution @ (gram @ found.solution / 2 - linear))
    return Answers.of_one(coef, max(loss, 0.0), found.decrement, found.df)


def solve_wide(standard: Standard, alpha: float) -> Answers | None:
    """c = B'(BB' + alpha)⁻¹t."""
    operator, shifts = standard.operator, np.full(standard.operator.n_rows, alpha)
    found = _solve_shifted(operator.row_products(), shifts, standard.target, standard.system.team)
    if found is None:
        return None
    loss = ((alpha * found.solution + found.error) ** 2).sum() / 2
    coef, excess = operator.correlate(found.solution), (found.error**2).sum() / 2
    return Answers.of_one(coef, loss, excess, found.df)


def interpolate(standard: Standard) -> Floats | None:
    """The exact fit of least norm, c = B'(BB')⁻¹t, if only centring makes B's rows dependent."""
    operator, system = standard.operator, standard.system
    products = operator.row_products()
    if system.problem.fit_intercept:  # which leaves one null direction, that t has no share in
        roots = np.sqrt(system.observations.unit_weights())
        products += np.outer(products.diagonal().mean() * roots, roots)
    found = _solve_shifted(products, np.zeros(system.n), standard.target, system.team)
    return operator.correlate(found.solution) if found else None


def _solve_shifted(gram: Floats, shifts: Floats, vector: Floats, team: Team) -> Shifted | None:
    inverse, diagonal = gram.copy(), gram.diagonal() + shifts
    np.fill_diagonal(inverse, diagonal)
    try:
        _invert_factor(inverse, team)
    except np.linalg.LinAlgError:
        return None
    inverse_diagonal = np.einsum("ij,ij->j", inverse, inverse)
    if not (inverse_diagonal * diagonal).max() < 1 / TRUSTED_PIVOT:
        return None
    solution = (inverse @ vector) @ inverse
    solution += (inverse @ (vector - gram @ solution - shifts * solution)) @ inverse
    error = vector - gram @ solution - shifts * solution
    decrement = ((inverse @ error) ** 2).sum() / 2
    return Shifted(solution, error, decrement, float(len(vector) - shifts @ inverse_diagonal))


def _invert_factor(matrix: Floats, team: Team) -> None:
    """Replace LL' by L⁻¹. NumPy has no triangular inverse, so this is made of its products."""
    if len(matrix) <= SMALL_ORDER:
        upper = np.linalg.cholesky(matrix).T
        matrix[:] = np.linalg.inv(upper).T  # an upper triangle is never pivoted
        return
    half = len(matrix) // 2
    first, below, second = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    _invert_factor(first, team)
    factor = team.multiply(below, first.T)
    second -= factor @ factor.T
    _invert_factor(second, team)
    below[:] = team.multiply(second, team.multiply(factor, -first))
    matrix[:half, half:] = 0
