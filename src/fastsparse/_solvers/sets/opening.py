"""The working sets for some tasks, and the last check of what they find."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._design.responses import borders, find_statistics
from fastsparse._design.statistics import Statistics
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Problem
from fastsparse._solvers.refinement.refine import refine
from fastsparse._solvers.sets.gram import GramSet
from fastsparse._solvers.sets.least_squares import LeastSquaresSet
from fastsparse._solvers.sets.likelihood import LikelihoodSet
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import Task, adapt
from fastsparse._team import Team

RESPONSE_BYTES = 128  # for each of its rows, while its products with X are formed


def open_gram_sets(kin: Sequence[Task], team: Team) -> list[GramSet]:
    """Several tasks have the same weights and centring, so each y only adds a border to X'WX."""
    first = kin[0]
    if isinstance(first.solver, GramSet):
        first.solver.effort = replace(first.effort, warm_start=None)  # it is there already
        return [first.solver]
    if len(kin) == 1:
        problem = first.problem.on_gram(team)
        [penalty] = adapt([(problem, first.penalty)], team)
        return [
            GramSet(
                cast(Statistics, problem.data), problem.fit_intercept, penalty, first.effort, team
            )
        ]

    rows = first.problem.observations
    kept = slice(None) if rows.weights is None else rows.weights > 0
    rows, edges = rows.without_idle_rows(), []
    own = find_statistics(rows.matrix, np.empty((len(rows.y), 0)), rows.weights, team)
    size = max(int(strategy.memory_budget() / (RESPONSE_BYTES * len(rows.y))), 1)
    for start in range(0, len(kin), size):
        ys = np.array([task.problem.observations.y[kept] for task in kin[start : start + size]])
        edges += borders(rows.matrix, own, ys, rows.weights, team)
    statistics = edges[0].around(own)
    penalties = adapt(
        [(replace(task.problem, data=statistics), task.penalty) for task in kin], team
    )
    shared = GramSet(statistics, first.problem.fit_intercept, penalties[0], first.effort, team)
    return [
        shared.retargeted(own, border, penalty, task.effort)
        for task, border, penalty in zip(kin, edges, penalties, strict=True)
    ]


def open_screened_sets(tasks: Sequence[Task], team: Team) -> list[ScreenedSet]:
    tasks[0].problem.observations.matrix.survey(team)  # which finds the plain moments too
    penalties = adapt([(task.problem, task.penalty) for task in tasks], team)

    def open_one(k: int) -> ScreenedSet:
        task = tasks[k]
        own = screened_set(task.problem, penalties[k], len(task.grid), task.effort, team)
        if skips_screening(task):
            own.admit(np.setdiff1d(np.arange(own.largest_size), own.columns))
        return own

    return team.map(open_one, range(len(tasks)), 30 * len(tasks) * tasks[0].problem.data.n_rows)


def skips_screening(task: Task) -> bool:
    problem = task.problem
    if problem.family.is_least_squares or task.effort.max_features or not task.penalty.is_convex:
        return False
    return strategy.skips_screening(problem.n_coefs, len(task.grid))


def screened_set(
    problem: Problem, penalty: Penalty, n_alphas: int, effort: Effort, team: Team
) -> ScreenedSet:
    data, fit_intercept = problem.observations, problem.fit_intercept
    if data.family.is_least_squares:
        return LeastSquaresSet(data, fit_intercept, penalty, effort, team)
    return LikelihoodSet(data, fit_intercept, penalty, effort, team, n_alphas)


def checked(problem: Problem, working_set: WorkingSet, solutions: Solutions) -> Solutions:
    """What the rows make of a working set's solutions, where rounding has flagged them."""
    own = working_set
    return refine(problem, own.penalty, solutions, own.effort, own.team, own.loose)
