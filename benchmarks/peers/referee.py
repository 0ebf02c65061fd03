"""Run solvers on one case, and judge their answers without trusting any of them."""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.sparse import issparse

from benchmarks.cases import Case
from benchmarks.peers import exchange
from benchmarks.peers.locations import CACHE
from benchmarks.peers.roster import OURS, PEERS, Solver, is_dense_least_squares
from benchmarks.peers.runner import Budget, Runner, SolverError
from benchmarks.problem import Problem

ACCURACY = 1e-6  # the relative excess over the optimum that is allowed at each penalty
LARS_RANK_LIMIT = 500  # beyond it, tight coordinate descent is the quicker reference


@dataclass(frozen=True)
class Trial:
    """One solver's finished run."""

    solver: str
    setting: float | None
    seconds: float
    objectives: list[float] | None = None  # None for a hardware limit, which solves nothing
    support: int | None = None  # at the last penalty


class Referee:
    """Holds a case's problem and its optimum.

    The optimum is the least objective that any run has reached at each penalty. It counts as
    known once a tight peer, or our certified solver, has contributed to it.
    """

    def __init__(self, case: Case, runner: Runner) -> None:
        self.case = case
        self.folder = CACHE / case.name
        if not (self.folder / exchange.DESCRIPTION).exists():
            exchange.write_problem(case.problem(), self.folder)
        self.problem = exchange.read_problem(self.folder)
        self._runner = runner
        self._optimum_file = self.folder / "optimum.npy"
        self.optimum = np.load(self._optimum_file) if self._optimum_file.exists() else None

    def run(
        self, solver: Solver, setting: float | None, budget: Budget, *, tight: bool = False
    ) -> Trial | None:
        """Time a solver. None means that it failed or ran out of time, as the log will say."""
        label = solver.name if setting is None else f"{solver.name} at {setting:.0e}"
        coefs_file = self.folder / "coefs.f64"
        coefs_file.unlink(missing_ok=True)
        try:
            seconds = self._runner.time(solver, setting, self.folder, coefs_file, budget)
        except SolverError as error:
            self.log(str(error))
            return None
        if seconds is None:
            self.log(f"{label}: over {budget.time_limit:.3g} s")
            return None
        if not coefs_file.exists():
            return Trial(solver.name, setting, seconds)

        coefs = exchange.read_coefs(coefs_file, self.problem)
        objectives = self.problem.objectives(coefs)
        if self.optimum is not None or tight or solver is OURS:
            self.optimum = objectives if self.optimum is None else np.fmin(self.optimum, objectives)
            np.save(self._optimum_file, self.optimum)
        trial = Trial(solver.name, setting, seconds, objectives.tolist(), coefs[[-1]].nnz)
        self.log(f"{label}: {seconds:.3g} s, error {self.error(trial):.1e}")
        return trial

    def run_reference(self, time_limit: float) -> Trial | None:
        """Establish the optimum with a peer, at a setting far tighter than ACCURACY needs."""
        return self.run(*reference_for(self.problem), Budget(time_limit), tight=True)

    def error(self, trial: Trial) -> float:
        """The worst relative excess over the optimum; NaN while that is unknown."""
        if self.optimum is None:
            return np.nan
        return float(np.max(trial.objectives / self.optimum - 1))

    def is_accurate(self, trial: Trial) -> bool:
        return self.error(trial) <= ACCURACY

    def log(self, message: str) -> None:
        print(f"{self.case.name}: {message}", file=sys.stderr, flush=True)


def reference_for(problem: Problem) -> tuple[Solver, float | None]:
    """The peer and setting that reach the optimum soonest on this kind of problem."""
    n, p = problem.X.shape
    if is_dense_least_squares(problem) and min(n, p) <= LARS_RANK_LIMIT:
        return PEERS["LARS"], None
    if is_dense_least_squares(problem) and n > p:
        return PEERS["scikit-learn"], 1e-7
    if issparse(problem.X) or problem.family in ("poisson", "multinomial"):
        return PEERS["glmnet"], 1e-12 if problem.family == "gaussian" else 1e-10
    return PEERS["adelie"], 1e-13
