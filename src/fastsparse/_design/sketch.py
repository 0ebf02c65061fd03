"""A dense X, centred and rounded to int8: an eighth of the memory to read on each pass."""

from functools import partial

import numpy as np

from fastsparse._arrays import Estimates, Floats
from fastsparse._design.matrix import Survey
from fastsparse._kernels import sketch as kernels
from fastsparse._kernels.source import Source
from fastsparse._team import Team

# The rows for which one is made: with fewer, padding makes it large, and with more, its sums could
# overflow.
SKETCH_ROWS = range(12, 2**18)

RESIDUAL_NORM = 32_000  # fits int16, and by Cauchy-Schwarz keeps a sum with int8 within int32


class Sketch:
    """Making one also measures the columns' means, and their sums of squares about them."""

    def __init__(self, source: Source, n: int, p: int, team: Team) -> None:
        self._levels = np.empty((p, n + -n % (32 if n <= 32 else 64)), np.int8)
        statistics = np.empty((4, p))
        team.split(partial(kernels.make, source, self._levels, statistics), p, 6 * n * p)
        self.means, self.squares, steps, errors = statistics
        with np.errstate(all="ignore"):  # the caller has yet to refuse what is not finite
            spreads, level = np.sqrt(self.squares), np.sqrt(n) * np.abs(self.means)
            units = np.where(spreads + level > 0, spreads + level, 1)
            residual_error = np.sqrt(n) / 2 / RESIDUAL_NORM
            slack = errors + (spreads + errors) * residual_error + 1e-15 * np.sqrt(n) * level
            self.survey = Survey(units, slack / units, spreads / units, n)
            self._scaled = steps / (units * RESIDUAL_NORM), self.means / units

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        (p, padded), lanes = self._levels.shape, len(residuals)
        rounded, out = np.zeros((lanes, padded), np.int16), np.empty((lanes, p), np.float32)
        kernels.round_residuals(residuals, RESIDUAL_NORM, rounded)
        totals = residuals.sum(axis=1)
        kernel = partial(kernels.correlate, self._levels, *self._scaled, rounded, totals, out)
        team.split(kernel, p, (padded + 32) * p * (3 + lanes) / 12)
        return out
