"""A concave penalty as an estimator: it follows a path of local minima, and claims no optimum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastsparse._estimators.penalised import Penalised
from fastsparse._penalties.concave import Concave
from fastsparse._results.alerts import REMEDIES, ConvergenceWarning, warn
from fastsparse._results.assemble import as_path
from fastsparse._results.fit import Fit
from fastsparse._results.spreads import measure
from fastsparse._solvers.driver import UNSCREENED_COLUMNS
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.sets.separation import SeparationError
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import Task

# A single fit comes down from the start in steps of this ratio, for at most this many. Shorter
# steps reach better minima.
STEP_RATIO, MOST_STEPS = 0.93, 100


@dataclass(frozen=True)
class LocalMinima(Penalised):
    penalty: Concave

    is_convex = False

    def uses_gram(self, data: Observations, for_folds: bool) -> bool:
        is_narrow = data.matrix.shape[1] <= UNSCREENED_COLUMNS
        return (is_narrow and data.family.is_least_squares) or super().uses_gram(data, for_folds)

    def solve_tasks(self, tasks: Sequence[Task]) -> list[Solutions]:
        return [self._checked(solved) for solved in super().solve_tasks(tasks)]

    def fit(self, problem: Problem, alpha: float) -> Fit:
        """The end of a path down to alpha, or the minimum nearest to the warm start."""
        grid = np.array([alpha])
        if problem.n_features <= UNSCREENED_COLUMNS and problem.family.is_least_squares:
            problem = problem.on_gram(self.team)
        if self.effort.warm_start is None:
            start = replace(self, grid=DefaultGrid(1, 1.0)).solve(problem).alphas[0]
            end = max(alpha, start * STEP_RATIO ** (2 * MOST_STEPS))
            steps = int(np.clip(np.log(end / start) / np.log(STEP_RATIO), 0, MOST_STEPS))
            grid = np.append(np.geomspace(start, end, steps, endpoint=False), alpha)
        solved = replace(self, grid=grid).solve(problem)
        has_labels = (
            problem.family.classifies and problem.family.labels(problem.observations.y) is not None
        )
        if has_labels and (self.penalty.is_bounded or not alpha):
            null_loss = problem.observations.null_model(problem.fit_intercept).loss
            if problem.family.saturates(np.array([null_loss, solved.losses[-1]]))[-1]:
                raise SeparationError(
                    f"at alpha {alpha:.4g}, columns that the penalty no longer shrinks separate "
                    "y's classes, so no finite coefficients are best. Raise alpha or gamma"
                )
        return as_path(solved, self.model, measure(problem, solved, self.team))[-1]

    def _checked(self, solved: Solutions) -> Solutions:
        """The solver's measure is the distance from a local minimum, which is no gap."""
        distances = solved.gaps
        if (distances > self.effort.tol).any():
            warn(
                f"the fit stopped short of a local minimum, by {distances.max():.2g}, "
                f"above tol={self.effort.tol:g}. {REMEDIES}",
                ConvergenceWarning,
            )
        solved.gaps[:] = np.nan
        return solved
