"""Screened tasks, as many at a time as there is room for."""

from typing import cast

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._solvers.screening.rounds import open_runs, take_turn
from fastsparse._solvers.screening.run import Run
from fastsparse._solvers.sets.opening import checked, open_screened_sets, skips_screening
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import PathState, Task
from fastsparse._team import Team

FIRST_COLUMNS = 400  # that a working set is expected to gain, until more is known


def solve_screened(tasks: list[Task], team: Team) -> dict[Task, Solutions]:
    """If their working sets outgrow the room, some are dropped, and those tasks go on later.

    A concave penalty's is not, since that would change its route.
    """
    parts: dict[Task, list[Solutions]] = {task: [] for task in tasks}
    waiting = tasks
    size = len(tasks) if all(task.solver for task in tasks) else _first_size(tasks[0])
    while waiting:
        together, waiting = waiting[:size], waiting[size:]
        rests = [own.after(Solutions.join(parts[own])) if parts[own] else own for own in together]
        going = dict(zip(together, _runs(rests, team), strict=True))
        while going:
            if not (leaving := _leaving(going)):
                take_turn([*going.values()])
            for task in leaving:
                run = going.pop(task)
                if (solved := run.solutions()) and (run.finished or len(solved.alphas)):
                    parts[task].append(checked(task.problem, run.working_set, solved))
                if not run.finished:
                    waiting, size = [task, *waiting], max(len(going), 2)
                elif task.state and size >= len(tasks):
                    task.state.solver = run
                del run
    return {task: Solutions.join(own) for task, own in parts.items()}


def _leaving(going: dict[Task, Run]) -> list[Task]:
    """Those that there is no room for, and those that have finished."""
    staying = [task for task, run in going.items() if not run.finished]
    held, dropped = sum(going[task].nbytes for task in staying), []
    while held > strategy.room_for_sets() and len(staying) > 2 and staying[-1].penalty.is_convex:
        dropped.append(staying.pop())
        held -= going[dropped[-1]].nbytes
    return dropped + [task for task, run in going.items() if run.finished]


def _first_size(task: Task) -> int:
    matrix, family = task.problem.observations.matrix, task.problem.family
    columns, warm_start = min(matrix.shape), task.effort.warm_start
    used = 0 if warm_start is None else int(np.count_nonzero(warm_start))
    if task.penalty.is_convex and not skips_screening(task):
        columns = min(matrix.shape[1], FIRST_COLUMNS + 2 * used)
    others = family.n_outputs * strategy.vector_bytes(matrix.shape, family.is_least_squares)
    others += min(24 * used**2, strategy.room_for_sets() / 2)  # a warm start's Gram matrix
    return strategy.tasks_at_once(matrix, columns, others, not skips_screening(task))


def _runs(tasks: list[Task], team: Team) -> list[Run]:
    """Each task's own, which it gives up, or else a new one."""
    runs = {task: task.solver for task in tasks if isinstance(task.solver, Run)}
    for task, run in runs.items():
        run.resume(cast(Floats, task.grid))
        cast(PathState, task.state).solver = None
    if new := [task for task in tasks if task not in runs]:
        sets, grids = open_screened_sets(new, team), [task.grid for task in new]
        runs |= zip(new, open_runs(sets, grids, len(tasks)), strict=True)
    return [runs[task] for task in tasks]
