"""Screening by group."""

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.matrix import Scannable
from fastsparse._solvers.penalties.groups import GroupNet
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.screening.scan import Gradient, Scan
from fastsparse._solvers.screening.screen import Screen
from fastsparse._team import Team


class GroupScreen(Screen):
    """Screening in which every column has the pressure of its group."""

    def __init__(self, matrix: Scannable, penalty: GroupNet, team: Team) -> None:
        super().__init__(matrix, penalty, team)
        self._penalty = penalty

    def companions(self, columns: Indices) -> Indices:
        labels = self._penalty.labels
        wanted = np.zeros(len(labels), bool)
        wanted[labels[columns]] = True
        return wanted[labels].nonzero()[0]

    def largest_pressure(self, scan: Scan) -> float:
        level = super().largest_pressure(scan)
        pulls = np.abs(scan.estimates[0]) * self._up * (scan.probe.lengths[0] / (level or 1))
        return level * float(self._penalty.pressures(pulls, slice(None)).max())

    def forecast(self, latest: Gradient, earlier: Gradient, ahead: float) -> Estimates:
        pulls = super().forecast(latest, earlier, ahead).astype(float)
        return self._penalty.pressures(pulls, slice(None)).astype(np.float32)

    def _pooled(self, pulls: Floats, columns: Indices | slice) -> Floats:
        return np.apply_along_axis(self._penalty.pressures, -1, pulls, columns)


def screen_for(matrix: Scannable, penalty: Penalty, team: Team) -> Screen:
    if isinstance(penalty, GroupNet):
        return GroupScreen(matrix, penalty, team)
    return Screen(matrix, penalty, team)
