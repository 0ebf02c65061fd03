"""Ridge from products with B alone: for problems too large to factorise, or quicker without."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._solvers.linear.r_factor import lengths, probe
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, System

TOL_SHARE = 0.9  # of tol, for the recurrences; the rest covers their drift from the measured gap
TRIAL_SHARE = 0.1  # of the iterations allowed, after which the rate so far is taken as a forecast

# A unit vector in general position has this share of 1 / n, or less, as its squared part along a
# null direction once in a million.
PROBE_SHARE = 1e-12

PERFECT = 1e-30  # of the null loss: no residual can be told from 0 below it

# At an alpha of 0 no dual point is feasible until the gradient vanishes. It counts as having done
# so when moving each column by this share of its length would make it.
ROUNDING_COSINE = 1e-13
CORRECTIONS = 3  # rounds of LSQR, each on the residual of those before


@dataclass(frozen=True)
class Limit:
    iterations: int
    on_trial: bool = False  # so that it gives up as soon as they look too few


def trial(system: System, cubes: float, share: float = 1.0) -> Limit | None:
    """This share of the time of a Gram matrix and a factorisation of cubes * order³ steps."""
    iterations = strategy.iterations_to_try(system.observations.matrix, cubes, share)
    return Limit(iterations, on_trial=True) if iterations else None


def iterate(standard: Standard, alphas: Floats, tol: float, limit: Limit) -> Answers:
    """Solve for decreasing alphas."""
    operator, target = standard.operator, standard.target
    positive = alphas[alphas > 0]
    floor = PERFECT * standard.system.null_loss

    # The gap of (c, θ) is ‖t - Bc - θ‖² / 2 + ‖B'θ - alpha c‖² / (2 alpha). Either side's
    # equations zero one term by construction, and their residual is the other.
    if operator.n_rows <= operator.n_columns:
        goal = TOL_SHARE * 2 * floor, TOL_SHARE * tol * positive
        duals, n_iter = _shifted_gradients(
            operator.row_products_times, target, positive, goal, limit
        )
        coefs = operator.correlate(duals)
        residuals = target - operator.times(coefs)
        excesses = _dot(errors := residuals - positive[:, None] * duals, errors) / 2
    else:

        def multiply(coef: Floats) -> Floats:
            return operator.correlate(operator.times(coef))

        scale = TOL_SHARE * positive
        goal = scale * (tol * _dot(target, target) + 2 * floor), -scale * tol
        coefs, n_iter = _shifted_gradients(
            multiply, operator.correlate(target), positive, goal, limit
        )
        residuals = target - operator.times(coefs)
        errors = operator.correlate(residuals) - positive[:, None] * coefs
        excesses = _dot(errors, errors) / (2 * positive)
    losses = _dot(residuals, residuals) / 2

    if zeros := len(alphas) - len(positive):
        coef, loss, excess, more = _least_norm(standard, limit.iterations)
        coefs, n_iter = np.vstack([coefs, *[coef] * zeros]), n_iter + more
        losses, excesses = np.append(losses, [loss] * zeros), np.append(excesses, [excess] * zeros)
    return Answers(coefs, losses, excesses, np.full(len(alphas), np.nan), n_iter)


def interpolate(standard: Standard, loss: float, limit: Limit) -> Floats | None:
    """The fit of least norm with at most this loss, if only centring makes B's rows dependent.

    That is so if a vector in general position, once centred, can be fitted too.
    """
    operator, system, zero = standard.operator, standard.system, np.zeros(1)
    roots = np.sqrt(system.observations.unit_weights()) * system.problem.fit_intercept
    test = probe(system.n)
    test -= _dot(test, roots) * roots
    for vector, allowed in (test, PROBE_SHARE / system.n), (standard.target, 2 * loss):
        goal = TOL_SHARE * allowed, 0.0
        [dual], _ = _shifted_gradients(operator.row_products_times, vector, zero, goal, limit)
        if not _dot(errors := vector - operator.row_products_times(dual), errors) <= allowed:
            return None
    return operator.correlate(dual)


def _shifted_gradients(
    multiply: Callable[[Floats], Floats],
    vector: Floats,
    shifts: Floats,
    goal: tuple[Floats | float, Floats | float],
    limit: Limit,
) -> tuple[Floats, int]:
    """Conjugate gradients on (M + shift) x = vector, with one product by M for all the shifts.

    Their residuals stay parallel, so each is a ratio times that of the least shift. A system is
    done when its squared residual is at most goal[0] + goal[1] vector·x, in decreasing order.
    """
    max_iter = limit.iterations
    solutions, searches = np.zeros((len(shifts), len(vector))), np.tile(vector, (len(shifts), 1))
    ratios, earlier_ratios = np.ones((2, len(shifts)))
    overlaps, residual = np.zeros(len(shifts)), vector.copy()
    size = first_size = _dot(vector, vector)
    earlier_step, carry, done = 1.0, 0.0, 0
    for iteration in range(max_iter):
        goals = goal[0] + goal[1] * overlaps
        while done < len(shifts) and ratios[done] ** 2 * size <= goals[done]:
            done += 1
        if done == len(shifts):
            return solutions, iteration
        if limit.on_trial and iteration > 1 + TRIAL_SHARE * max_iter:
            forecast = first_size * min(size / first_size, 1) ** (max_iter / iteration)
            if forecast > goals[-1]:
                return solutions, iteration

        product = multiply(searches[-1]) + shifts[-1] * searches[-1]
        if not (energy := _dot(searches[-1], product)) > 0:  # M is singular, and the shift 0
            return solutions, iteration
        step = size / energy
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
    operator, target = standard.operator, standard.target
    shape = operator.n_rows, operator.n_columns
    wrapped = LinearOperator(shape, operator.times, operator.correlate, dtype=float)
    coef, residual, n_iter = np.zeros(operator.n_columns), target, 0
    for _ in range(CORRECTIONS):
        step, _, more, *_ = lsqr(
            wrapped, residual, atol=1e-16, btol=1e-14, conlim=0, iter_lim=max_iter - n_iter
        )
        coef, n_iter = coef + step, n_iter + more
        residual = target - operator.times(coef)
        loss = float(_dot(residual, residual)) / 2
        cosines = np.abs(operator.correlate(residual)) / lengths(standard.squares * 2 * loss)
        if cosines.max() <= ROUNDING_COSINE:
            return coef, loss, 0.0, n_iter
        if n_iter >= max_iter or loss <= PERFECT * standard.squares @ coef**2:
            break
    return coef, loss, loss, n_iter


def _dot(first: Floats, second: Floats) -> Any:
    """Without BLAS, whose idle threads would take cores from a sparse product's."""
    return np.einsum("...i,...i->...", first, second)
