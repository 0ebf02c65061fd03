"""Ridge as an estimator: by factorisations for least squares, and else by the driver."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._estimators.dispersion import dispersion
from fastsparse._estimators.estimator import Estimator
from fastsparse._estimators.extension import Curves, extension
from fastsparse._estimators.freedom import degrees_of_freedom
from fastsparse._estimators.penalised import Penalised
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._penalties.penalty import PerColumn
from fastsparse._results.deferred import Deferred
from fastsparse._results.linear import RidgeFit, RidgePath, as_ridge_path
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._results.spreads import measure
from fastsparse._solvers.linear.ridge import (
    Ridge,
    SpectralGrid,
)
from fastsparse._solvers.linear.system import LinearSolutions, System
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._solvers.task import PathState
from fastsparse._team import Team


@dataclass(frozen=True)
class RidgeEstimator(Estimator[DenseSolutions]):
    factors: PerColumn
    grid: Floats | SpectralGrid
    effort: Effort
    model: Model
    team: Team
    first_count: int = 0  # of the default grid's alphas, once it has been extended

    def uses_gram(self, data: Observations, for_folds: bool) -> bool:
        n, p = data.matrix.shape
        return p < n and strategy.factorises(p, strategy.ORDER_FOR_DF)

    def solve(self, problem: Problem, states: Sequence[PathState] = ()) -> LinearSolutions:
        ridge = self.solver(problem)
        if strategy.factorises(ridge.system.order, strategy.ORDER_FOR_DF):
            return ridge.solve_exactly(self.grid)
        return ridge.solve(self.grid)

    def fit(self, problem: Problem) -> RidgeFit:
        solved = self.solver(problem).solve(self.grid)
        return as_ridge_path(solved, self.model, measure(problem, solved, self.team))[0]

    def solve_folds(
        self, problems: Sequence[Problem], whole: DenseSolutions, states: Sequence[PathState]
    ) -> list[DenseSolutions]:
        order = min(problems[0].data.n_rows, problems[0].n_features)
        work = len(problems) * order**3 * (strategy.factorises(order, strategy.ORDER_FOR_DF))
        return self.team.map(lambda own: self.solver(own).solve(whole.alphas), problems, work)

    def paths(self, problem: Problem, solved: DenseSolutions) -> list[Path]:
        return [self.as_path(problem, solved)]

    def as_path(self, problem: Problem, solved: DenseSolutions) -> RidgePath:
        assert isinstance(solved, LinearSolutions)
        on_gram = problem if solved.statistics is None else replace(problem, data=solved.statistics)
        df: Floats | Deferred[Floats] | None = solved.df
        if np.isnan(solved.df).any():  # it was found by iteration
            penalty = ElasticNet.ridge(np.broadcast_to(self.factors, problem.n_features))
            df = degrees_of_freedom(problem, penalty, solved, 0.0, self.team)
        spreads = measure(problem, solved, self.team)
        variance = dispersion(on_gram, solved, self.team)
        return replace(as_ridge_path(solved, self.model, spreads, variance), _df=df)

    def extended(self, problem: Problem, solved: DenseSolutions, curves: Curves) -> Self | None:
        if self.limit(solved):
            return None
        first_count = self.first_count or len(solved.alphas)
        more = extension(solved.alphas, solved.losses, curves, first_count)
        grid = np.append(solved.alphas, more)
        return replace(self, grid=grid, first_count=first_count) if len(more) else None

    def limit(self, solved: DenseSolutions) -> str | None:
        is_open = isinstance(self.grid, SpectralGrid) and self.grid.min_ratio is None
        return None if is_open or self.first_count else "alphas"

    def solver(self, problem: Problem) -> Ridge:
        return Ridge(System(problem, self.team), self.factors, len(self.grid), self.effort)


@dataclass(frozen=True)
class PenalisedRidge(Penalised):
    """For the families other than least squares, whose degrees of freedom it does not know."""

    def paths(self, problem: Problem, solved: Solutions) -> list[RidgePath]:
        [path] = super().paths(problem, solved)
        assert path is not None
        dense: dict[str, Any] = {
            "coefs": csr_array(path.coefs).toarray(),
            "_df": np.full(len(path), np.nan),
        }
        return [RidgePath(**vars(path) | dense)]
