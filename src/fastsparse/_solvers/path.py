"""The path driver: solves any number of problems on one X, sharing every pass over it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.matrix import Scannable
from fastsparse._design.stacked import stacked
from fastsparse._design.sums import Sums
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.groups import screen_for
from fastsparse._solvers.likelihood import LikelihoodSet
from fastsparse._solvers.orthogonal import rescue
from fastsparse._solvers.penalties import Penalty
from fastsparse._solvers.planner import Forecaster, Planner
from fastsparse._solvers.problem import Effort, Observations, Problem, Solutions
from fastsparse._solvers.reweighted import rescue_family
from fastsparse._solvers.run import Run
from fastsparse._solvers.scan import scan_together
from fastsparse._solvers.working_set import GatheredSet, ScreenedSet, SummedSet, WorkingSet
from fastsparse._team import Team

# The whole Gram matrix is formed for this many columns, plus some for each model to be fitted:
# past that, screening is cheaper unless nearly all columns enter. With very many rows its quick
# scan clears few columns, and copies of columns are dear, so the limits are higher.
SUMMED_COLUMNS, SUMMED_COLUMNS_PER_MODEL, MOST_SUMMED_COLUMNS = 96, 10, 4000
MANY_ROWS, MANY_ROWS_FACTOR = 20_000, 2.5

# With less work than this in a pass, reviewing a scan is many short calls, and threads that share
# the reviews lose more by handing the GIL back and forth than they gain.
SHARED_REVIEW = 2e7


@dataclass
class Trail:
    """How far a problem has been solved, so that a longer grid can go on from there."""

    solutions: Solutions | None = None
    working_set: WorkingSet | None = None  # which saves work, but can be dropped to free memory


def prefers_sums(data: Observations, n_models: int) -> bool:
    """Whether one pass for the whole Gram matrix beats screening."""
    n, p = data.matrix.shape
    # With many responses, the sums would mostly be their products with each other.
    if not data.family.is_least_squares or data.family.n_outputs > max(p, SUMMED_COLUMNS):
        return False
    worthwhile = (
        np.inf if data.matrix.favours_sums else SUMMED_COLUMNS + SUMMED_COLUMNS_PER_MODEL * n_models
    )
    worthwhile = min(worthwhile * (MANY_ROWS_FACTOR if n > MANY_ROWS else 1), MOST_SUMMED_COLUMNS)
    return p <= SUMMED_COLUMNS or p <= min(n, worthwhile)


def summarise(problem: Problem, n_models: int, team: Team) -> Problem:
    """Replace a problem's rows by their sums if that is the quicker way to fit so many models."""
    data = problem.data
    if isinstance(data, Sums) or not prefers_sums(data, n_models):
        return problem
    return problem.summed(team)


def solve_path(
    problem: Problem,
    penalty: Penalty,
    grid: Floats | DefaultGrid,
    effort: Effort,
    team: Team,
    trails: Sequence[Trail] = (),
) -> Solutions:
    """Solve one problem. A default grid ends at the first model that saturates."""
    if not any(isinstance(trail.working_set, ScreenedSet) for trail in trails):
        problem = summarise(problem, len(grid), team)
    [solutions] = solve_paths([problem], penalty, grid, effort, team, trails)
    if isinstance(grid, DefaultGrid) and len(solutions.alphas):
        saturated = problem.family.saturates(solutions.reports[:, 0])
        if saturated.any():
            return solutions.head(int(saturated.argmax()) + 1)
    return solutions


def solve_paths(
    problems: Sequence[Problem],
    penalty: Penalty,
    grid: Floats | DefaultGrid,
    effort: Effort,
    team: Team,
    trails: Sequence[Trail] = (),
) -> list[Solutions]:
    """Solve each problem at each alpha, going on from its trail if it has one.

    All hold sums, or all hold observations of one matrix.
    """
    first, sets = problems[0], [trail.working_set for trail in trails if trail.working_set]
    sets = sets or list(open_sets(problems, penalty, len(grid), effort, team))
    if begun := [trail.solutions for trail in trails if trail.solutions]:
        done = begun[0].alphas
        grid = (grid.below(done[0]) if isinstance(grid, DefaultGrid) else grid)[len(done) :]
        if not len(grid):
            return begun
        for working_set, own in zip(sets, begun, strict=True):
            coef = np.zeros(first.n_features * first.family.n_outputs)
            last = slice(len(own.values) - own.sizes[-1], None)
            coef[own.indices[last]] = own.values[last]
            working_set.effort = replace(effort, warm_start=coef)
    retry = rescue if first.family.is_least_squares else rescue_family
    pairs = zip(problems, solve_sets(first, sets, grid, team), strict=True)
    solved = [retry(problem, penalty, solutions, effort, team) for problem, solutions in pairs]
    if begun:
        solved = list(map(Solutions.join, zip(begun, solved, strict=True)))
    for trail, solutions, working_set in zip(trails, solved, sets, strict=False):
        trail.solutions, trail.working_set = solutions, working_set
    return solved


