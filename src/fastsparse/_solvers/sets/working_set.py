"""A loss restricted to a working set of columns, with the solver's state between calls."""

from abc import ABC, abstractmethod

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.cholesky import Factor
from fastsparse._kernels.solvers.coordinate_descent import Descent, Solver
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.solvers.quadratics import Quadratic
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort
from fastsparse._solvers.solutions import REPORTED, DenseSolutions
from fastsparse._team import Team

WORST_START = 2  # times the null loss

# A drop in alpha by more than the first ratio is taken in steps of about the second.
LONG_DROP, CONTINUATION_RATIO, MOST_STEPS = 0.2, 0.6, 60
CONTINUATION_TOL = 0.05
CROWDED_PER_ROW = 0.5


class WorkingSet(ABC):
    """Some columns of a problem, and the latest two solutions on them."""

    null_loss: float
    n_rows: int  # of all outputs

    def __init__(self, columns: Indices, penalty: Penalty, effort: Effort, team: Team) -> None:
        self.columns, self.penalty, self.effort, self.team = columns, penalty, effort, team
        self.coef, self.earlier = np.zeros((2, len(columns)))
        self.alpha = self.earlier_alpha = np.nan
        self.factor: Factor | None = Factor()
        self.meter = Meter(team.checkpoint)
        self.loose: set[int] = set()  # the columns behind any solution's LOOSE_COLUMNS

    @abstractmethod
    def quadratic(self) -> Quadratic: ...

    @abstractmethod
    def intercepts(self, coefs: Floats) -> Floats: ...

    def solver(self, penalty: PenaltyKernel) -> Descent:
        return Solver(self.quadratic(), penalty, self.factor, self.coef, self.meter)

    def patience(self) -> float:
        """The work after which `solve` should give way, so that a better form can take over."""
        return np.inf

    def restart(self, coef: Floats) -> None:
        """Go on from these coefficients."""
        self.coef[:] = self.earlier[:] = coef
        self.alpha = self.earlier_alpha = np.nan

    def go_back(self, models: DenseSolutions, k: int) -> None:
        """Go on from one of its own solutions."""
        self.restart(models.coefs[k])

    def start_from(self, coef: Floats) -> None:
        """Take up a warm start, unless it is so wild that rounding would swamp the way back."""
        correlations_at = self.quadratic().correlations_at
        self.restart(np.zeros(len(coef)))
        with np.errstate(all="ignore"):
            gain = (coef * (correlations_at(self.coef) + correlations_at(coef.copy()))).sum() / 2
        if self.null_loss - gain <= WORST_START * self.null_loss:
            self.restart(coef)

    def solve_start(self) -> DenseSolutions:
        """Fit what no alpha can remove."""
        batch = self.solve(np.zeros(1), np.zeros(1), self.penalty.at_start(self.columns))
        self.restart(self.coef)
        return batch

    def start_level(self) -> float:
        """After `solve_start`: the least level at which none of these columns would move."""
        return self.penalty.start(self.columns, self.quadratic().correlations_at(self.coef))

    def approach(self, alphas: Floats) -> Floats:
        """Near the first alpha by rough steps, if that pays. Returns those before the next drop.

        With a curved penalty and a support that may pass the rows, Newton crawls from afar.
        """
        if not (
            self.penalty.needs_continuation and len(self.columns) > CROWDED_PER_ROW * self.n_rows
        ):
            return alphas
        if 0 < alphas[0] < LONG_DROP * self.alpha:
            count = int(np.log(alphas[0] / self.alpha) / np.log(CONTINUATION_RATIO))
            steps = np.geomspace(self.alpha, alphas[0], min(count, MOST_STEPS) + 1)[1:-1]
            self.solve(steps, np.full(len(steps), CONTINUATION_TOL))
        is_far = alphas[1:] < LONG_DROP * alphas[:-1]
        return alphas[: is_far.argmax() + 1] if is_far.any() else alphas

    def solve(
        self, alphas: Floats, tols: Floats, penalty: PenaltyKernel | None = None
    ) -> DenseSolutions:
        """Solve for each alpha in turn, stopping after a solution with too many features."""
        coefs = np.empty((len(alphas), len(self.columns)))
        reports = np.empty((len(alphas), REPORTED))
        self.penalty.confine(self.columns, self.coef)
        limit, loose = self.effort.max_features, np.zeros(len(self.columns), bool)
        solved = self.solver(penalty or self.penalty.kernel(self.columns)).follow(
            alphas, tols, self.earlier, self.earlier_alpha, self.alpha, self.effort.max_iter,
            len(self.columns) if limit is None else limit, self.meter.work + self.patience(),
            coefs, reports, loose,
        )  # fmt: skip
        self.loose.update(self.columns[loose].tolist())
        if solved:
            self.earlier_alpha = alphas[solved - 2] if solved > 1 else self.alpha
            self.alpha = alphas[solved - 1]
        coefs = coefs[:solved]
        return DenseSolutions(
            alphas[:solved], self.columns, coefs, self.intercepts(coefs), reports[:solved]
        )
