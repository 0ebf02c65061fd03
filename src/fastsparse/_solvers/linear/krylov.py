"""Ridge from products with B alone: for problems too large to factorise, or quicker without."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from fastsparse._arrays import Floats
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.linear.root import lengths
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers

TOL_SHARE = 0.9  # of tol, for the recurrences; the rest covers their drift from the measured gap
TRIAL_SHARE = 0.1  # of the iterations allowed, after which the rate so far is taken as a forecast

# At an alpha of 0 no dual point is feasible until the gradient vanishes. As in the lasso's
# certificate, it counts as having done so when its cosines are within rounding of 0.
ROUNDING_COSINE = 1e-12


def iterate(
    standard: Standard, alphas: Floats, tol: float, max_iter: int, on_trial: bool = False
) -> Answers:
    """Solve for decreasing alphas. On trial, it gives up once max_iter looks too few."""
    block, target = standard.block, standard.target
    positive = alphas[alphas > 0]
    null_loss = _dot(target, target) / 2
    floor = ROUNDING_FLOOR * standard.system.null_loss

    # The gap of (c, θ) is ‖t - Bc - θ‖² / 2 + ‖B'θ - alpha c‖² / (2 alpha). Either side's
    # equations zero one term by construction, and their residual is the other.
    if block.n_rows <= block.n_columns:
        duals, n_iter = _shifted_gradients(
            lambda vector: block.times(block.correlate(vector)), target, positive,
            lambda overlaps: TOL_SHARE * (tol * positive * overlaps + 2 * floor),
            max_iter, on_trial,
        )  # fmt: skip
        coefs = block.correlate(duals)
        residuals = target - block.times(coefs)
        excesses = _dot(errors := residuals - positive[:, None] * duals, errors) / 2
    else:
        coefs, n_iter = _shifted_gradients(
            lambda vector: block.correlate(block.times(vector)), block.correlate(target), positive,
            lambda overlaps: TOL_SHARE * positive * (tol * (2 * null_loss - overlaps) + 2 * floor),
            max_iter, on_trial,
        )  # fmt: skip
        residuals = target - block.times(coefs)
        errors = block.correlate(residuals) - positive[:, None] * coefs
        excesses = _dot(errors, errors) / (2 * positive)
    losses = _dot(residuals, residuals) / 2

    if zeros := len(alphas) - len(positive):
        coef, loss, excess, more = _least_norm(standard, max_iter)
        coefs, n_iter = np.vstack([coefs, *[coef] * zeros]), n_iter + more
        losses, excesses = np.append(losses, [loss] * zeros), np.append(excesses, [excess] * zeros)
    return Answers(coefs, losses, excesses, np.full(len(alphas), np.nan), n_iter)


def _shifted_gradients(
    multiply: Callable[[Floats], Floats], vector: Floats, shifts: Floats,
    allowed: Callable[[Floats], Floats], max_iter: int, on_trial: bool,
) -> tuple[Floats, int]:  # fmt: skip
    """Conjugate gradients on (M + shift) x = vector, with one product by M for all the shifts.

    Their residuals stay parallel, so each is a ratio times that of the least shift. A system is
    done when its squared residual is at most allowed(vector·x); they finish in decreasing order.
    """
    solutions, searches = np.zeros((len(shifts), len(vector))), np.tile(vector, (len(shifts), 1))
    ratios, earlier_ratios = np.ones((2, len(shifts)))
    overlaps, residual = np.zeros(len(shifts)), vector.copy()
    size = first_size = _dot(vector, vector)
    earlier_step, carry, done = 1.0, 0.0, 0
    for iteration in range(max_iter):
        goals = allowed(overlaps)
        while done < len(shifts) and ratios[done] ** 2 * size <= goals[done]:
            done += 1
        if done == len(shifts):
            return solutions, iteration
        if on_trial and iteration > 1 + TRIAL_SHARE * max_iter:
            forecast = first_size * min(size / first_size, 1) ** (max_iter / iteration)
            if forecast > goals[-1]:
                return solutions, iteration

        product = multiply(searches[-1]) + shifts[-1] * searches[-1]
        step = size / _dot(searches[-1], product)
        residual -= step * product
        now, before = ratios[done:], earlier_ratios[done:]
        growth = 1 + step * (shifts[done:] - shifts[-1])
        change = 1 / (growth + step * carry / earlier_step * (1 - now / before))
        solutions[done:] += (step * change)[:, None] * searches[done:]
        overlaps[done:] += step * change * now**2 * size
        earlier_step, earlier_size, size = step, size, _dot(residual, residual)
        carry = size / earlier_size
        before[:], now[:] = now, now * change
        searches[done:] *= (carry * change**2)[:, None]
        searches[done:] += now[:, None] * residual
    return solutions, max_iter


def _least_norm(standard: Standard, max_iter: int) -> tuple[Floats, float, float, int]:
    """LSQR from 0 stays in B's row space, so it ends at the solution of least norm."""
    block, target = standard.block, standard.target
    shape = block.n_rows, block.n_columns
    operator = LinearOperator(shape, block.times, block.correlate, dtype=float)
    coef, _, n_iter, *_ = lsqr(
        operator, target, atol=1e-16, btol=1e-14, conlim=0, iter_lim=max_iter
    )
    residual = target - block.times(coef)
    loss = float(_dot(residual, residual)) / 2
    cosines = np.abs(block.correlate(residual)) / lengths(standard.squares * _dot(target, target))
    return coef, loss, 0.0 if cosines.max() <= ROUNDING_COSINE else loss, n_iter


def _dot(first: Floats, second: Floats) -> Any:
    """Without BLAS, whose idle threads would take cores from a sparse product's."""
    return np.einsum("...i,...i->...", first, second)
