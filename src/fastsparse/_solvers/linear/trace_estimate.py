"""Degrees of freedom on supports too large to factorise, by Hutchinson's estimator.

The trace of the hat matrix is the mean of z'Hz for random signs z, and Hz is the fit to z.
"""

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Mask
from fastsparse._blas import one_blas_thread
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.linear.trace import ActiveSets
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._team import Team

PROBES = 16  # the error falls with their root, and is some 0.3% of a df of 2,000
MOST_ITERATIONS, CHECKED_EVERY = 2000, 10
SETTLED = 0.02  # of the standard error: iterations that add no more than this are the last


def prefers_estimate(data: Observations, free: Mask) -> bool:
    """By X's values, and not by how they are stored."""
    cubes = (np.minimum(free.sum(axis=1, dtype=float), data.n_rows) ** 3).sum()
    return strategy.estimates_df(cubes, lambda: free.sum(axis=0) @ data.matrix.count_nonzero())


def estimate_traces(problem: Problem, active_sets: ActiveSets) -> Floats:
    """The estimates, and their standard errors. All models share the probes, and so their luck."""
    with one_blas_thread(), Team() as team:
        system = System(problem, team)
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (PROBES, system.n))
        samples = np.zeros((len(active_sets.alphas), PROBES))
        for model in np.flatnonzero(active_sets.free.any(axis=1)).tolist():
            for share, alpha in (
                (1 - active_sets.relax, active_sets.alphas[model]),
                (active_sets.relax, 0.0),
            ):
                if share:
                    samples[model] += share * _fitted(system, active_sets, model, alpha, probes)
    return np.array([samples.mean(axis=1), samples.std(axis=1, ddof=1) / np.sqrt(PROBES)])


def _fitted(
    system: System, active_sets: ActiveSets, model: int, alpha: float, probes: Floats
) -> Floats:
    """z'A(A'A + D)⁻¹A'z for each probe z, which conjugate gradients approach from below."""
    support = active_sets.free[model].nonzero()[0]
    operator = system.gather(support)
    diagonal = alpha * active_sets.diagonals[model % len(active_sets.diagonals), support]
    radials, squares = active_sets.radial_rows(model, support, alpha), operator.squares() + diagonal
    inverses = (squares > 0) / np.where(squares > 0, squares, 1)
    residual = operator.correlate(probes)
    search = inverses * residual
    sizes, totals, earlier = np.einsum("ij,ij->i", residual, search), np.zeros(PROBES), 0.0
    least = 1e-20 * sizes
    for iteration in range(1, MOST_ITERATIONS):
        product = operator.correlate(operator.times(search)) + diagonal * search
        if radials is not None:
            product -= (radials.T @ (radials @ search.T)).T
        energies = np.einsum("ij,ij->i", search, product)
        steps = np.divide(
            sizes, energies, out=np.zeros(PROBES), where=(sizes > least) & (energies > 0)
        )
        totals += steps * sizes
        residual -= steps[:, None] * product
        sizes, before = np.einsum("ij,ij,j->i", residual, residual, inverses), sizes
        search = inverses * residual + (sizes / (before + (before == 0)))[:, None] * search
        if iteration % CHECKED_EVERY == 0:
            if totals.mean() - earlier <= SETTLED * totals.std() / np.sqrt(PROBES) + 1e-9:
                break
            earlier = totals.mean()
    return totals
