"""One pass over X that estimates every column's correlation at any number of residuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fastsparse._arrays import Estimates, Floats
from fastsparse._design.matrix import Scannable, Survey
from fastsparse._kernels.solvers.screening import FLOAT32_ROUNDING, find_directions
from fastsparse._team import Team


@dataclass(frozen=True)
class Probe:
    """Some residuals, as mixtures of the fewer unit vectors that a pass then multiplies X by.

    Residual l is lengths[l] * (mixtures[l] @ directions + a leftover). Its row of errors holds the
    leftover's length, and its component along a constant.
    """

    residuals: Floats
    lengths: Floats
    directions: Floats
    mixtures: Floats
    errors: Floats

    @classmethod
    def of(cls, residuals: Floats, allowed: Floats, height: int) -> Self:
        """Each residual may be missed by its allowed length. Each output has height rows."""
        count = len(residuals)
        lengths, directions = np.empty(count), np.empty(residuals.shape)
        mixtures, errors = np.empty((count, count)), np.empty((count, 2))
        rank = find_directions(
            residuals.copy(), allowed, height, lengths, directions, mixtures, errors
        )
        return cls(residuals, lengths, directions[:rank], mixtures[:, :rank], errors)


@dataclass(frozen=True)
class Correlations:
    """Estimates for one residual of length 1, and the level at which it was the solution's."""

    level: float
    length: float
    estimates: Estimates


@dataclass(frozen=True)
class Scan:
    probe: Probe
    estimates: Estimates  # a row for each of its directions

    def correlation(self, row: int, level: float) -> Correlations:
        mixture = self.probe.mixtures[row].astype(np.float32)
        estimates = np.einsum("k,kj->j", mixture, self.estimates)
        return Correlations(level, self.probe.lengths[row], estimates)

    def detached(self) -> Scan:
        """Enough to forecast from, without the residuals or the other scans of its pass."""
        probe = replace(self.probe, residuals=np.empty((0, 0)), directions=np.empty((0, 0)))
        return Scan(probe, self.estimates.copy())

    def slack(self, row: int, survey: Survey) -> Floats:
        """How far the estimates in that row's correlation may be from the truth."""
        mixture, (leftover, constant) = self.probe.mixtures[row], self.probe.errors[row]
        own = survey.slack + (len(mixture) + 2) * FLOAT32_ROUNDING
        return np.abs(mixture).sum() * own + leftover * survey.spreads + constant


def scan_together(matrix: Scannable, probes: Sequence[Probe], team: Team) -> list[Scan]:
    estimates = matrix.estimate(np.concatenate([probe.directions for probe in probes]), team)
    scans, start = [], 0
    for probe in probes:
        scans.append(Scan(probe, estimates[start : (start := start + len(probe.directions))]))
    return scans
