"""The one driver: it solves any list of tasks on one X, and they share every pass over it.

A fit, a path, folds, many responses and resamples are all such lists. A task is solved either from
the whole Gram matrix, or on a working set that screening fills. Ridge on a wide X is first made
small, and likelihoods on a tall X first go as far as they can in lockstep.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._blas import one_blas_thread
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.r_factor import find_r_factor
from fastsparse._solvers.linear.system import System
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.row_space import RowSpace, could_use_row_space
from fastsparse._solvers.screening.queue import solve_screened
from fastsparse._solvers.screening.rounds import open_runs, take_turn
from fastsparse._solvers.screening.run import Run
from fastsparse._solvers.sets.gram import GramSet
from fastsparse._solvers.sets.opening import (
    checked,
    open_gram_sets,
    open_screened_sets,
    screened_set,
)
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.tall.blocks import MOST_TASKS
from fastsparse._solvers.tall.lockstep import could_share_rows, solve_in_lockstep
from fastsparse._solvers.task import PathState, Task, adapt
from fastsparse._team import Team

COLD_START = 4  # a single fit screens about as much as so many steps of a path

# Which minimum a concave penalty reaches depends on which columns are at hand, so this is a rule
# and no choice of strategy: least squares is screened past so many columns, and not before.
UNSCREENED_COLUMNS = 500


def solve(tasks: Sequence[Task], team: Team) -> list[Solutions]:
    """Each task's solutions, proved on all columns, and on the rows where rounding matters."""
    remaining = [task.remaining() for task in tasks]
    solved = _solve([task for task in remaining if len(task.grid)], team)
    return [_complete(task, solved.get(own)) for task, own in zip(tasks, remaining, strict=True)]


def _solve(tasks: list[Task], team: Team) -> dict[Task, Solutions]:
    """The quicker methods may leave some tasks, or the ends of some."""
    begun = _solve_in_row_space([task for task in tasks if could_use_row_space(task)], team)
    for alike in _grouped(filter(could_share_rows, tasks), _rows_key):
        for first in range(0, len(alike), MOST_TASKS):
            begun |= _solve_in_lockstep(alike[first : first + MOST_TASKS], team)
    rests = {task: task.after(begun[task]) if task in begun else task for task in tasks}
    ended = _solve_by_working_sets([rest for rest in rests.values() if len(rest.grid)], team)
    return {
        task: Solutions.join([begun[task], ended[rest]])
        if task in begun and rest in ended
        else begun.get(task) or ended[rest]
        for task, rest in rests.items()
    }


def _solve_by_working_sets(tasks: list[Task], team: Team) -> dict[Task, Solutions]:
    solved: dict[Task, Solutions] = {}
    on_grams, screened = [], []
    for kin in _grouped(tasks, _gram_key):
        if not uses_gram(kin):
            screened += kin
        elif kin[0].penalty.is_convex or kin[0].problem.n_features <= UNSCREENED_COLUMNS:
            on_grams.append(kin)
        else:
            solved |= {task: _solve_on_r_factor(task, team) for task in kin}
    solved |= _solve_on_grams(on_grams, team)
    for alike in _grouped(screened, lambda task: task.problem.family.shape):
        solved |= solve_screened(alike, team)
    return solved


def uses_gram(kin: Sequence[Task]) -> bool:
    """For tasks that could share one."""
    first, data = kin[0], kin[0].problem.data
    if isinstance(data, Statistics) or first.solver:
        return not isinstance(first.solver, Run)
    if not data.family.is_least_squares:
        return False
    if not first.penalty.is_convex:
        return data.matrix.shape[1] <= UNSCREENED_COLUMNS
    n_models = sum(max(len(task.grid), COLD_START) for task in kin)
    matrix, count = data.matrix, data.family.n_outputs
    is_small = strategy.is_too_small_to_screen(matrix.shape, n_models, count)
    return strategy.forms_gram(matrix, n_models, count, is_needed=is_small)


def open_set(task: Task, team: Team) -> WorkingSet:
    """For a caller that picks each alpha by the solution before, and so uses `follow` itself."""
    if uses_gram([task]):
        return open_gram_sets([task], team)[0]
    return open_screened_sets([task], team)[0]


def follow(working_set: WorkingSet, grid: Floats | DefaultGrid) -> Solutions:
    """Solve on all columns. The set keeps what it gathers and factors, for any later call."""
    if isinstance(working_set, GramSet):
        return working_set.follow(grid)
    [run] = open_runs([cast(ScreenedSet, working_set)], [grid], 1)
    while not run.finished:
        take_turn([run])
    return cast(Solutions, run.solutions())


def _solve_on_grams(groups: list[list[Task]], team: Team) -> dict[Task, Solutions]:
    shared = {
        task: own
        for kin in groups
        if len(kin) > 1
        for task, own in zip(kin, open_gram_sets(kin, team), strict=True)
    }

    def solve_one(task: Task) -> Solutions:
        own = shared.pop(task, None) or open_gram_sets([task], team)[0]  # so that it is freed
        if task.state:
            task.state.solver = own
        return checked(task.problem, own, own.follow(task.grid))

    tasks = [task for kin in groups for task in kin]
    work = sum(4 * len(task.grid) * (p := task.problem.n_coefs) * (p + 100) for task in tasks)
    return dict(zip(tasks, team.map(solve_one, tasks, work), strict=True))


def _solve_in_row_space(tasks: list[Task], team: Team) -> dict[Task, Solutions]:
    """Those of them for which it is accurate."""

    def solve_one(task: Task) -> Solutions | None:
        space = RowSpace.of(task, team)
        if space is None:
            return None
        return space.restore(_solve_by_working_sets([space.task], team)[space.task])

    if not tasks:
        return {}
    matrix = tasks[0].problem.observations.matrix
    with one_blas_thread():
        found = team.map(solve_one, tasks, len(tasks) * matrix.pass_work * 10)
    return {task: own for task, own in zip(tasks, found, strict=True) if own}


def _solve_in_lockstep(tasks: list[Task], team: Team) -> dict[Task, Solutions]:
    """A working set finds where a default grid starts."""
    starts = {
        task: replace(task, grid=replace(task.grid, postponed=0, extension=(), count=1), state=None)
        for task in tasks
        if isinstance(task.grid, DefaultGrid)
    }
    found = _solve_by_working_sets([*starts.values()], team)
    begun = {task: found[start] for task, start in starts.items()}
    rests = [
        replace(task, state=PathState(begun[task])).remaining() if task in begun else task
        for task in tasks
    ]
    for task, own in zip(tasks, solve_in_lockstep(rests, team), strict=True):
        if own:
            begun[task] = Solutions.join([begun[task], own]) if task in begun else own
    return begun


def _rows_key(task: Task) -> Hashable:
    data = task.problem.observations
    return id(data.y), id(data.offset), data.family, task.problem.fit_intercept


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
    if isinstance(data, Statistics) or task.solver or not data.family.is_linear_model:
        return task
    return id(data.weights), problem.fit_intercept, task.penalty.is_convex


def _grouped(tasks: Iterable[Task], key: Callable[[Task], Hashable]) -> Iterable[list[Task]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task)
    return groups.values()
