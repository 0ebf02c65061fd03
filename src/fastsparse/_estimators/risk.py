"""The bias and variance of predictions, when y = truth + independent noise of one variance."""

from collections.abc import Callable

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.matrix import DesignMatrix
from fastsparse._solvers.linear.ridge import Ridge, SpectralGrid


def exact_parts(
    ridge: Ridge, grid: Floats | SpectralGrid, new: DesignMatrix, truth: Floats, sigma: float
) -> tuple[Floats, Floats, Floats]:
    """The alphas, squared biases and variances, for a ridge problem whose y has no noise.

    The fit is linear in y, so that fit is the average one. Noise reaches it independently along
    each orthonormal direction of the centred rows' space, and through the intercept.
    """
    system, (standard, spectrum) = ridge.system, ridge.factorise()
    average = ridge.follow(standard, spectrum, grid)
    fitted = new.predict(average.columns, average.coefs, system.team) + average.intercepts

    def spread(coefs: Floats) -> Floats:
        moved = new.predict(average.columns, coefs, system.team) - coefs @ system.means
        return (moved**2).mean(axis=0)

    free, penalised = len(standard.free_basis), standard.operator.n_columns
    unshrunk = spread(standard.expand(np.zeros((free, penalised)), np.eye(free))).sum()
    shrunk = spread(standard.expand(spectrum.right(), np.zeros(free)))
    shrunk = (spectrum.squares + average.alphas[:, None]) ** -2 @ shrunk
    variance = sigma**2 / system.n * (system.problem.fit_intercept + unshrunk + shrunk)
    return average.alphas, ((fitted - truth[:, None]) ** 2).mean(axis=0), variance


def simulated_parts(draw: Callable[[], Floats], truth: Floats, count: int) -> tuple[Floats, Floats]:
    """Unbiased estimates from count draws of predictions, which have a column for each model."""
    mean = draw()
    squares = np.zeros(mean.shape[1])
    for seen in range(2, count + 1):
        change = draw() - mean
        mean += change / seen
        squares += (change**2).mean(axis=0) * (seen - 1) / seen
    variance = squares / (count - 1)
    bias_squared = ((mean - truth[:, None]) ** 2).mean(axis=0) - variance / count
    return np.maximum(bias_squared, 0), variance
