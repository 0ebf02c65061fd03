"""The estimators that the path solver fits: a penalty, along a grid of alphas."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from math import log10
from typing import Self

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._estimators.dispersion import dispersion, needs_gram
from fastsparse._estimators.early_end import (
    FIRST_STAGE,
    LEAST_ROWS,
    SCOUT_TOL,
    has_turned_up,
    scouted_alphas,
    stage_length,
)
from fastsparse._estimators.estimator import Estimator
from fastsparse._estimators.extension import EXHAUSTED, Curves, extension
from fastsparse._estimators.turns import Turns
from fastsparse._penalties.penalty import Penalty
from fastsparse._results.assemble import as_path
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.spreads import measure
from fastsparse._solvers.driver import solve
from fastsparse._solvers.grid import ALIKE, DefaultGrid
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import PathState, Task
from fastsparse._team import Team

FOLD_SHARING = 4  # statistics that serve all folds are worth those for a grid this much longer

# A model costs about the cube of its support, so one extension of the grid should add only so many
# columns and this share of the support.
EXTRA_COLUMNS, EXTRA_SHARE = 150, 0.1

# A model with fewer columns than this, and than this share of the rows, has yet to overfit. If X is
# too wide for its contrasts to be known, a level loss may then be only a plateau.
FEW_COLUMNS, FEW_PER_ROW = 100, 0.4

FULL_PER_ROW = 0.9  # a support of this share of the rows fits any y
ABOVE_START = np.array([1e4, 100, 10, 4, 2, 1.4])  # one of which empties every fold
MOST_LAYINGS = 4  # of a path's grid, each by the residuals along the one before


@dataclass(frozen=True)
class Penalised(Estimator[Solutions]):
    penalty: Penalty
    grid: Floats | DefaultGrid
    effort: Effort
    model: Model
    team: Team
    # What extensions of the grid have learnt of X: its turns, and that of its last contrast.
    known: tuple[Turns, float] | None = field(default=None, kw_only=True)

    def uses_gram(self, data: Observations, for_folds: bool) -> bool:
        if not data.family.is_least_squares:
            return False
        is_uncapped, count = self.effort.max_features is None, data.family.n_outputs
        n_models = len(self.grid) * (FOLD_SHARING if for_folds and is_uncapped else 1)
        is_thorough = self.is_open and is_uncapped and data.family.is_linear_model
        return strategy.forms_gram(data.matrix, n_models, count, is_thorough, needs_gram(data))

    def solve(self, problem: Problem, states: Sequence[PathState] = ()) -> Solutions:
        return self.solve_tasks([Task(problem, self.penalty, self.grid, self.effort, *states)])[0]

    def solve_folds(
        self, problems: Sequence[Problem], whole: Solutions, states: Sequence[PathState]
    ) -> list[Solutions]:
        effort = replace(self.effort, max_features=None)
        return self.solve_tasks([
            Task(problem, self.penalty, whole.alphas, effort, state)
            for problem, state in zip_longest(problems, states)
        ])  # fmt: skip

    def solve_tasks(self, tasks: Sequence[Task]) -> list[Solutions]:
        return solve(tasks, self.team)

    def paths(self, problem: Problem, solved: Solutions) -> Sequence[Path | None]:
        variance = dispersion(problem, solved, self.team) if len(solved.alphas) else None
        return [as_path(solved, self.model, measure(problem, solved, self.team), variance)]

    @property
    def resumes(self) -> bool:  # type: ignore[override]
        """A concave path starts afresh, so that it is the one that `path` would give."""
        return self.is_open and self.penalty.is_convex

    @property
    def is_open(self) -> bool:
        return isinstance(self.grid, DefaultGrid) and self.grid.is_open

    def solve_alone(self, problem: Problem) -> Solutions:
        """An open grid keeps its length, and is spread as far as the columns' units need."""
        grid = self.grid
        if not (isinstance(grid, DefaultGrid) and grid.is_open) or grid.start or len(grid) < 2:
            return self.solve(problem)
        turns = Turns.of(problem, self.penalty, self.team)
        turn = turns.before_fitting()
        for _ in range(MOST_LAYINGS):
            solved = replace(self, grid=replace(grid, turn=turn)).solve(problem)
            if (
                turn == np.inf
                or len(solved.alphas) < len(grid)
                or solved.losses[-1] <= EXHAUSTED * solved.losses[0]
            ):
                break
            if solved.alphas[-1] <= ALIKE * grid.min_ratio * (turn := turns.along(solved)):
                break
            if solved.sizes[-1] > FULL_PER_ROW * problem.count < problem.n_features:
                break
        return solved

    def staged(self, problem: Problem) -> Self:
        grid, n = self.grid, problem.count
        if not (isinstance(grid, DefaultGrid) and self.resumes) or grid.start or len(grid) < 10:
            return self
        if not LEAST_ROWS <= n < problem.n_features or self.effort.max_features is not None:
            return self
        grid = replace(grid, postponed=int((1 - FIRST_STAGE) * len(grid)))
        return replace(self, grid=grid, known=(Turns.of(problem, self.penalty, self.team), np.inf))

    def unstaged(self) -> Self:
        assert isinstance(self.grid, DefaultGrid)
        return replace(self, grid=replace(self.grid, postponed=0))

    def could_end(self, problem: Problem, solved: Solutions, curves: Curves) -> bool:
        if not (isinstance(self.grid, DefaultGrid) and self.grid.postponed):
            return False
        variants = zip(curves.losses, curves.by_fold, strict=True)
        has_turned = all(has_turned_up(solved, problem.count, *own) for own in variants)
        return has_turned and self._has_like_units(solved)

    def scout(self, problems: Sequence[Problem], done: Sequence[Solutions]) -> list[Solutions]:
        assert isinstance(self.grid, DefaultGrid)
        alphas = scouted_alphas(done[0], problems[0].count, done[0].alphas[0] * self.grid.min_ratio)
        effort = replace(self.effort, tol=max(SCOUT_TOL, self.effort.tol))
        return self.solve_tasks([
            Task(own, self.penalty, alphas, replace(effort, warm_start=last.last_coef(own.n_coefs)))
            for own, last in zip(problems, done, strict=True)
        ])  # fmt: skip

    def _has_like_units(self, solved: Solutions) -> bool:
        assert self.known is not None
        return self.known[0].along(solved) == solved.alphas[0]

    def extended(self, problem: Problem, solved: Solutions, curves: Curves) -> Self | None:
        grid, known, end = self.grid, self.known, np.inf
        if not (isinstance(grid, DefaultGrid) and grid.is_open) or len(solved.alphas) < len(grid):
            return None
        if grid.postponed and not curves.losses:
            return None
        if grid.postponed:
            left = grid.postponed - stage_length(solved, problem.count, curves.losses)
            left = max(left, 0) * self._has_like_units(solved)
            return replace(self, grid=replace(grid, postponed=left))
        n, sizes, alphas = problem.count, solved.sizes[-5:], solved.alphas[-5:]
        is_full = sizes[-1] > FULL_PER_ROW * n < problem.n_features
        is_saturated = bool(problem.family.saturates(solved.losses)[-1])
        if not (grid.start or is_full or is_saturated):
            if known is None:
                turns = Turns.of(problem, self.penalty, self.team)
                known = turns, turns.of_contrasts(problem, self.team)
            end = min(grid.min_ratio * known[0].along(solved), known[1])
            is_young = 0 < sizes[-1] < min(FEW_COLUMNS, FEW_PER_ROW * n) and n <= problem.n_features
            if is_young and not curves.has_risen(len(solved.alphas)):
                end = min(end, alphas[-1] / 3)
        growth = max(sizes[-1] - sizes[0], 1) / (log10(alphas[0] / alphas[-1]) or 1)
        most = (EXTRA_COLUMNS + EXTRA_SHARE * sizes[-1]) / growth
        more = extension(solved.alphas, solved.losses, curves, grid.count, end, most, is_saturated)
        longer = replace(grid, extension=grid.extension + tuple(more.tolist()))
        return replace(self, grid=longer, known=known) if len(more) else None

    def above(self, solved: Solutions) -> Self | None:
        if not (isinstance(self.grid, DefaultGrid) and self.grid.is_open) or self.grid.start:
            return None
        return replace(self, grid=solved.alphas[0] * ABOVE_START**self.penalty.power)

    def without_zero(self) -> Self | None:
        if isinstance(self.grid, DefaultGrid) or self.grid.all() or not self.grid.any():
            return None
        return replace(self, grid=self.grid[self.grid > 0])

    def limit(self, solved: Solutions) -> str | None:
        is_cut = len(solved.alphas) < len(self.grid) and self.effort.max_features is not None
        if is_cut and not self.model.family.saturates(solved.losses)[-1]:
            return "max_features"
        return None if self.is_open else "alphas"
