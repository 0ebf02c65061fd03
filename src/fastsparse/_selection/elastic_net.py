"""The elastic net as an estimator, with its relaxed variants and its degrees of freedom."""

from dataclasses import dataclass, replace

from fastsparse._results.path import Path
from fastsparse._selection.freedom import degrees_of_freedom
from fastsparse._selection.penalised import Penalised
from fastsparse._solvers.errors import mean_squared_errors
from fastsparse._solvers.penalties import ElasticNet
from fastsparse._solvers.problem import Problem, Solutions
from fastsparse._solvers.relax import relax


@dataclass(frozen=True)
class RelaxedElasticNet(Penalised):
    penalty: ElasticNet
    shares: tuple[float, ...]  # the values of relax

    def variants(self, problem: Problem, solved: Solutions) -> list[Solutions]:
        return relax(problem, self.penalty, solved, self.shares, self.effort, self.team)

    def as_path(self, problem: Problem, solved: Solutions, variant: int) -> Path:
        path, share = super().as_path(problem, solved, variant), self.shares[variant]
        if share:
            losses = mean_squared_errors(problem.data, solved.expanded(), self.team) / 2
            path = replace(path, losses=losses)
        return replace(
            path,
            _model=replace(self.model, params={**self.model.params, "relax": share}),
            _df=degrees_of_freedom(problem, self.penalty, solved, share, self.team),
        )
