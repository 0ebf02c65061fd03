"""The check of the columns outside a working set, and the choice of those to bring in."""

from copy import copy
from functools import cached_property, partial

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.matrix import Scannable
from fastsparse._kernels.solvers import screening as kernels
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.screening.scan import Correlations, Probe, Scan
from fastsparse._team import Team

ROUNDING = 1e-15  # of a float64 correlation, relative to the norms of its column and residual
MAX_EXTRAPOLATION = 4.0  # times the distance between the two correlations; further is mostly noise

# The KKT ratio that a probe's leftovers may add to a typical column. With more, a pass has fewer
# directions to multiply by, but leaves more columns to be looked at again.
BLUR = 0.06


class Screen:
    """Compares correlations with a penalty's thresholds, by the rule in `screening.pyx`.

    It keeps nothing of any one run, so runs with the same penalty share it.
    """

    def __init__(self, matrix: Scannable, penalty: Penalty, team: Team) -> None:
        self.matrix, self._penalty, self._team = matrix, penalty, team
        self._survey = matrix.survey(team)
        up, down = penalty.reciprocal_thresholds()
        units = self._survey.units * (self._survey.slack > 0)  # nothing moves a column of zeros
        self._up = up * units
        self._down = self._up if np.array_equal(up, down) else down * units

    def without_copies(self, weights: Floats) -> Screen:
        """For a run with these weights. A column that another dominates is never a violator first.

        Such copies would crowd the working set, and make its Hessian singular.
        """
        if not (self._penalty.needs_no_copies and strategy.drops_copies(self.matrix.shape)):
            return self
        dominated = self.matrix.dominated(weights, self._up / self._survey.units)
        if dominated is None or not dominated.any():
            return self
        own = copy(self)
        own._up = own._down = self._up * ~dominated
        return own

    def probe(self, residuals: Floats, levels: Floats | None = None) -> Probe:
        """What to scan for these residuals. Without their levels, nothing of them is left over."""
        allowed: Floats = np.zeros(len(residuals))
        if levels is not None and len(levels) > 1 and not self._survey.exact:
            allowed = self._allowance * levels
        return Probe.of(residuals, allowed, self._survey.height)

    @cached_property
    def _allowance(self) -> float:
        """The length of a leftover that adds BLUR at a level of 1. Long columns count the most."""
        reach = np.maximum(self._up, self._down) * self._survey.spreads
        if not (longest := reach.max()):
            return 0.0
        reach /= longest
        squares = reach * reach
        return float(BLUR * squares.sum() / (longest * np.einsum("j,j", squares, reach)))

    def largest_kkt_ratio(self, scan: Scan) -> float:
        """About the least level that holds every column at the scan's only residual."""
        steepest = float(max(self._up.max(), self._down.max()))  # keeps the forecast within float32
        if not steepest:
            return 0.0
        correlation = Correlations(steepest, 1, scan.estimates[0])
        if not (
            largest := float((own := self._own_forecast(correlation, correlation, steepest)).max())
        ):
            return 0.0
        own /= largest  # a group's ratio is only near enough to proportional about 1
        largest *= float(self._penalty.pooled(own, slice(None)).max())
        return largest * steepest * scan.probe.lengths[0]

    def forecast(self, latest: Correlations, earlier: Correlations, ahead: float) -> Estimates:
        """Each column's greatest KKT ratio up to the level ahead, going by two solutions."""
        return self._penalty.pooled(self._own_forecast(latest, earlier, ahead), slice(None))

    def _own_forecast(self, latest: Correlations, earlier: Correlations, ahead: float) -> Estimates:
        distance = 0.0
        if earlier.level > latest.level > ahead:
            distance = (latest.level - ahead) / (earlier.level - latest.level)
            distance = min(distance, MAX_EXTRAPOLATION)
        kkt_ratios = np.empty(len(self._up), np.float32)
        kernels.forecast(
            latest.estimates, earlier.estimates, latest.length / latest.level,
            (1 + distance) * latest.length / ahead, -distance * earlier.length / ahead,
            self._up, self._down, kkt_ratios,
        )  # fmt: skip
        return kkt_ratios

    def check(self, scan: Scan, levels: Floats, members: Indices) -> tuple[Floats, Indices]:
        """The largest KKT ratio outside the members at each level, if above 1, and the violators.

        Whatever the estimates cannot clear is computed again in float64, unless they are exact.
        """
        probe, survey, p = scan.probe, self._survey, len(self._up)
        scales, bounds = probe.lengths / levels, np.empty(p)
        kernel = partial(
            kernels.bound_kkt_ratios, scan.estimates, probe.mixtures, probe.errors, scales,
            survey.slack, survey.spreads, self._up, self._down, bounds,
        )  # fmt: skip
        self._team.split(kernel, p, (16 + probe.mixtures.size / 2) * p)
        bounds[members] = 0
        suspects = (self._penalty.pooled(bounds, slice(None)) > 1).nonzero()[0]
        if not len(suspects):
            return np.zeros(len(levels)), suspects
        correlations, errors = self._look_again(scan, suspects)
        own_ratios = np.maximum(
            (errors + correlations) * self._up[suspects],
            (errors - correlations) * self._down[suspects],
        )
        kkt_ratios = self._penalty.pooled(own_ratios * scales[:, None], suspects)
        return kkt_ratios.max(axis=1), suspects[kkt_ratios.max(axis=0) > 1]

    def _look_again(self, scan: Scan, columns: Indices) -> tuple[Floats, Floats | float]:
        """Their correlations at each residual, in the units of the estimates, and their errors."""
        probe = scan.probe
        if self._survey.exact:
            estimates = scan.estimates[:, columns]
            sizes = np.einsum("lk,kj->lj", np.abs(probe.mixtures), np.abs(estimates))
            errors = kernels.FLOAT32_ROUNDING * sizes + (ROUNDING + probe.errors[:, :1])
            return np.einsum("lk,kj->lj", probe.mixtures, estimates), errors
        correlations = self.matrix.correlate(probe.residuals, columns, self._team)
        correlations /= self._survey.units[columns]
        correlations /= (probe.lengths + (probe.lengths == 0))[:, None]
        return correlations, ROUNDING
