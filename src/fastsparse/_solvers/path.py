"""The path driver: solves any number of problems on one X, sharing every pass over it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.stacked import stacked
from fastsparse._design.sums import Sums
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.refinement.refine import refine
from fastsparse._solvers.screening.planner import Forecaster
from fastsparse._solvers.screening.rounds import solve_screened
from fastsparse._solvers.sets.opening import open_sets
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team

# The whole Gram matrix is formed for this many columns, plus some for each model to be fitted:
# past that, screening is cheaper unless nearly all columns enter. With very many rows its quick
# scan clears few columns, and copies of columns are dear, so the limits are higher.
SUMMED_COLUMNS, SUMMED_COLUMNS_PER_MODEL, MOST_SUMMED_COLUMNS = 96, 10, 4000
MANY_ROWS, MANY_ROWS_FACTOR = 20_000, 2.5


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
    """Solve one problem. A default grid ends at the first model that saturates, unless it has a
    trail: a held-out loss then says how far it goes.
    """
    if not any(isinstance(trail.working_set, ScreenedSet) for trail in trails):
        problem = summarise(problem, len(grid), team)
    [solutions] = solve_paths([problem], penalty, grid, effort, team, trails)
    if isinstance(grid, DefaultGrid) and len(solutions.alphas) and not trails:
        saturated = problem.family.saturates(solutions.losses)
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
            working_set.effort = replace(effort, warm_start=own.last_coef(first.n_coefs))
    solved = list(map(checked, problems, sets, solve_sets(first, sets, grid, team)))
    if begun:
        solved = list(map(Solutions.join, zip(begun, solved, strict=True)))
    for trail, solutions, working_set in zip(trails, solved, sets, strict=False):
        trail.solutions, trail.working_set = solutions, working_set
    return solved


def checked(problem: Problem, working_set: WorkingSet, solutions: Solutions) -> Solutions:
    """What the rows make of a working set's solutions, where they are in doubt."""
    own = working_set
    return refine(problem, own.penalty, solutions, own.effort, own.team, own.loose)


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
