"""Ridge on a wide X, for any loss, as a problem with no more columns than rows.

In units that make the penalty ‖c‖² / 2, the penalised columns are Z, and ZZ' = U Λ U'. Each
solution is c = Z'U Λ^-½ g, in Z's row space, where g solves the same problem on the columns U Λ^½.
"""

from dataclasses import replace
from typing import Self

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._design.dense import DenseMatrix
from fastsparse._kernels.solvers.coordinate_descent import negligible_share
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._solvers.task import Task, adapt
from fastsparse._team import Team

ROUNDING = 1e-14  # of ZZ' and its eigenvalues, relative to its trace


def could_use_row_space(task: Task) -> bool:
    penalty, data, grid = task.penalty, task.problem.data, task.grid
    if not (
        isinstance(penalty, ElasticNet) and penalty.is_ridge and isinstance(data, Observations)
    ):
        return False
    is_known = grid.start is not None if isinstance(grid, DefaultGrid) else grid.all()
    is_whole = task.effort.max_features is None and task.solver is None
    return bool(is_known and is_whole) and strategy.uses_row_space(data.matrix, len(grid))


class RowSpace:
    """`task` is the small problem, whose first columns are X's unpenalised ones."""

    task: Task

    @classmethod
    def of(cls, task: Task, team: Team) -> Self | None:
        """None if the rounding of ZZ' could matter to the gap, to which it adds u'Eu / 2 alpha."""
        own = cls(task, team)
        grid = task.grid.below(0) if isinstance(task.grid, DefaultGrid) else task.grid
        error = ROUNDING * own._trace * task.problem.null_curvature(task.problem.fit_intercept)
        if not 0 < error <= negligible_share(task.effort.tol) * grid[-1]:
            return None
        own._reduce(replace(task, grid=grid), team)
        return own

    def __init__(self, task: Task, team: Team) -> None:
        problem, p = task.problem, task.problem.n_features
        [penalty] = adapt([(problem, task.penalty)], team)
        weights = np.broadcast_to(penalty.ridge_terms(p), p)
        is_free = np.broadcast_to(penalty.required(), problem.n_coefs)[:p] & (weights == 0)
        self._free, self._penalised, self._p = is_free.nonzero()[0], weights.nonzero()[0], p
        problem.observations.matrix.survey(team)  # which refuses bad values
        self._data = data = problem.observations.without_idle_rows()
        gathered = data.matrix.gather(data.unit_weights(), problem.fit_intercept)
        gathered.append(self._penalised, team)
        self._roots, self._means = gathered.roots, gathered.means
        self._scales, self._z = weights[self._penalised] ** -0.5, gathered.as_operator(team)
        self._z.scale(self._scales)
        self._trace = float(self._z.squares().sum())

    def _reduce(self, task: Task, team: Team) -> None:
        values, vectors = np.linalg.eigh(self._z.row_products())
        kept = values > 0.1 * ROUNDING * self._trace
        self._mixture = (vectors[:, kept] / np.sqrt(values[kept])).T
        count, data, free = np.count_nonzero(kept), self._data, self._free
        columns = self._mixture * values[kept, None] / self._roots
        if len(free):
            columns = np.vstack([data.matrix.predict(free, np.eye(len(free)), team).T, columns])
        factors = np.tile(np.append(np.zeros(len(free)), np.ones(count)), data.family.n_outputs)
        warm_start = task.effort.warm_start
        self.task = Task(
            Problem(
                replace(data, matrix=DenseMatrix(columns.T)), task.problem.fit_intercept, False
            ),
            ElasticNet(0.0, factors=factors),
            task.grid,
            replace(
                task.effort, warm_start=None if warm_start is None else self._project(warm_start)
            ),
        )
        self.task.problem.observations.matrix.names = (
            tuple(data.matrix.names[j] if data.matrix.names else str(j) for j in free.tolist())
            + ("",) * count
        )

    def _project(self, coef: Floats) -> Floats:
        coefs = coef.reshape(-1, self._p)
        own = self._z.times(coefs[:, self._penalised] / self._scales) @ self._mixture.T
        return np.hstack([coefs[:, self._free], own]).ravel()

    def restore(self, solved: Solutions) -> Solutions:
        """From the small problem's solutions to those on X."""
        models, n_free = solved.expanded(), len(self._free)
        small = np.zeros((len(models.alphas), self.task.problem.n_coefs))
        small[:, models.columns] = models.coefs
        small = small.reshape(-1, self.task.problem.n_features)
        penalised = self._z.correlate(small[:, n_free:] @ self._mixture) * self._scales
        coefs = np.zeros((len(small), self._p))
        coefs[:, self._free], coefs[:, self._penalised] = small[:, :n_free], penalised
        intercepts = models.intercepts - (penalised @ self._means).reshape(models.intercepts.shape)
        if self._data.family.coupled:
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        coefs = coefs.reshape(len(models.alphas), -1)
        columns = np.arange(coefs.shape[1])
        return DenseSolutions(
            models.alphas, columns, coefs, intercepts, models.reports
        ).compressed()
