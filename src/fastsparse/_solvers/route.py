"""The way along a concave penalty's path, whose minima depend on the route taken to them.

The lasso plans by rough estimates and by what X's storage makes cheap, which cannot change a convex
solution. Here every choice follows from exact gradients and from counts of columns, so any form of
X, and any number of threads, meets the same minima.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.sums import Sums
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.root import find_root
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.path import checked, solve_paths
from fastsparse._solvers.penalties.concave import Concave
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.screening.planner import Findings, Plan, Planner
from fastsparse._solvers.screening.rounds import solve_screened
from fastsparse._solvers.screening.strongest import strongest
from fastsparse._solvers.sets.gathered import GatheredSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team

UNSCREENED_COLUMNS = 500  # up to this many, the working set is all of them
GRAM_COLUMNS = 4000  # a working set of more is solved on its residuals

# Beside the support, a working set takes in this many candidates, and this share of the support
# more. With more of them fewer stretches are refuted, but each step costs more.
CANDIDATES, CANDIDATE_SHARE = 40, 0.5
MAX_STRETCH = 16


def follow_routes(
    problems: Sequence[Problem],
    penalty: Concave,
    grid: Floats | DefaultGrid,
    effort: Effort,
    team: Team,
) -> list[Solutions]:
    """Solve each problem at each level. All hold sums, or all hold observations of one matrix."""
    if problems[0].n_features <= UNSCREENED_COLUMNS:
        summed = [problem.summed(team) for problem in problems]
        return solve_paths(summed, penalty, grid, effort, team)
    if isinstance(problems[0].data, Observations):
        problems[0].data.matrix.survey(team)
    adapted = zip(problems, penalty.adapted(problems, team), strict=True)
    if isinstance(problems[0].data, Sums):
        return [_follow_sums(System(problem, team), own, grid, effort) for problem, own in adapted]
    sets = [
        RouteSet(cast(Observations, problem.data), problem.fit_intercept, own, effort, team)
        for problem, own in adapted
    ]
    solved = solve_screened(problems[0].data.matrix, sets, grid, Navigator)
    return list(map(checked, problems, sets, solved))


def _follow_sums(
    system: System, penalty: Concave, grid: Floats | DefaultGrid, effort: Effort
) -> Solutions:
    """By way of a few rows that have the same sums of products."""
    root = find_root(system, np.arange(system.p))
    gain = np.sqrt(len(root.target) + 1)  # which undoes the rows' weights
    matrix = DenseMatrix(gain * np.vstack([root.factor, np.zeros(system.p)]))
    data = Observations(matrix, gain * np.append(root.target, np.sqrt(2 * root.least_loss)), None)
    working_set = RouteSet(data, False, penalty, effort, system.team)
    [solved] = solve_screened(matrix, [working_set], grid, Navigator)
    models = solved.expanded()
    solved = replace(solved, intercepts=system.intercepts(models.coefs, models.columns))
    return checked(system.problem, working_set, solved)


class RouteSet(GatheredSet):
    """Takes the same steps whatever its columns cost to read."""

    _follow = WorkingSet._follow
    patience = WorkingSet.patience

    def _uses_gram(self) -> bool:
        return len(self.columns) <= GRAM_COLUMNS


class Navigator(Planner):
    """Takes the columns that press hardest, and goes little further than the last stretch stood."""

    _has_begun = False

    def plan(self, findings: Findings) -> Plan:
        members, in_use, proved = self._set.columns, findings.in_use, findings.proved
        scales = np.array(self._set.penalty.reciprocal_thresholds()[0])
        scales[in_use] = 0
        count = int(CANDIDATES + CANDIDATE_SHARE * len(in_use))
        row, matrix = min(proved, len(findings.levels) - 1), self._screen.matrix
        candidates = strongest(matrix, findings.scan, row, scales, count, self._set.team)
        length = proved + 1 + (proved == len(findings.levels))
        if not self._has_begun:  # those that located the start were chosen by estimates
            self._has_begun, length = True, MAX_STRETCH
            self._keep(in_use)
        elif proved and len(members) > len(in_use) + 2 * count:  # else it grows, so the run ends
            self._keep(np.append(in_use, candidates))
        return Plan(min(length, MAX_STRETCH, self._longest, len(findings.ahead)), candidates)

    def _keep(self, columns: Indices) -> None:
        self._set.keep(np.flatnonzero(np.isin(self._set.columns, columns)))
