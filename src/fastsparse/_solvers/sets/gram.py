"""Least squares from sums of products, with no columns to gather or screen."""

from copy import copy

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.responses import Border
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.solvers.quadratics import GramQuadratic, Quadratic
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Effort
from fastsparse._solvers.sets.outputs import Outputs
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._team import Team


class GramSet(WorkingSet):
    """Every column, or the given members, from their sums of products. Nothing is screened."""

    def __init__(
        self,
        statistics: Statistics,
        fit_intercept: bool,
        penalty: Penalty,
        effort: Effort,
        team: Team,
        members: Indices | None = None,
    ) -> None:
        self._outputs = Outputs(statistics.n_features, statistics.shape)
        if members is None:
            self._outputs.admit(members := np.arange(statistics.n_features * self._outputs.count))
        else:
            statistics = statistics.take_columns(self._outputs.admit(members))
        super().__init__(members, penalty, effort, team)
        self.n_rows = statistics.n_rows * self._outputs.count
        p, products = statistics.n_features, statistics.mean_products(fit_intercept)
        means = statistics.means if fit_intercept else np.zeros(len(products))
        self._gram, self._means, self._is_centred = products[:p, :p], means[:p], fit_intercept
        self._aim(products[p:], means[p:].reshape(statistics.shape))

    def retargeted(
        self, own: Statistics, border: Border, penalty: Penalty, effort: Effort
    ) -> GramSet:
        """A fresh set on the same Gram matrix, for the y that adds this border to it."""
        mean, products = border.anchor + border.offset, border.products / own.weight
        if not self._is_centred:
            mean, products = 0.0, products + mean * np.append(own.means, mean)
        other = copy(self)
        WorkingSet.__init__(other, self.columns, penalty, effort, self.team)
        other._aim(products[None], mean)
        return other

    def follow(self, grid: Floats | DefaultGrid) -> Solutions:
        """Solve a whole grid, for a set that has every column."""
        effort = self.effort
        if isinstance(grid, DefaultGrid):
            self.solve_start()
            grid = grid.below(self.start_level() ** self.penalty.power)
        elif effort.warm_start is not None:
            self.start_from(effort.warm_start)
        elif self.penalty.needs_continuation and np.isnan(self.alpha):
            self.alpha = self.start_level()
        batches = []
        while len(grid):
            alphas = self.approach(grid)
            batch, grid = self.solve(alphas, np.full(len(alphas), effort.tol)), grid[len(alphas) :]
            if effort.max_features is not None and batch.sizes[-1] > effort.max_features:
                batch, grid = batch[:-1], grid[:0]
            batches.append(batch)
        self.team.progress.advance(1)
        return (DenseSolutions.join(batches) if len(batches) > 1 else batch).compressed()

    def _aim(self, products: Floats, y_means: Floats | float) -> None:
        p = len(self._gram)
        squares = products.diagonal(p)
        self._quadratic = self._outputs.stack(
            [GramQuadratic(self._gram, products[k, :p], squares[k]) for k in range(len(squares))]
        )
        self.null_loss, self._y_means = squares.sum() / 2, y_means

    def quadratic(self) -> Quadratic:
        return self._quadratic

    def intercepts(self, coefs: Floats) -> Floats:
        return self._y_means - self._outputs.at_point(coefs, self._means)
