"""A concave penalty as an estimator: it follows a path of local minima, and claims no optimum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._results.alerts import REMEDIES, ConvergenceWarning, warn
from fastsparse._results.assemble import as_path
from fastsparse._results.fit import Fit
from fastsparse._selection.penalised import Penalised
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.path import Trail
from fastsparse._solvers.penalties.concave import Concave
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.route import UNSCREENED_COLUMNS, follow_routes
from fastsparse._solvers.solutions import Solutions

# A single fit comes down from the start in steps of this ratio, for at most this many. Shorter
# steps reach better minima.
STEP_RATIO, MOST_STEPS = 0.93, 100


@dataclass(frozen=True)
class LocalMinima(Penalised):
    penalty: Concave

    is_convex = False

    def prefers_sums(self, data: Observations) -> bool:
        return data.matrix.shape[1] <= UNSCREENED_COLUMNS or super().prefers_sums(data)

    def solve(self, problem: Problem, trails: Sequence[Trail] = ()) -> Solutions:
        grid, power = self.grid, self.penalty.power
        if isinstance(grid, DefaultGrid):
            [solved] = self._follow([problem], grid.root(power), self.effort)
            return replace(solved, alphas=solved.alphas**power)
        [solved] = self._follow([problem], grid ** (1 / power), self.effort)
        return replace(solved, alphas=grid[: len(solved.alphas)])

    def solve_folds(
        self, problems: Sequence[Problem], whole: Solutions, trails: Sequence[Trail]
    ) -> list[Solutions]:
        levels = whole.alphas ** (1 / self.penalty.power)
        return self._follow(problems, levels, replace(self.effort, max_features=None))

    def fit(self, problem: Problem, alpha: float) -> Fit:
        """The end of a path down to alpha, or the minimum nearest to the warm start."""
        grid = np.array([alpha])
        if problem.n_features <= UNSCREENED_COLUMNS:
            problem = problem.summed(self.team)
        if self.effort.warm_start is None:
            start = replace(self, grid=DefaultGrid(1, 1.0)).solve(problem).alphas[0]
            end = max(alpha, start * STEP_RATIO ** (2 * MOST_STEPS))
            steps = int(np.clip(np.log(end / start) / np.log(STEP_RATIO), 0, MOST_STEPS))
            grid = np.append(np.geomspace(start, end, steps, endpoint=False), alpha)
        return as_path(replace(self, grid=grid).solve(problem), self.model)[-1]

    def _follow(
        self, problems: Sequence[Problem], levels: Floats | DefaultGrid, effort: Effort
    ) -> list[Solutions]:
        solved = follow_routes(problems, self.penalty, levels, effort, self.team)
        return [self._checked(own) for own in solved]

    def _checked(self, solved: Solutions) -> Solutions:
        """The solver's measure is the distance from a coordinate-wise minimum, which is no gap."""
        distances = solved.gaps
        if (distances > self.effort.tol).any():
            warn(
                f"the fit stopped short of a coordinate-wise minimum, by {distances.max():.2g}, "
                f"above tol={self.effort.tol:g}. {REMEDIES}",
                ConvergenceWarning,
            )
        solved.gaps[:] = np.nan
        return solved
