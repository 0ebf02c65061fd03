"""Many responses on one X, sharing its statistics, its Gram matrix and every pass over it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.responses import borders, find_sums
from fastsparse._solvers.path import checked, prefers_sums, solve_paths, solve_summed
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.sets.summed import SummedSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team

# Responses that are solved together share each pass, but each holds a working set meanwhile. A
# batch is as many as would fill so many numbers with working sets of so many columns.
BATCH_NUMBERS, TYPICAL_COLUMNS, SMALLEST_BATCH = 1 << 28, 800, 4

MODELS_PER_RESPONSE = 4  # a fit from a cold start screens about as much as so many steps of a path


def solve_many(
    problems: Sequence[Problem], penalty: Penalty, grid: Floats, effort: Effort, team: Team
) -> list[Solutions]:
    """Solve problems whose observations differ only in y."""
    rows = [problem.data for problem in problems if isinstance(problem.data, Observations)]
    (n, p), solutions = rows[0].matrix.shape, []
    team.progress.expect(len(rows))
    if prefers_sums(rows[0], MODELS_PER_RESPONSE * len(rows)):
        return _solve_from_sums(problems, penalty, grid, effort, team)
    rows[0].matrix.survey(team)
    [penalty] = penalty.adapted(problems[:1], team)
    problems = [replace(problem, standardize=False) for problem in problems]
    columns = min(p, TYPICAL_COLUMNS)
    size = max(BATCH_NUMBERS // (columns * (n + 2 * columns) + 8 * p), SMALLEST_BATCH)
    for first in range(0, len(rows), size):
        solutions += solve_paths(problems[first : first + size], penalty, grid, effort, team)
    return solutions


def _solve_from_sums(
    problems: Sequence[Problem], penalty: Penalty, grid: Floats, effort: Effort, team: Team
) -> list[Solutions]:
    model, rows = problems[0], [cast(Observations, problem.data) for problem in problems]
    matrix, weights = rows[0].matrix, rows[0].weights
    (n, p), edges = matrix.shape, []
    own = find_sums(matrix, np.empty((n, 0)), weights, team)
    size = max(BATCH_NUMBERS // (16 * n), SMALLEST_BATCH)
    for first in range(0, len(rows), size):
        responses = np.array([data.y for data in rows[first : first + size]])
        edges += borders(matrix, own, responses, weights, team)
    sums = edges[0].around(own)
    [penalty] = penalty.adapted([replace(model, data=sums)], team)
    shared = SummedSet(sums, model.fit_intercept, penalty, effort, team)

    def solve(k: int) -> Solutions:
        border = edges[k]
        mean, products = border.anchor + border.offset, border.products / own.weight
        if not model.fit_intercept:
            mean, products = 0.0, products + mean * np.append(own.means, mean)
        own_set = shared.retargeted(products, mean)
        return checked(problems[k], own_set, solve_summed(own_set, grid))

    return team.map(solve, range(len(edges)), len(edges) * p * p * 4)
