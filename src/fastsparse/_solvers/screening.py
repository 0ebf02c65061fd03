"""The check of the columns outside a working set, and the choice of those to bring in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices, Mask
from fastsparse._design.matrix import Matrix
from fastsparse._kernels.screening import screen
from fastsparse._solvers.penalties import Penalty
from fastsparse._team import Team

MAX_EXTRAPOLATION = 2.0  # times the distance between the two gradients; further is mostly noise


@dataclass(frozen=True)
class Scan:
    """Estimated gradients of every column, at each of some residuals."""

    directions: Floats  # the residuals, scaled to length 1
    lengths: Floats
    estimates: Estimates


def scan_together(matrix: Matrix, batches: Sequence[Floats], team: Team) -> list[Scan]:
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

    def __init__(self, matrix: Matrix, penalty: Penalty, team: Team) -> None:
        self._matrix, self._team = matrix, team
        self._survey = matrix.survey(team)
        up, down = penalty.reciprocal_thresholds()
        self._up = up * self._survey.units
        self._down = self._up if np.array_equal(up, down) else down * self._survey.units
        self._suspect: Mask = np.empty(len(self._up), bool)
        self.forecast: Estimates = np.empty(len(self._up), np.float32)

    def largest_pressure(self, scan: Scan) -> float:
        """About the least alpha that holds every column at the scan's first residual."""
        z = scan.estimates[0]
        return float(scan.lengths[0] * max((z * self._up).max(), -(z * self._down).min(), 0))

    def look(self, scan: Scan, alphas: Floats, ahead: float, earlier: "Gradient | None") -> None:
        """Find the suspects at these alphas, and forecast each column's pressure at alpha ahead."""
        latest_scale, earlier_scale, earlier_estimates = scan.lengths[-1], 0.0, scan.estimates[-1]
        if earlier is not None and earlier.alpha > alphas[-1] > ahead:
            distance = min((alphas[-1] - ahead) / (earlier.alpha - alphas[-1]), MAX_EXTRAPOLATION)
            latest_scale *= 1 + distance
            earlier_scale, earlier_estimates = -distance * earlier.length, earlier.estimates
        kernel = partial(
            screen, scan.estimates, scan.lengths / alphas, self._survey.slack, self._up, self._down,
            earlier_estimates, earlier_scale / ahead, latest_scale / ahead,
            self._suspect.view(np.uint8), self.forecast,
        )  # fmt: skip
        self._team.split(kernel, len(self._up), (8 + len(alphas)) * 2 * len(self._up))

    def check(self, scan: Scan, alphas: Floats, members: Indices) -> tuple[Floats, Indices]:
        """After `look`: recheck in float64 the suspects that are not members.

        Returns the largest pressure outside at each alpha, and the violators.
        """
        self._suspect[members] = False
        suspects = self._suspect.nonzero()[0]
        if not len(suspects):
            return np.zeros(len(alphas)), suspects
        z = self._matrix.correlate(scan.directions, suspects, self._team)
        z /= self._survey.units[suspects]
        rounding = 4 * np.finfo(float).eps
        pressures = np.maximum(
            (rounding + z) * self._up[suspects], (rounding - z) * self._down[suspects]
        )
        pressures *= (scan.lengths / alphas)[:, None]
        return pressures.max(axis=1), suspects[pressures.max(axis=0) > 1]


@dataclass(frozen=True)
class Gradient:
    """One row of a scan, kept to extrapolate from."""

    alpha: float
    length: float
    estimates: Estimates
