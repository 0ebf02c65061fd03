"""Ridge: the choice between one Cholesky factor, the whole spectrum, and iteration."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._memory import require_memory
from fastsparse._solvers.linear import cholesky, krylov
from fastsparse._solvers.linear.root import lengths
from fastsparse._solvers.linear.spectrum import Spectrum, decompose
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, LinearSolutions, System
from fastsparse._solvers.path import solve_path
from fastsparse._solvers.penalties import ElasticNet, PerColumn
from fastsparse._solvers.problem import Effort

# Up to these orders a factorisation is made even if iterating would be quicker, for its df.
ALWAYS_FACTORISED, ALWAYS_DECOMPOSED = 500, 4000
LARGEST_ORDER = 12_000  # its spectrum takes 5 GB and minutes
LEAST_TRIAL = 10  # iterations; with a smaller budget, trying them first is not worth the risk
BLAS_GAIN = 12  # multiplications in a matrix product for the time of one in a pass over X

# The default grid starts where df is below 1 / this, and ends this far below the spectrum.
GRID_MARGIN = 100


@dataclass(frozen=True)
class SpectralGrid:
    """A geometric grid from nearly the null model to nearly least squares."""

    count: int
    min_ratio: float | None = None

    def __len__(self) -> int:
        return self.count

    def over(self, total: float, least: float) -> Floats:
        """Given the sum of B's squared singular values, and the least that matters."""
        top = GRID_MARGIN * (total or 1.0)
        bottom = top * self.min_ratio if self.min_ratio else (least or 1.0) / GRID_MARGIN
        return np.geomspace(top, bottom, self.count)


class Ridge:
    """Minimises ‖t - Ab‖² / 2 + alpha Σ weightsⱼ bⱼ² / 2."""

    def __init__(self, system: System, factors: PerColumn, n_models: int) -> None:
        require_memory(2 * (n_models + 2) * system.p, f"{n_models} dense ridge fits")
        self.system = system
        self.weights = np.full(system.p, factors)
        if system.problem.standardize:
            self.weights *= lengths(system.moments()[1]) ** 2

    def solve(self, grid: Floats | SpectralGrid, effort: Effort) -> LinearSolutions:
        single = None if isinstance(grid, SpectralGrid) or len(grid) > 1 else float(grid[0])
        budget = self._iterations_worth_trying(single is not None)
        if budget >= LEAST_TRIAL:
            solutions = self._iterate(grid, effort, budget)
            if not solutions.gaps.max() > effort.tol:
                return solutions
            if budget == np.inf:
                return self._finish_by_sweeps(solutions, effort)
        if single and (answers := self._by_cholesky(single, budget >= LEAST_TRIAL)):
            return self.system.solutions(answers, np.array([single]), self.weights)
        return self.follow(*self.factorise(), grid)

    def factorise(self) -> tuple[Standard, Spectrum]:
        standard = (
            Standard(self.system, self.weights, compress=True)
            if self.system.tall
            else self._gathered
        )
        return standard, decompose(standard.block, standard.squares)

    def follow(
        self, standard: Standard, spectrum: Spectrum, grid: Floats | SpectralGrid
    ) -> LinearSolutions:
        answers = spectrum.solve(standard, alphas := spectrum_alphas(spectrum, grid))
        return self.system.solutions(standard.restore(answers), alphas, self.weights)

    def shrinkage(self, alpha: float) -> Floats:
        """Each direction's factor, from the unpenalised ones down to those outside X's span."""
        standard, spectrum = self.factorise()
        shrunk = np.sort(spectrum.shrinkage(np.array([alpha]))[0])[::-1]
        factors = np.append(np.ones(len(standard.free_basis)), shrunk)
        return np.pad(factors, (0, min(self.system.n, self.system.p) - len(factors)))

    def _iterations_worth_trying(self, single: bool) -> float:
        """As many as would take the time of a factorisation."""
        system, order = self.system, self.system.order
        if system.rows is None or order <= (ALWAYS_FACTORISED if single else ALWAYS_DECOMPOSED):
            return 0
        if order > LARGEST_ORDER:
            return np.inf
        entries = system.rows.matrix.pass_work / 3
        products = entries**2 / max(system.n, system.p) / 2 + order**3 * (0.5 if single else 4)
        return products / BLAS_GAIN / (2 * entries)

    def _iterate(
        self, grid: Floats | SpectralGrid, effort: Effort, budget: float
    ) -> LinearSolutions:
        standard = self._gathered
        if isinstance(grid, SpectralGrid):
            total = float(standard.squares.sum())
            grid = grid.over(total, total / self.system.order)
        max_iter = int(min(budget, effort.max_iter))
        answers = krylov.iterate(standard, grid, effort.tol, max_iter, on_trial=budget < np.inf)
        return self.system.solutions(standard.restore(answers), grid, self.weights)

    def _finish_by_sweeps(self, solutions: LinearSolutions, effort: Effort) -> LinearSolutions:
        """Krylov methods stall on columns of very unequal lengths; the lasso's solver does not."""
        left = np.flatnonzero((solutions.gaps > effort.tol) & (solutions.alphas > 0))
        if len(left):
            used = self.weights < np.inf
            bound = np.where(used, np.inf, 0)
            penalty = ElasticNet(0.0, np.where(used, self.weights, 1), -bound, bound)
            problem = replace(self.system.problem, standardize=False)
            alphas, team = solutions.alphas[left], self.system.team
            swept = solve_path(problem, penalty, alphas, effort, team).expanded()
            solutions.coefs[left] = 0
            solutions.coefs[np.ix_(left, swept.columns)] = swept.coefs
            solutions.intercepts[left], solutions.reports[left] = swept.intercepts, swept.reports
        return solutions

    def _by_cholesky(self, alpha: float, gathered: bool) -> Answers | None:
        if self.system.tall and not gathered:
            return cholesky.solve_summed(self.system, self.weights, alpha)
        return cholesky.solve_standard(self._gathered, alpha)

    @cached_property
    def _gathered(self) -> Standard:
        return Standard(self.system, self.weights, compress=False)


def spectrum_alphas(spectrum: Spectrum, grid: Floats | SpectralGrid) -> Floats:
    if not isinstance(grid, SpectralGrid):
        return grid
    total = float(spectrum.squares.sum())
    return grid.over(total, float(spectrum.squares.min(initial=total)))
