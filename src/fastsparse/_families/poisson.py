"""Poisson regression."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats
from fastsparse._checks.responses import Rows, read_numbers
from fastsparse._checks.values import require
from fastsparse._families.family import Family, log_mean_exp, weighted_mean, x_log_x
from fastsparse._kernels.losses.poisson import PoissonLoss

LEAST_SPREAD = 1e-10  # of the mean count: what a constant y's null loss is taken for


class Poisson(Family):
    """Counts or rates, with a log link."""

    name, loss, unbounded = "poisson", PoissonLoss, "single out rows whose counts are all 0"
    adjective, has_scale, has_ratios = "Poisson", False, True

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        if not (counts := self.read_held_out(y, n, kept)).any():
            raise ValueError("y is 0 in every row, so the poisson family has no finite fit")
        return counts, self

    def read_held_out(self, y: Any, n: int, kept: Rows) -> Floats:
        counts = read_numbers(y, n)
        require("y", counts, counts >= 0, "non-negative counts for the poisson family")
        return counts[kept]

    def mean(self, linear: Floats) -> Floats:
        return np.exp(linear)

    def variance(self, means: Floats) -> Floats:
        return means

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        t = np.minimum(linear - np.log(np.where(y > 0, y, 1)), 300)  # its square stays finite
        return 2 * np.where(y > 0, y * (np.expm1(t) - t), np.exp(t))

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        return np.log(weighted_mean(y, weights)) - log_mean_exp(offset, weights)

    def strata(self, y: Floats) -> NDArray[Any] | None:
        return y > 0

    def spread(self, y: Floats, weights: Floats, centred: bool) -> float:
        mean = float(weighted_mean(y, weights))
        return max(float(weighted_mean(x_log_x(y / (mean or 1)), weights)), LEAST_SPREAD) * mean
