"""Least squares."""

from typing import Any, Self

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._checks.responses import Rows, read_numbers
from fastsparse._checks.values import as_array
from fastsparse._families.family import Family, weighted_mean
from fastsparse._kernels.losses.gaussian import GaussianLoss


class Gaussian(Family):
    """Numbers, fitted by least squares."""

    name, loss, is_least_squares = "gaussian", GaussianLoss, True
    adjective = ""

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        try:
            return read_numbers(y, n)[kept], self
        except TypeError as error:
            if not isinstance(as_array(y).flat[0], str):
                raise
            hint = "for labels, lasso, ridge and concave take family='binomial' or 'multinomial'"
            raise TypeError(f"{error}; {hint}") from None

    def mean(self, linear: Floats) -> Floats:
        return linear

    def variance(self, means: Floats) -> Floats:
        return np.ones(np.shape(means))

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        return (y - linear) ** 2

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        return weighted_mean(y - offset, weights)

    def spread(self, y: Floats, weights: Floats, centred: bool) -> float:
        centre = weighted_mean(y, weights) * centred
        return float(weighted_mean((y - centre) ** 2, weights).sum()) / 2


GAUSSIAN = Gaussian()
