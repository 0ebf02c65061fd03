"""The check of the columns outside a working set, and the choice of those to bring in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices, Mask
from fastsparse._design.matrix import Scannable
from fastsparse._kernels import screening as kernels
from fastsparse._solvers.penalties import Penalty
from fastsparse._team import Team

ROUNDING = 1e-15  # of a float64 gradient, relative to the norms of its column and residual
FLOAT32_ROUNDING = 6e-8  # relative to the value
MAX_EXTRAPOLATION = 4.0  # times the distance between the two gradients; further is mostly noise


@dataclass(frozen=True)
class Scan:
    """Estimated gradients of every column, at each of some residuals."""

    directions: Floats  # the residuals, scaled to length 1
    lengths: Floats
    estimates: Estimates

    def gradient(self, row: int, level: float) -> "Gradient":
        return Gradient(level, self.lengths[row], self.estimates[row].copy())


@dataclass(frozen=True)
class Gradient:
    """One row of a scan, and the level of the penalty at which it was the solution's."""

    level: float
    length: float
    estimates: Estimates


def scan_together(matrix: Scannable, batches: Sequence[Floats], team: Team) -> list[Scan]:
    """One pass over X for any number of batches of residuals."""
    directions = np.concatenate(batches)
    lengths = np.sqrt(np.einsum("ij,ij->i", directions, directions))
    directions /= (lengths + (lengths == 0))[:, None]
    estimates = matrix.estimate(directions, team)
    scans, start = [], 0
    for batch in batches:
        rows = slice(start, start + len(batch))
        scans.append(Scan(directions[rows], lengths[rows], estimates[rows]))
        start = rows.stop
    return scans


class Screen:
    """Compares gradients with a penalty's thresholds. `_kernels/screening.pyx` has the rule."""

    def __init__(self, matrix: Scannable, penalty: Penalty, team: Team) -> None:
        self._matrix, self._team = matrix, team
        self._survey = matrix.survey(team)
        up, down = penalty.reciprocal_thresholds()
        self._up = up * self._survey.units
        self._down = self._up if np.array_equal(up, down) else down * self._survey.units

    def largest_pressure(self, scan: Scan) -> float:
        """About the least level that holds every column at the scan's first residual."""
        z = scan.estimates[0]
        return float(scan.lengths[0] * max((z * self._up).max(), -(z * self._down).min(), 0))

    def forecast(self, latest: Gradient, earlier: Gradient, ahead: float) -> Estimates:
        """Each column's greatest pressure from now to the level ahead, going by two gradients."""
        distance = 0.0
        if earlier.level > latest.level > ahead:
            distance = (latest.level - ahead) / (earlier.level - latest.level)
            distance = min(distance, MAX_EXTRAPOLATION)
        pressures = np.empty(len(self._up), np.float32)
        kernels.forecast(
            latest.estimates, earlier.estimates, latest.length / latest.level,
            (1 + distance) * latest.length / ahead, -distance * earlier.length / ahead,
            self._up, self._down, pressures,
        )  # fmt: skip
        return pressures

    def check(self, scan: Scan, levels: Floats, members: Indices) -> tuple[Floats, Indices]:
        """The largest pressure outside the members at each level, if above 1, and the violators.

        Whatever the estimates cannot clear is computed again in float64, unless they are exact.
        """
        scales = scan.lengths / levels
        suspect = self._suspects(scan, scales)
        suspect[members] = False
        suspects = suspect.nonzero()[0]
        if not len(suspects):
            return np.zeros(len(levels)), suspects
        if self._survey.exact:
            gradients = scan.estimates[:, suspects].astype(float) * (1 + FLOAT32_ROUNDING)
        else:
            gradients = self._matrix.correlate(scan.directions, suspects, self._team)
            gradients /= self._survey.units[suspects]
        pressures = self._pressures(gradients, scales, suspects)
        return pressures.max(axis=1), suspects[pressures.max(axis=0) > 1]

    def companions(self, columns: Indices) -> Indices:
        """These columns, with any others that must join a working set beside them."""
        return columns

    def _suspects(self, scan: Scan, scales: Floats) -> Mask:
        p = len(self._up)
        suspect, limits = np.empty(p, bool), (self._survey.slack, self._up, self._down)
        kernel = partial(kernels.find_suspects, scan.estimates, scales, *limits, suspect)
        self._team.split(kernel, p, (8 + 2 * len(scales)) * p)
        return suspect

    def _pressures(self, gradients: Floats, scales: Floats, columns: Indices) -> Floats:
        upward, downward = ROUNDING + gradients, ROUNDING - gradients
        pulls = np.maximum(upward * self._up[columns], downward * self._down[columns])
        return pulls * scales[:, None]
