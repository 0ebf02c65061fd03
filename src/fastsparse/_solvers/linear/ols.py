"""Least squares of least norm, with its rank and standard errors."""

from dataclasses import dataclass

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._kernels.solvers.coordinate_descent import negligible_share
from fastsparse._solvers.linear import cholesky, krylov
from fastsparse._solvers.linear.r_factor import RFactor, find_r_factor, lengths
from fastsparse._solvers.linear.spectrum import decompose
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, LinearSolutions, System
from fastsparse._solvers.problem import Effort

LARGEST_INVERSE = 1 << 28  # numbers in the pseudo-inverse that a wide X's standard errors need
INTERPOLATED = 1e-29  # of the null loss: residuals that are rounding error
NEARLY_INTERPOLATED = 1e-20  # or that one correction will make so

# Sums of products are refined against X if they would lose more than this factor in accuracy.
TOLERATED_LOSS = 1e4


@dataclass(frozen=True)
class LeastSquares:
    solutions: LinearSolutions
    rank: int | None
    sigma: float
    std_errors: Floats
    intercept_std_error: float


def solve_ols(system: System, effort: Effort) -> LeastSquares:
    weights, alphas, count = np.ones(system.p), np.zeros(1), system.problem.count
    if system.rows is not None and not strategy.factorises(system.order, strategy.ORDER_FOR_RANK):
        standard, limit = Standard(system, weights, compress=False), krylov.Limit(effort.max_iter)
        answers, whitener = krylov.iterate(standard, alphas, effort.tol, limit), None
    else:
        answers, whitener = _solve_tall(system, effort.tol) if system.tall else _solve_wide(system)

    rank, intercept = float(answers.df[0]), system.problem.fit_intercept
    solved = system.checked(system.solutions(answers, alphas, weights), weights, effort)
    spare = count - rank - intercept
    is_known = spare > 0 and (system.has_rows or solved.gaps[0] <= effort.tol)
    variance = 2 * solved.losses[0] / spare if is_known else np.nan  # σ² / n
    if whitener is None:
        whitener = np.full((system.p, 1), np.nan)
    return LeastSquares(
        solved,
        None if np.isnan(rank) else round(rank),
        float(np.sqrt(count * variance)),
        np.sqrt(variance * np.einsum("ij,ij->i", whitener, whitener)),
        float(np.sqrt(variance * (1 + ((system.means @ whitener) ** 2).sum())))
        if intercept
        else 0.0,
    )


def _solve_wide(system: System) -> tuple[Answers, Floats | None]:
    standard = Standard(system, np.ones(system.p), compress=False)
    if exact := _interpolate(standard):  # the usual case, in a fraction of the spectrum's time
        return exact, None
    spectrum = decompose(standard.operator, standard.squares, system.team)
    answers, rank = spectrum.solve(standard, np.zeros(1)), len(spectrum.squares)
    if rank + system.problem.fit_intercept < system.n:  # the rows say if nothing real was dropped
        answers.excesses[0] = np.inf
    if rank + system.problem.fit_intercept == system.n or rank * system.p > LARGEST_INVERSE:
        return answers, None
    return answers, spectrum.right().T / spectrum.squares


def _interpolate(standard: Standard) -> Answers | None:
    system = standard.system
    allowed, limit = INTERPOLATED * system.null_loss, krylov.trial(system, 1, share=1 / 2)
    coef = krylov.interpolate(standard, allowed, limit) if limit else None
    if coef is None and (coef := cholesky.interpolate(standard)) is None:
        return None
    loss = ((standard.target - standard.operator.times(coef)) ** 2).sum() / 2
    rank = system.n - system.problem.fit_intercept
    return (
        Answers.of_one(coef, loss, loss, rank)
        if loss <= NEARLY_INTERPOLATED * system.null_loss
        else None
    )


def _solve_tall(system: System, tol: float) -> tuple[Answers, Floats]:
    """Also returns a W for which AW is orthonormal, so that WW' is an inverse of A'A."""
    qr = find_r_factor(system, np.arange(system.p))
    whitener, norms = qr.inverse(), lengths(system.squares)
    inflation = ((whitener * norms[:, None]) ** 2).sum(axis=1).max()
    whitener = _of_least_norm(qr, whitener, norms + np.abs(system.means), tol)
    coef = whitener @ qr.target
    excess = ((qr.target - qr.factor @ coef) ** 2).sum() / 2
    is_inexact = inflation * system.null_loss > TOLERATED_LOSS * qr.least_loss
    if qr.hides_gain or (system.has_rows and is_inexact):
        excess = np.inf
    return Answers.of_one(coef, qr.least_loss, excess, len(qr.basis)), whitener


def _of_least_norm(qr: RFactor, basic: Floats, norms: Floats, tol: float) -> Floats:
    """Without its part along the null directions, unless rounding in X would then spoil the fit.

    That takes a short column which is the difference of long ones.
    """
    null = qr.null_directions()
    if not null.size:
        return basic
    used, sizes, least = null.any(axis=1), np.linalg.norm(null, axis=0), basic.copy()
    unit = null[used] / sizes
    for _ in range(2):
        least[used] -= unit @ np.linalg.lstsq(unit, least[used], rcond=None)[0]
    before, after = (
        np.finfo(float).eps * norms @ np.abs(own @ qr.target) for own in (basic, least)
    )
    harmless = negligible_share(tol) * np.sqrt(qr.least_loss)
    return least if after <= max(harmless, 100 * before) else basic
