"""The unit of work: a loss on some rows, a penalty and a grid."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Effort, Observations, Problem, column_moments, deviations
from fastsparse._solvers.screening.run import Run
from fastsparse._solvers.sets.gram import GramSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team


@dataclass
class PathState:
    """How far a task has been solved, so that one with a longer grid can go on from there."""

    solutions: Solutions | None = None
    solver: GramSet | Run | None = None  # which saves work, but can be dropped to free memory


@dataclass(frozen=True, eq=False)
class Task:
    """A default grid ends at the first model that saturates, unless the task has a state."""

    problem: Problem
    penalty: Penalty
    grid: Floats | DefaultGrid
    effort: Effort
    state: PathState | None = None

    @property
    def solver(self) -> GramSet | Run | None:
        return self.state.solver if self.state else None

    def remaining(self) -> Task:
        """What is left of it, starting from the latest solution."""
        return self.after(self.state.solutions) if self.state and self.state.solutions else self

    def after(self, done: Solutions) -> Task:
        grid = self.grid.below(done.alphas[0]) if isinstance(self.grid, DefaultGrid) else self.grid
        effort = replace(self.effort, warm_start=done.last_coef(self.problem.n_coefs))
        return replace(self, grid=grid[len(done.alphas) :], effort=effort)


def adapt(pairs: Sequence[tuple[Problem, Penalty]], team: Team) -> list[Penalty]:
    """Each penalty, given what it must know of its problem's columns. One pass serves them all."""
    needy = {
        _rows(problem): problem
        for problem, own in pairs
        if problem.standardize or not own.is_convex
    }
    if not needy:
        return [penalty for _, penalty in pairs]
    moments = dict(
        zip(needy, zip(*column_moments([*needy.values()], team), strict=True), strict=True)
    )
    standardized: dict[Hashable, Penalty] = {}  # tasks with one penalty also share its screen
    adapted = []
    for problem, penalty in pairs:
        rows, count = _rows(problem), problem.family.n_outputs
        if problem.standardize:
            if (rows, penalty) not in standardized:
                scales = np.tile(deviations(moments[rows][1]), count)
                standardized[rows, penalty] = replace(penalty, scales=scales)
            penalty = standardized[rows, penalty]
        if not penalty.is_convex:
            means, variances = moments[rows]
            squares = variances if problem.fit_intercept else variances + means**2
            curvatures = problem.null_curvature(problem.fit_intercept) * squares
            penalty = penalty.with_curvatures(np.tile(curvatures, count))
        adapted.append(penalty)
    return adapted


def _rows(problem: Problem) -> Hashable:
    """The same for problems on one X that are sure to weigh its rows alike."""
    return id(problem.data.weights if isinstance(problem.data, Observations) else problem.data)
