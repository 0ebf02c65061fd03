"""The elastic net as an estimator, with its relaxed variants and its degrees of freedom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log10
from typing import Self

from fastsparse._results.assemble import as_path
from fastsparse._results.path import Path
from fastsparse._selection.freedom import degrees_of_freedom, noise_variance
from fastsparse._selection.penalised import Penalised
from fastsparse._solvers.errors import training_losses
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.path import Trail, solve_path, solve_paths
from fastsparse._solvers.penalties.elastic_net import ElasticNet
from fastsparse._solvers.problem import Problem
from fastsparse._solvers.relax import relax
from fastsparse._solvers.solutions import Solutions

# A model costs about the cube of its support, so one extension of the grid should add only so many
# columns and this share of the support. Shorter ones overshoot less, but each rescores all.
EXTRA_COLUMNS, EXTRA_SHARE = 150, 0.1


@dataclass(frozen=True)
class RelaxedElasticNet(Penalised):
    penalty: ElasticNet
    shares: tuple[float, ...]  # the values of relax

    def solve(self, problem: Problem, trails: Sequence[Trail] = ()) -> Solutions:
        return solve_path(problem, self.penalty, self.grid, self.effort, self.team, trails)

    def solve_folds(
        self, problems: Sequence[Problem], whole: Solutions, trails: Sequence[Trail]
    ) -> list[Solutions]:
        effort = replace(self.effort, max_features=None)
        return solve_paths(problems, self.penalty, whole.alphas, effort, self.team, trails)

    def extended(self, solved: Solutions) -> Self | None:
        if not (super().extended(solved) and isinstance(self.grid, DefaultGrid)):
            return None
        sizes, alphas = solved.sizes[-5:], solved.alphas[-5:]
        per_decade = max(sizes[-1] - sizes[0], 1) / log10(alphas[0] / alphas[-1])
        grid = self.grid.extended((EXTRA_COLUMNS + EXTRA_SHARE * sizes[-1]) / per_decade)
        return replace(self, grid=grid)

    def variants(
        self, problems: Sequence[Problem], solved: Sequence[Solutions]
    ) -> list[list[Solutions]]:
        def refit(k: int) -> list[Solutions]:
            return relax(problems[k], self.penalty, solved[k], self.shares, self.effort, self.team)

        # Refits on small supports are mostly Python, which threads would only queue for.
        work = any(self.shares) * sum(0.02 * (own.sizes**2).sum() for own in solved)
        return self.team.map(refit, range(len(solved)), work)

    def paths(self, problem: Problem, solved: Solutions) -> list[Path]:
        variance, paths = noise_variance(problem, self.team), []
        for share, relaxed in zip(self.shares, self.variants([problem], [solved])[0], strict=True):
            model = replace(self.model, params={**self.model.params, "relax": share})
            df = degrees_of_freedom(problem, self.penalty, solved, share, self.team)
            path = replace(as_path(relaxed, model, variance), _df=df)
            if share:
                losses = training_losses(problem, relaxed.expanded(), self.team)
                path = replace(path, losses=losses)
            paths.append(path)
        return paths
