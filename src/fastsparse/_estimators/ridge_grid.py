"""Ridge's own grid for the fits that the path solver makes: any family, groups or bounds."""

from dataclasses import replace

import numpy as np

from fastsparse._blas import one_blas_thread
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.ridge import Ridge, SpectralGrid, rough_spectrum, spectrum_alphas
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._team import Team

LARGEST_ORDER, MOST_ENTRIES = 1500, 1e8  # beyond, the spectrum could cost more than the path


def ridge_grid(
    problem: Problem, penalty: ElasticNet, grid: SpectralGrid, team: Team
) -> DefaultGrid:
    """It spans the spectrum of the loss's Hessian at the null model."""
    data, p, curvature = problem.data, problem.n_features, problem.null_curvature()
    if isinstance(data, Observations):
        data = Observations(data.matrix, np.zeros(len(data.y)), data.weights)
    factors = np.where(penalty.lower < penalty.upper, penalty.factors, np.inf)
    with one_blas_thread():
        system = System(replace(problem, data=data), team)
        ridge = Ridge(system, factors[:p] if factors.ndim else float(factors), 1)
        if system.order <= LARGEST_ORDER and system.n * p <= MOST_ENTRIES:
            alphas = spectrum_alphas(ridge.factorise()[1], grid)
        else:
            means, variances = system.moments()
            squares = variances if problem.fit_intercept else variances + means**2
            squares = squares[ridge.weights > 0] / ridge.weights[ridge.weights > 0]
            alphas = grid.over(*rough_spectrum(squares, system.order))
    ratio, start = float(alphas[-1] / alphas[0]), (curvature or 1) * float(alphas[0])
    return DefaultGrid(len(alphas), ratio, grid.min_ratio is None, start=start)
