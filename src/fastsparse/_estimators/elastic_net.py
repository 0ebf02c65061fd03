"""The elastic net as an estimator, with its relaxed variants and its degrees of freedom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fastsparse._estimators.dispersion import dispersion
from fastsparse._estimators.freedom import degrees_of_freedom
from fastsparse._estimators.penalised import Penalised
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._results.assemble import as_path
from fastsparse._results.path import Path
from fastsparse._results.spreads import measure
from fastsparse._solvers.errors import training_losses
from fastsparse._solvers.problem import Problem
from fastsparse._solvers.relax import relax
from fastsparse._solvers.solutions import Solutions

SEPARATED_REFITS = (
    "the later models are dropped: their relaxed refits separate y, so none is finite"
)


@dataclass(frozen=True)
class RelaxedElasticNet(Penalised):
    penalty: ElasticNet
    shares: tuple[float, ...]  # the values of relax

    def variants(
        self, problems: Sequence[Problem], solved: Sequence[Solutions]
    ) -> list[list[Solutions]]:
        def refit(k: int) -> list[Solutions]:
            own = problems[k], self.penalty, solved[k], self.shares
            return relax(*own, self.effort, self.team, least=0)

        # Refits on small supports are mostly Python, which threads would only queue for.
        work = any(self.shares) * sum(0.02 * (own.sizes**2).sum() for own in solved)
        return self.team.map(refit, range(len(solved)), work)

    def paths(self, problem: Problem, solved: Solutions) -> list[Path | None]:
        """It is refused if every variant would be empty."""
        least = int(all(self.shares))
        paths: list[Path | None] = []
        variants = relax(problem, self.penalty, solved, self.shares, self.effort, self.team, least)
        variance = dispersion(problem, solved, self.team) if len(solved.alphas) else None
        spreads = measure(problem, solved, self.team)
        for share, relaxed in zip(self.shares, variants, strict=True):
            is_whole = len(relaxed.alphas) == len(solved.alphas)
            if not (is_whole or len(relaxed.alphas)):
                paths.append(None)
                continue
            model = replace(self.model, params={**self.model.params, "relax": share})
            df = degrees_of_freedom(
                problem, self.penalty, solved.head(len(relaxed.alphas)), share, self.team
            )
            path = replace(as_path(relaxed, model, spreads, variance), _df=df)
            if share:
                path = replace(path, losses=training_losses(problem, relaxed.expanded(), self.team))
            paths.append(path if is_whole else replace(path, _notes=(SEPARATED_REFITS,)))
        return paths
