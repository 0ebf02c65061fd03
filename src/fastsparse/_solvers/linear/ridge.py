"""Ridge: the choice between one Cholesky factor, the whole spectrum, and iteration."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._memory import require_memory
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._penalties.penalty import PerColumn
from fastsparse._solvers.driver import solve
from fastsparse._solvers.linear import cholesky, krylov
from fastsparse._solvers.linear.r_factor import lengths
from fastsparse._solvers.linear.spectrum import Spectrum, decompose
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import Answers, LinearSolutions, System
from fastsparse._solvers.problem import Effort
from fastsparse._solvers.task import Task

# Only a factorisation gives df. One is made up to the first order, or up to the second with so few
# entries in X: a tenth of a second. Beyond, iteration must be the quicker by this factor.
ALWAYS_FACTORISED, AFFORDABLE_ORDER, AFFORDABLE_ENTRIES, LEAST_GAIN = 500, 1000, 1e7, 2.5
CHOLESKY_CUBES, SPECTRUM_CUBES = 0.5, 4  # multiplications, over the cube of the order

# The default grid starts where df is below 1 / this, and ends this far below the spectrum.
GRID_MARGIN = 100

EFFORT = Effort(1e-6, 10_000)

# A ridge term below the first share of a column's square feels the rounding of a wide X's factors.
# Below the second, it would make use of a direction that was too faint for the spectrum.
FAINT_FOR_ROUNDING, FAINT_FOR_RANK = 1e-20, 1e-13
FAINT_FOR_GRAM = 1e-5  # above it, a direction that a Gram has lost gains under 1e-8 of the loss


@dataclass(frozen=True)
class SpectralGrid:
    """A geometric grid from nearly the null model to nearly least squares."""

    count: int
    min_ratio: float | None = None
    per_decade: int = 0  # the fewest alphas, if there may be more than count

    def __len__(self) -> int:
        return self.count

    def over(self, total: float, least: float) -> Floats:
        """Given the sum of B's squared singular values, and the least that matters."""
        top = GRID_MARGIN * (total or 1.0)
        bottom = top * self.min_ratio if self.min_ratio else (least or 1.0) / GRID_MARGIN
        count = max(self.count, int(self.per_decade * np.log10(top / bottom)))
        return np.geomspace(top, bottom, count)


