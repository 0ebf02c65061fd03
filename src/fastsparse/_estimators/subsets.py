"""Best subset selection as an estimator, along its sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from fastsparse._estimators.dispersion import dispersion
from fastsparse._estimators.estimator import Estimator
from fastsparse._estimators.extension import EXHAUSTED, Curves
from fastsparse._results.assemble import as_path
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.spreads import measure
from fastsparse._results.subset_path import SubsetPath
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.subsets.goal import Goal
from fastsparse._solvers.subsets.on_gram import forms_gram
from fastsparse._solvers.subsets.solve import solve_subsets
from fastsparse._solvers.task import PathState
from fastsparse._team import Team

WINDOW_SHARE, LEAST_WINDOW = 0.2, 3  # of the sizes: the last ones, which show the loss's trend
MOST_PER_ROW = 0.75  # columns; a fold has few more rows than this


@dataclass(frozen=True)
class BestSubsets(Estimator[Solutions]):
    goal: Goal
    model: Model
    team: Team
    given_end: bool  # whether the user chose the largest size

    is_convex = False

    @property
    def _fold_goal(self) -> Goal:
        return replace(self.goal, time_limit=None, for_fold=True)

    def uses_gram(self, data: Observations, for_folds: bool) -> bool:
        return forms_gram(data, self._fold_goal)

    def solve(self, problem: Problem, states: Sequence[PathState] = ()) -> Solutions:
        return solve_subsets(problem, self.goal, self.team)

    def solve_folds(
        self, problems: Sequence[Problem], whole: Solutions, states: Sequence[PathState]
    ) -> list[Solutions]:
        goal, team = self._fold_goal, self.team
        work = 1e4 * len(problems) * problems[0].n_features * len(goal.sizes)
        return team.map(lambda problem: solve_subsets(problem, goal, team), problems, work)

    def paths(self, problem: Problem, solved: Solutions) -> list[Path]:
        variance = dispersion(problem, solved, self.team)
        path = as_path(
            solved, self.model, measure(problem, solved, self.team), variance, convex=False
        )
        fields = vars(replace(path, _df=solved.sizes.astype(float)))
        return [SubsetPath(**fields, _first_size=len(self.goal.keep))]

    def extended(self, problem: Problem, solved: Solutions, curves: Curves) -> Self | None:
        count, is_exact = len(self.goal.sizes), solved.losses[-1] <= EXHAUSTED * solved.losses[0]
        longer = min(2 * self.goal.sizes[-1], self._free, int(MOST_PER_ROW * self.model.n_rows))
        if self.given_end or longer < count or is_exact:
            return None
        if not curves.may_fall(count, max(int(WINDOW_SHARE * count), LEAST_WINDOW)):
            return None
        return replace(self, goal=replace(self.goal, sizes=range(longer + 1)))

    def limit(self, solved: Solutions) -> str | None:
        return "max_k" if self.given_end and self.goal.sizes[-1] < self._free else None

    @property
    def _free(self) -> int:
        return self.model.features.count - len(self.goal.keep)
