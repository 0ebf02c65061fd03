"""The path driver for concave penalties, whose minima depend on the route taken to them.

The lasso's driver plans by rough estimates and by what X's storage makes cheap, which cannot change
a convex solution. Here every choice follows from exact gradients and from counts of columns, so any
form of X, and any number of threads, meets the same minima.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.matrix import Matrix
from fastsparse._design.sums import Sums
from fastsparse._kernels.solver import ROUNDING_FLOOR
from fastsparse._solvers.concave import Concave
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.root import find_root
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.path import solve_paths
from fastsparse._solvers.problem import Effort, Observations, Problem, Solutions, Stretch
from fastsparse._solvers.scan import Probe, Scan, scan_together
from fastsparse._solvers.screening import Screen
from fastsparse._solvers.strongest import strongest
from fastsparse._solvers.working_set import GatheredSet, WorkingSet
from fastsparse._team import Team

UNSCREENED_COLUMNS = 500  # up to this many, the working set is all of them
GRAM_COLUMNS = 4000  # a working set of more is solved on its residuals

# Beside the support, a working set takes in this many candidates, and this share of the support
# more. With more of them fewer stretches are refuted, but each step costs more.
CANDIDATES, CANDIDATE_SHARE = 40, 0.5
MAX_STRETCH, MOST_ESTIMATES = 16, 10_000_000  # in one route's share of a scan
OUTER_SHARE = 0.1  # of tol, by which a column outside may pass its threshold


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
    return _travel(problems[0].data.matrix, sets, grid)


def _travel(matrix: Matrix, sets: list["RouteSet"], grid: Floats | DefaultGrid) -> list[Solutions]:
    routes, team = [Route(matrix, working_set, grid) for working_set in sets], sets[0].team
    while going := [route for route in routes if not route.finished]:
        matrix.prefetch([route.columns() for route in going], team)
        probes = team.map(Route.advance, going, matrix.pass_work * len(going))
        for route, scan in zip(going, scan_together(matrix, probes, team), strict=True):
            route.review(scan)
    return [Solutions.join(route.accepted) for route in routes]


def _follow_sums(
    system: System, penalty: Concave, grid: Floats | DefaultGrid, effort: Effort
) -> Solutions:
    """By way of a few rows that have the same sums of products."""
    root = find_root(system, np.arange(system.p))
    gain = np.sqrt(len(root.target) + 1)  # which undoes the rows' weights
    matrix = DenseMatrix(gain * np.vstack([root.factor, np.zeros(system.p)]))
    data = Observations(matrix, gain * np.append(root.target, np.sqrt(2 * root.least_loss)), None)
    [solved] = _travel(matrix, [RouteSet(data, False, penalty, effort, system.team)], grid)
    models = solved.expanded()
    return replace(solved, intercepts=system.intercepts(models.coefs, models.columns))


class RouteSet(GatheredSet):
    """Takes the same steps whatever its columns cost to read."""

    _follow = WorkingSet._follow
    patience = WorkingSet.patience

    def _uses_gram(self) -> bool:
        return len(self.columns) <= GRAM_COLUMNS


class Route:
    """Alternates `advance`, which returns residuals to scan, and `review` of their scan."""

    def __init__(self, matrix: Matrix, working_set: RouteSet, grid: Floats | DefaultGrid) -> None:
        self._matrix, self._set, self._grid = matrix, working_set, grid
        self._screen = Screen(matrix, working_set.penalty, working_set.team)
        self._required = np.broadcast_to(working_set.penalty.required(), matrix.shape[1])
        self._warm_start = None if isinstance(grid, DefaultGrid) else working_set.effort.warm_start
        warm = self._warm_start is not None and self._warm_start != 0
        self._intake = np.flatnonzero(self._required | warm)
        self._position, self._count = 0, MAX_STRETCH
        self._least_level = 0.0  # an alpha of 0 is screened as this; the first scan sets it
        self.accepted: list[Solutions] = []
        self.finished = False

    def columns(self) -> Indices:
        """Those that the next `advance` will work on."""
        return np.concatenate([self._set.columns, self._intake])

    def advance(self) -> Probe:
        self._set.admit(self._intake)
        if not self._least_level:
            return self._begin()
        if isinstance(self._grid, DefaultGrid):
            self._grid = self._grid.below(self._set.start_alpha())
        count = min(self._count, 2 + MOST_ESTIMATES // self._matrix.shape[1])
        levels = self._grid[self._position :][:count]
        self._stretch: Stretch = self._set.solve(levels, np.full(len(levels), self._set.effort.tol))
        return self._screen.probe(self._set.residuals(self._stretch.coefs), self._stretch.alphas)

    def _begin(self) -> Probe:
        if len(self._intake) and self._warm_start is not None:
            self._set.start_from(self._warm_start[self._intake])
        elif len(self._intake):
            self._set.solve_start()
        return self._screen.probe(self._set.residuals(self._set.coef[None]))

    def review(self, scan: Scan) -> None:
        """Keep the solutions up to the first that a column outside refutes, and go on from it."""
        if not self._least_level:
            self._least_level = 1e-20 * (self._screen.largest_pressure(scan) or 1)
            self._choose(scan, 0)
            return
        stretch, effort = self._stretch, self._set.effort
        levels = np.maximum(stretch.alphas, self._least_level)
        refuted = (
            self._screen.check(scan, levels, self._set.columns)[0] > 1 + OUTER_SHARE * effort.tol
        )
        refuted &= stretch.objectives > ROUNDING_FLOOR * self._set.null_loss
        count = int(refuted.argmax()) if refuted.any() else len(levels)
        kept = stretch[:count]
        if effort.max_features is not None and (kept.sizes > effort.max_features).any():
            kept, self.finished = kept[:-1], True
        self.accepted.append(kept.compressed())
        self._set.team.progress.advance(count / len(self._grid))
        self._position += count
        self.finished |= self._position == len(self._grid)
        if refuted.any():
            self._set.restart(stretch.coefs[count])
        if not self.finished:
            self._count = min(count + 1 if refuted.any() else count + 2, MAX_STRETCH)
            self._choose(scan, min(count, len(levels) - 1))

    def _choose(self, scan: Scan, row: int) -> None:
        """The next working set: the support, and the columns that press hardest to join it."""
        members = self._set.columns
        in_use = members[(self._set.coef != 0) | self._required[members]]
        scales = np.array(self._set.penalty.reciprocal_thresholds()[0])
        scales[in_use] = 0
        count = int(CANDIDATES + CANDIDATE_SHARE * len(in_use))
        candidates = strongest(self._matrix, scan, row, scales, count, self._set.team)
        self._intake = candidates[~np.isin(candidates, members)]
        # While a stretch's first solution is refuted the set only grows, so that the route ends.
        if row and len(members) > len(in_use) + 2 * count:
            self._set.keep(np.flatnonzero(np.isin(members, np.append(in_use, candidates))))
