"""A dense X, centred and rounded to int8: an eighth of the memory to read on each pass."""

from functools import partial

import numpy as np

from fastsparse._arrays import Estimates, Floats
from fastsparse._design.matrix import Survey
from fastsparse._kernels.design import quantised as kernels
from fastsparse._kernels.design.reader import Reader
from fastsparse._team import Team

RESIDUAL_NORM = 32_000  # fits int16, and by Cauchy-Schwarz keeps a sum with int8 within int32


class QuantisedCopy:
    """Making one also measures the columns' means, and their sums of squares about them."""

    def __init__(self, reader: Reader, n: int, p: int, team: Team) -> None:
        self._bands = -(-n // reader.panel_height(1))
        height = -(-n // self._bands)
        height += -height % (32 if n <= 32 else 64)
        self._bands = -(-n // height)
        self._codes = np.empty((self._bands * p, height), np.int8)
        statistics = np.empty((5, self._bands * p))
        kernel = partial(kernels.make, reader, self._codes, statistics)
        team.split(kernel, len(self._codes), 6 * n * p)

        anchors, offsets, squares, steps, errors = statistics.reshape(5, -1, p)
        counts = np.minimum(n - height * np.arange(self._bands), height).astype(float)
        with np.errstate(all="ignore"):  # the caller has yet to refuse what is not finite
            shifts = (anchors - anchors[0]) + offsets
            shift = np.einsum("b,bj->j", counts / n, shifts)
            self.means = anchors[0] + shift
            self.squares = squares.sum(axis=0) + np.einsum("b,bj->j", counts, (shifts - shift) ** 2)
            errors = np.sqrt(np.einsum("bj,bj->j", errors, errors))
            spreads, constant = np.sqrt(self.squares), np.sqrt(n) * np.abs(self.means)
            units = np.where(spreads + constant > 0, spreads + constant, 1)
            residual_error = np.sqrt(n) / 2 / RESIDUAL_NORM
            slack = errors + (spreads + errors) * residual_error + 1e-15 * np.sqrt(n) * constant
            self.survey = Survey(units, slack / units, spreads / units, n)
            self._steps = (steps / (units * RESIDUAL_NORM)).ravel()
            self._means = ((anchors + offsets) / units).ravel()

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        n_rhs, p, padded = len(residuals), len(self.means), self._bands * self._codes.shape[1]
        rounded, totals = np.zeros((n_rhs, padded), np.int16), np.zeros((self._bands, n_rhs + 3))
        kernels.round_residuals(residuals, RESIDUAL_NORM, rounded, totals)
        out = np.empty((n_rhs, p), np.float32)
        copy = self._codes, self._steps, self._means
        work = (padded + 32) * p * (3 + n_rhs) / 12
        team.split(partial(kernels.correlate, *copy, rounded, totals, out), p, work)
        return out