def open_sets(
    problems: Sequence[Problem], penalty: Penalty, n_alphas: int, effort: Effort, team: Team
) -> Sequence[WorkingSet]:
    """A working set for each problem."""
    sums = [problem.data for problem in problems if isinstance(problem.data, Sums)]
    rows = [problem.data for problem in problems if isinstance(problem.data, Observations)]
    fit_intercept = problems[0].fit_intercept
    if rows:
        rows[0].matrix.survey(team)
    penalties = penalty.adapted(problems, team)
    if rows:
        return [
            screened_set(data, fit_intercept, own, n_alphas, effort, team)
            for data, own in zip(rows, penalties, strict=True)
        ]
    return [
        SummedSet(data, fit_intercept, own, effort, team)
        for data, own in zip(sums, penalties, strict=True)
    ]


def solve_sets(
    first: Problem, sets: Sequence[WorkingSet], grid: Floats | DefaultGrid, team: Team
) -> list[Solutions]:
    """Solve on all columns. The sets keep what they gather and factor, for any later call."""
    if isinstance(first.data, Observations):
        matrix = stacked(first.data.matrix, first.family.shape)
        return solve_screened(matrix, cast(list[ScreenedSet], sets), grid, Forecaster)
    work = len(sets) * len(grid) * first.n_features * (first.n_features + 100) * 4
    return team.map(partial(solve_summed, grid=grid), sets, work)


def solve_summed(working_set: WorkingSet, grid: Floats | DefaultGrid) -> Solutions:
    effort = working_set.effort
    if isinstance(grid, DefaultGrid):
        working_set.solve_start()
        grid = grid.below(working_set.start_alpha())
    elif effort.warm_start is not None:
        working_set.start_from(effort.warm_start)
    stretch = working_set.solve(grid, np.full(len(grid), effort.tol))
    if effort.max_features is not None and stretch.sizes[-1] > effort.max_features:
        stretch = stretch[:-1]
    working_set.team.progress.advance(1)
    return stretch.compressed()


def screened_set(
    data: Observations, fit_intercept: bool, penalty: Penalty, n_alphas: int, effort: Effort,
    team: Team,
) -> ScreenedSet:  # fmt: skip
    if data.family.is_least_squares:
        return GatheredSet(data, fit_intercept, penalty, effort, team)
    return LikelihoodSet(data, fit_intercept, penalty, effort, team, n_alphas)


def solve_screened(
    matrix: Scannable,
    sets: Sequence[ScreenedSet],
    grid: Floats | DefaultGrid,
    planner: type[Planner],
) -> list[Solutions]:
    team = sets[0].team
    penalties = {id(own.penalty): own.penalty for own in sets}
    screens = {key: screen_for(matrix, penalty, team) for key, penalty in penalties.items()}
    runs = []
    for own in sets:
        screen = screens[id(own.penalty)]
        runs.append(Run(screen, planner(screen, own, len(sets)), own, grid))
    while going := [run for run in runs if not run.finished]:
        _take_turn(matrix, going, team)
    return [run.solutions() for run in runs]


def _take_turn(matrix: Scannable, runs: list[Run], team: Team) -> None:
    """Solve a stretch of each run, and check them all in one pass."""
    work = matrix.pass_work * len(runs) / 4
    matrix.prefetch([run.columns() for run in runs], team)
    probes = [probe for probe in team.map(Run.advance, runs, work) if probe is not None]
    waiting = [run for run in runs if not run.finished]
    if waiting:
        scans = scan_together(matrix, probes, team)
        shared = work if matrix.pass_work > SHARED_REVIEW else 0
        team.map(lambda k: waiting[k].review(scans[k]), range(len(waiting)), shared)
