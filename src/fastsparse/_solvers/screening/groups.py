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
        self._penalty, self._sizes = penalty, np.bincount(penalty.labels)
        self._members = penalty.labels.argsort(kind="stable")  # one group after another
        self._ends = self._sizes.cumsum()

    def companions(self, columns: Indices) -> Indices:
        groups = np.bincount(self._penalty.labels[columns]).nonzero()[0]
        sizes = self._sizes[groups]
        skipped = (self._ends[groups] - sizes.cumsum()).repeat(sizes)
        return np.sort(self._members[skipped + np.arange(len(skipped))])

    def largest_pressure(self, scan: Scan) -> float:
        level = super().largest_pressure(scan)
        pulls = np.abs(scan.estimates[0]) * self._up * (scan.probe.lengths[0] / (level or 1))
        return level * float(self._penalty.pressures(pulls, slice(None)).max())

    def forecast(self, latest: Gradient, earlier: Gradient, ahead: float) -> Estimates:
        return self._penalty.pressures(super().forecast(latest, earlier, ahead), slice(None))

    def _pooled(self, pulls: Floats, columns: Indices | slice) -> Floats:
        return self._penalty.pressures(np.ascontiguousarray(pulls), columns)


def screen_for(matrix: Scannable, penalty: Penalty, team: Team) -> Screen:
    if isinstance(penalty, GroupNet):
        return GroupScreen(matrix, penalty, team)
    return Screen(matrix, penalty, team)
