"""The estimators that the path solver fits: a penalty, along a grid of alphas."""

from dataclasses import dataclass, replace
from typing import Self

from fastsparse._arrays import Floats
from fastsparse._results.assemble import as_path
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._selection.estimator import Estimator
from fastsparse._selection.family_metrics import scoring_for
from fastsparse._selection.freedom import noise_needs_sums, noise_variance
from fastsparse._selection.metrics import Scoring
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.path import prefers_sums
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team

FOLD_SHARING = 4  # sums that serve all folds are worth as much as for a grid this many times longer


@dataclass(frozen=True)
class Penalised(Estimator[Solutions]):
    penalty: Penalty
    grid: Floats | DefaultGrid
    effort: Effort
    model: Model
    team: Team

    def prefers_sums(self, data: Observations) -> bool:
        thorough = not self.has_given_grid() and self.effort.max_features is None
        return noise_needs_sums(data, thorough) or prefers_sums(data, len(self.grid))

    def prefers_summed_folds(self, data: Observations) -> bool:
        uncapped = self.effort.max_features is None
        return self.prefers_sums(data) or (
            uncapped and prefers_sums(data, FOLD_SHARING * len(self.grid))
        )

    def scoring(self) -> Scoring:
        return scoring_for(self.model.family)

    def paths(self, problem: Problem, solved: Solutions) -> list[Path]:
        return [as_path(solved, self.model, noise_variance(problem, self.team))]

    def extended(self, solved: Solutions) -> Self | None:
        grid = self.grid
        if isinstance(grid, DefaultGrid) and grid.extensions and len(solved.alphas) == len(grid):
            return replace(self, grid=grid.extended())
        return None

    def has_given_grid(self) -> bool:
        return not (isinstance(self.grid, DefaultGrid) and self.grid.extensions)
