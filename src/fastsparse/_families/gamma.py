"""Gamma regression."""

from typing import Any, Self

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._checks.responses import Rows, read_numbers
from fastsparse._checks.values import require
from fastsparse._families.family import Family, log_mean_exp
from fastsparse._kernels.losses.gamma import GammaLoss


class Gamma(Family):
    """Positive amounts whose deviation grows in step with their mean, with a log link."""

    name, loss, has_ratios = "gamma", GammaLoss, True

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        amounts, is_dropped = read_numbers(y, n), np.ones(n, bool)
        is_dropped[kept] = False
        require("y", amounts, (amounts > 0) | is_dropped, "positive for the gamma family")
        return amounts[kept], self

    def mean(self, linear: Floats) -> Floats:
        return np.exp(linear)

    def variance(self, means: Floats) -> Floats:
        return means**2

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        t = np.minimum(np.log(y) - linear, 300)  # its square stays finite
        return 2 * (np.expm1(t) - t)

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        return log_mean_exp(np.log(y) - offset, weights)
