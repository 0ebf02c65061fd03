"""Least squares of least norm, with its rank and standard errors."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.block import DenseBlock
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.linear import cholesky, krylov
from fastsparse._solvers.linear.root import Root, find_root, lengths
from fastsparse._solvers.linear.spectrum import decompose
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, LinearSolutions, System
from fastsparse._solvers.problem import Effort

LARGEST_ORDER = 8000  # beyond, it iterates, and learns neither the rank nor the standard errors
LARGEST_INVERSE = 1 << 28  # numbers in the pseudo-inverse that a wide X's standard errors need
EXTENDED_ENTRIES = 100_000  # an X this small is refined in extended precision, at 10 ns an entry
REFINEMENTS = 2
INTERPOLATED = 1e-20  # of the null loss: residuals of ten digits, so that no more are worth seeking

# Sums of products are refined against X if they would lose more than this factor in accuracy.
TOLERATED_LOSS = 1e4

# From coefficients: the gradient, the loss, and the intercept if it has more digits than usual.
Measure = Callable[[Floats], tuple[Floats, float, Floats | None]]


@dataclass(frozen=True)
class LeastSquares:
    solutions: LinearSolutions
    rank: int | None
    sigma: float
    std_errors: Floats
    intercept_std_error: float


def solve_ols(system: System, effort: Effort) -> LeastSquares:
    weights, alphas = np.ones(system.p), np.zeros(1)
    if system.rows is not None and system.order > LARGEST_ORDER:
        standard, limit = Standard(system, weights, compress=False), krylov.Limit(effort.max_iter)
        answers, whitener = krylov.iterate(standard, alphas, effort.tol, limit), None
    else:
        answers, whitener = _solve_tall(system) if system.tall else _solve_wide(system)

    rank, intercept = float(answers.df[0]), system.problem.fit_intercept
    spare = system.n - rank - intercept
    variance = 2 * answers.losses[0] / spare if spare > 0 else np.nan  # σ² / n
    if whitener is None:
        whitener = np.full((system.p, 1), np.nan)
    return LeastSquares(
        system.solutions(answers, alphas, weights),
        None if np.isnan(rank) else round(rank),
        float(np.sqrt(system.n * variance)),
        np.sqrt(variance * np.einsum("ij,ij->i", whitener, whitener)),
        float(np.sqrt(variance * (1 + ((system.means @ whitener) ** 2).sum())))
        if intercept
        else 0.0,
    )


def _solve_wide(system: System) -> tuple[Answers, Floats | None]:
    standard = Standard(system, np.ones(system.p), compress=False)
    if exact := _interpolate(standard):  # the usual case, in a fraction of the spectrum's time
        return exact, None
    spectrum = decompose(standard.block, standard.squares)
    answers, rank = spectrum.solve(standard, np.zeros(1)), len(spectrum.squares)
    if answers.excesses[0] > ROUNDING_FLOOR * system.null_loss:  # as on very unequal columns
        standard.target = standard.target - standard.block.times(answers.coefs[0])
        refined = spectrum.solve(standard, np.zeros(1))
        answers = replace(refined, coefs=answers.coefs + refined.coefs)
    if rank + system.problem.fit_intercept == system.n or rank * system.p > LARGEST_INVERSE:
        return answers, None
    return answers, spectrum.right().T / spectrum.squares


def _interpolate(standard: Standard) -> Answers | None:
    system = standard.system
    allowed, limit = INTERPOLATED * system.null_loss, krylov.trial(system, 1, share=1 / 2)
    coef = krylov.interpolate(standard, allowed, limit) if limit else None
    if coef is None and (coef := cholesky.interpolate(standard)) is None:
        return None
    loss = ((standard.target - standard.block.times(coef)) ** 2).sum() / 2
    rank = system.n - system.problem.fit_intercept
    return Answers.of_one(coef, loss, loss, rank) if loss <= allowed else None


def _solve_tall(system: System) -> tuple[Answers, Floats]:
    """Also returns the W in A's row space for which AW is orthonormal, so that WW' = (A'A)⁺.

    For a gradient g, the step WW'g leads to the optimum, which lies ‖W'g‖² / 2 below.
    """
    root = find_root(system, np.arange(system.p))
    rank = len(root.basis)
    whitener = basic = root.inverse()
    if rank < np.count_nonzero(system.products.diagonal()[:-1]):
        block = DenseBlock(root.factor.T)
        spectrum = decompose(block, block.squares())
        whitener = (spectrum.right().T / spectrum.squares) @ spectrum.left

    coef, measure = whitener @ root.target, _measure(system, root, whitener)
    gradient, loss, intercepts = measure(coef)
    for _ in range(REFINEMENTS):
        coef = coef + whitener @ (gradient @ whitener)
        gradient, loss, intercepts = measure(coef)
    # Rounding in a long dependent column can pass for a short one, which the basis is free of.
    if ((gradient @ basic) ** 2).sum() > ROUNDING_FLOOR * system.null_loss:
        coef = coef + basic @ (gradient @ basic)
        gradient, loss, intercepts = measure(coef)
    excess = ((gradient @ basic) ** 2).sum() / 2
    return replace(Answers.of_one(coef, loss, excess, rank), intercepts=intercepts), whitener


def _measure(system: System, root: Root, whitener: Floats) -> Measure:
    """The most accurate way that is worth its cost."""
    products = system.products
    if system.rows is not None and system.n * system.p <= EXTENDED_ENTRIES:
        return _in_extended_precision(system)
    inflation = ((whitener * lengths(products.diagonal()[:-1, None])) ** 2).sum(axis=1).max()
    if system.rows is None or inflation * system.null_loss <= TOLERATED_LOSS * root.least_loss:

        def by_sums(coef: Floats) -> tuple[Floats, float, Floats | None]:
            gradient = products[-1, :-1] - products[:-1, :-1] @ coef
            explained = float(coef @ (products[-1, :-1] + gradient)) / 2
            return gradient, max(system.null_loss - explained, 0), None

        return by_sums
    block = system.gather(np.arange(system.p))

    def by_rows(coef: Floats) -> tuple[Floats, float, Floats | None]:
        residual = system.target - block.times(coef)
        return block.correlate(residual), float(residual @ residual) / 2, None

    return by_rows


def _in_extended_precision(system: System) -> Measure:
    """From X's own values, since even centring them in float64 would cost digits."""
    data = system.observations
    raw = data.matrix.gather(np.ones(system.n), centred=False)
    raw.append(np.arange(system.p), system.team)
    values = np.vstack([raw.as_block(system.team).dense(), data.y]).astype(np.longdouble)
    weights = np.ones(system.n) if data.weights is None else data.weights
    total = weights.sum(dtype=np.longdouble)
    means = np.zeros(len(values), np.longdouble)
    if system.problem.fit_intercept:
        anchors, values = values[:, 0], values - values[:, :1]
        offsets = values @ weights / total
        means, values = anchors + offsets, values - offsets[:, None]

    def measure(coef: Floats) -> tuple[Floats, float, Floats | None]:
        residual = values[-1] - coef @ values[:-1]
        weighted = residual * weights / total
        intercepts = (means[-1:] - coef @ means[:-1]).astype(float)
        return values[:-1] @ weighted, float(residual @ weighted) / 2, intercepts

    return measure