class Ridge:
    """Minimises ‖t - Ab‖² / 2 + alpha Σ weightsⱼ bⱼ² / 2."""

    def __init__(
        self, system: System, factors: PerColumn, n_models: int, effort: Effort = EFFORT
    ) -> None:
        require_memory(2 * (n_models + 2) * system.p, f"{n_models} dense ridge fits")
        self.system, self._effort = system, effort
        self.weights = np.full(system.p, factors)
        if system.problem.standardize:
            self.weights *= lengths(system.moments()[1]) ** 2

    def solve(self, grid: Floats | SpectralGrid) -> LinearSolutions:
        """By iteration if a factorisation is far dearer, or out of reach."""
        system, effort = self.system, self._effort
        if system.rows is None:
            return self.solve_exactly(grid)
        if not strategy.factorises(system.order, strategy.LARGEST_ORDER):
            solutions = self._iterate(grid, effort.tol, krylov.Limit(effort.max_iter))
            return self._checked(self._finish_by_sweeps(solutions, effort))
        cubes = CHOLESKY_CUBES if _lone_alpha(grid) else SPECTRUM_CUBES
        small = system.order <= AFFORDABLE_ORDER and system.n * system.p <= AFFORDABLE_ENTRIES
        affordable = small or system.order <= ALWAYS_FACTORISED
        if not affordable and (limit := krylov.trial(system, cubes, 1 / LEAST_GAIN)):
            solutions = self._iterate(grid, effort.tol, limit)
            if not solutions.gaps.max() > effort.tol:
                return self._checked(solutions)
        return self.solve_exactly(grid)

    def solve_exactly(self, grid: Floats | SpectralGrid) -> LinearSolutions:
        system, alphas = self.system, np.array([alpha := _lone_alpha(grid)])
        if alpha and system.tall and (answers := cholesky.solve_tall(system, self.weights, alpha)):
            return self._checked(system.solutions(answers, alphas, self.weights))
        if alpha and not system.tall and (answers := cholesky.solve_wide(self._gathered, alpha)):
            return self._restored(self._gathered, answers, alphas, FAINT_FOR_ROUNDING)
        return self.follow(*self.factorise(), grid)

    def factorise(self) -> tuple[Standard, Spectrum]:
        standard = (
            Standard(self.system, self.weights, compress=True)
            if self.system.tall
            else self._gathered
        )
        return standard, decompose(standard.operator, standard.squares, self.system.team)

    def follow(
        self, standard: Standard, spectrum: Spectrum, grid: Floats | SpectralGrid
    ) -> LinearSolutions:
        answers = spectrum.solve(standard, alphas := spectrum_alphas(spectrum, grid))
        faint = FAINT_FOR_ROUNDING if standard.qr is None else 0
        is_whole = len(spectrum.squares) >= standard.largest_rank
        return self._restored(standard, answers, alphas, faint if is_whole else FAINT_FOR_RANK)

    def _restored(
        self, standard: Standard, answers: Answers, alphas: Floats, faint: float
    ) -> LinearSolutions:
        """The rows must confirm the gaps at the alphas that are faint."""
        system = self.system
        weights = np.where(self.weights > 0, self.weights, self.weights.max() or 1)
        longest = (system.squares / weights).max()
        doubtful = standard.may_have_lost_free | (alphas < faint * longest)
        answers.excesses[doubtful & system.has_rows] = np.inf
        if standard.qr is not None and standard.qr.hides_gain:
            answers.excesses[alphas < FAINT_FOR_GRAM * longest] = np.inf
        return self._checked(system.solutions(standard.restore(answers), alphas, self.weights))

    def _checked(self, solutions: LinearSolutions) -> LinearSolutions:
        return self.system.checked(solutions, self.weights, self._effort)

    def shrinkage(self, alpha: float) -> Floats:
        """Each direction's factor, from the unpenalised ones down to those outside X's span."""
        standard, spectrum = self.factorise()
        shrunk = np.sort(spectrum.shrinkage(np.array([alpha]))[0])[::-1]
        factors = np.append(np.ones(len(standard.free_basis)), shrunk)
        return np.pad(factors, (0, min(self.system.n, self.system.p) - len(factors)))

    def _iterate(
        self, grid: Floats | SpectralGrid, tol: float, limit: krylov.Limit
    ) -> LinearSolutions:
        standard = self._gathered
        if isinstance(grid, SpectralGrid):
            grid = grid.over(*rough_spectrum(standard.squares, self.system.order))
        answers = krylov.iterate(standard, grid, tol, limit)
        return self.system.solutions(standard.restore(answers), grid, self.weights)

    def _finish_by_sweeps(self, solutions: LinearSolutions, effort: Effort) -> LinearSolutions:
        """Krylov methods stall on columns of very unequal lengths; the lasso's solver does not."""
        left = np.flatnonzero((solutions.gaps > effort.tol) & (solutions.alphas > 0))
        if len(left):
            penalty = ElasticNet.ridge(self.weights)
            problem = replace(self.system.problem, standardize=False)
            alphas, team = solutions.alphas[left], self.system.team
            swept = solve([Task(problem, penalty, alphas, effort)], team)[0].expanded()
            solutions.coefs[left] = 0
            solutions.coefs[np.ix_(left, swept.columns)] = swept.coefs
            solutions.intercepts[left], solutions.reports[left] = swept.intercepts, swept.reports
        return solutions

    @cached_property
    def _gathered(self) -> Standard:
        return Standard(self.system, self.weights, compress=False)


def _lone_alpha(grid: Floats | SpectralGrid) -> float | None:
    return None if isinstance(grid, SpectralGrid) or len(grid) > 1 else float(grid[0])


def rough_spectrum(squares: Floats, order: int) -> tuple[float, float]:
    """Its sum, and about the least of it that matters, from the columns' squares."""
    lesser = np.sort(squares)[: max(len(squares) - order // 2, 1)]
    return float(squares.sum()), 2 * float(lesser.sum()) / order


def spectrum_alphas(spectrum: Spectrum, grid: Floats | SpectralGrid) -> Floats:
    if not isinstance(grid, SpectralGrid):
        return grid
    total = float(spectrum.squares.sum())
    return grid.over(total, float(spectrum.squares.min(initial=total)))
