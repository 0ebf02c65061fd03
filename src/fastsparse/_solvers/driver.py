"""The one driver: it solves any list of tasks on one X, and they share every pass over it.

A fit, a path, folds, many responses and resamples are all such lists. A task is solved either from
the whole Gram matrix, or on a working set that screening fills.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.r_factor import find_r_factor
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.refinement.refine import refine
from fastsparse._solvers.screening.rounds import solve_screened
from fastsparse._solvers.sets.gram import GramSet
from fastsparse._solvers.sets.opening import open_gram_sets, open_screened_sets, screened_set
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import Task, adapt
from fastsparse._team import Team

COLD_START = 4  # a single fit screens about as much as so many steps of a path

# Which minimum a concave penalty reaches depends on which columns are at hand, so this is a rule
# and no choice of strategy: least squares is screened past so many columns, and not before.
UNSCREENED_COLUMNS = 500


def solve(tasks: Sequence[Task], team: Team) -> list[Solutions]:
    """Each task's solutions, proved on all columns, and on the rows where rounding matters."""
    remaining = [task.remaining() for task in tasks]
    solved: dict[Task, Solutions] = {}
    on_grams, screened = [], []
    for kin in _grouped((task for task in remaining if len(task.grid)), _gram_key):
        if not uses_gram(kin):
            screened += kin
        elif kin[0].penalty.is_convex or kin[0].problem.n_features <= UNSCREENED_COLUMNS:
            on_grams.append(kin)
        else:
            solved |= {task: _solve_on_r_factor(task, team) for task in kin}
    solved |= _solve_on_grams(on_grams, team)
    for alike in _grouped(screened, lambda task: task.problem.family.shape):
        solved |= _solve_screened(alike, team)
    return [_complete(task, solved.get(left)) for task, left in zip(tasks, remaining, strict=True)]


def uses_gram(kin: Sequence[Task]) -> bool:
    """For tasks that could share one."""
    first, data = kin[0], kin[0].problem.data
    if isinstance(data, Statistics) or first.working_set:
        return not isinstance(first.working_set, ScreenedSet)
    if not data.family.is_least_squares:
        return False
    if not first.penalty.is_convex:
        return data.matrix.shape[1] <= UNSCREENED_COLUMNS
    n_models = sum(max(len(task.grid), COLD_START) for task in kin)
    return strategy.forms_gram(data.matrix, n_models, data.family.n_outputs)


def open_set(task: Task, team: Team) -> WorkingSet:
    """For a caller that picks each alpha by the solution before, and so uses `follow` itself."""
    if uses_gram([task]):
        return open_gram_sets([task], team)[0]
    return open_screened_sets([task], team)[0]


def follow(working_set: WorkingSet, grid: Floats | DefaultGrid) -> Solutions:
    """Solve on all columns. The set keeps what it gathers and factors, for any later call."""
    if isinstance(working_set, ScreenedSet):
        return solve_screened([working_set], [grid])[0]
    return cast(GramSet, working_set).follow(grid)


def checked(problem: Problem, working_set: WorkingSet, solutions: Solutions) -> Solutions:
    """What the rows make of a working set's solutions, where rounding has flagged them."""
    own = working_set
    return refine(problem, own.penalty, solutions, own.effort, own.team, own.loose)


def _solve_on_grams(groups: list[list[Task]], team: Team) -> dict[Task, Solutions]:
    sets = {
        task: own
        for kin in groups
        for task, own in zip(kin, open_gram_sets(kin, team), strict=True)
    }

    def solve_one(task: Task) -> Solutions:
        own = sets.pop(task)  # so that its factor is freed
        if task.state:
            task.state.working_set = own
        return checked(task.problem, own, own.follow(task.grid))

    tasks = list(sets)
    work = sum(4 * len(task.grid) * (p := task.problem.n_features) * (p + 100) for task in tasks)
    return dict(zip(tasks, team.map(solve_one, tasks, work), strict=True))


def _solve_screened(tasks: list[Task], team: Team) -> dict[Task, Solutions]:
    matrix, solved = tasks[0].problem.observations.matrix, {}
    size = strategy.tasks_at_once(matrix, max(len(task.grid) for task in tasks))
    for first in range(0, len(tasks), size):
        batch = tasks[first : first + size]
        sets = open_screened_sets(batch, team)
        found = solve_screened(sets, [task.grid for task in batch])
        for task, own, solutions in zip(batch, sets, found, strict=True):
            solved[task] = checked(task.problem, own, solutions)
            if task.state:
                task.state.working_set = own if len(tasks) <= size else None
        del sets, own
    return solved


def _solve_on_r_factor(task: Task, team: Team) -> Solutions:
    """A Gram matrix is screened by way of a few rows that have the same sums of products."""
    system = System(task.problem, team)
    qr = find_r_factor(system, np.arange(system.p))
    gain = np.sqrt(len(qr.target) + 1)  # which undoes the rows' weights
    matrix = DenseMatrix(gain * np.vstack([qr.factor, np.zeros(system.p)]))
    rows = Observations(matrix, gain * np.append(qr.target, np.sqrt(2 * qr.least_loss)), None)
    [penalty] = adapt([(task.problem, task.penalty)], team)
    own = screened_set(Problem(rows, False, False), penalty, len(task.grid), task.effort, team)
    solved = follow(own, task.grid)
    models = solved.expanded()
    solved = replace(solved, intercepts=system.intercepts(models.coefs, models.columns))
    return checked(task.problem, own, solved)


def _complete(task: Task, new: Solutions | None) -> Solutions:
    if state := task.state:
        state.solutions = Solutions.join([part for part in (state.solutions, new) if part])
        return state.solutions
    assert new is not None
    if isinstance(task.grid, DefaultGrid) and len(new.alphas):
        saturated = task.problem.family.saturates(new.losses)
        if saturated.any():
            return new.head(int(saturated.argmax()) + 1)
    return new


def _gram_key(task: Task) -> Hashable:
    """The same for tasks that differ in neither weights nor centring, and can share X'WX."""
    problem, data = task.problem, task.problem.data
    if isinstance(data, Statistics) or task.working_set or not data.family.is_linear_model:
        return task
    return id(data.weights), problem.fit_intercept, task.penalty.is_convex


def _grouped(tasks: Iterable[Task], key: Callable[[Task], Hashable]) -> Iterable[list[Task]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task)
    return groups.values()
