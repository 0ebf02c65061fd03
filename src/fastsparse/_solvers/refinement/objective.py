"""A problem's objective as measured on its rows, with the intercepts among the coefficients."""

from dataclasses import dataclass

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.solvers.certificate import duality_gap
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Problem, column_moments
from fastsparse._solvers.refinement.columns import RawColumns
from fastsparse._solvers.refinement.curvature import Metric
from fastsparse._solvers.refinement.rows import FewRows, OwnRows, Rows
from fastsparse._team import Team

# The residual's rounding error, as a share of the lengths of the terms that it is the sum of. It
# excuses at most the second share of the null loss, so that wild coefficients excuse nothing.
RESIDUAL_ROUNDING, MOST_EXCUSED = 2 * np.finfo(float).eps, 1e-12

LEAST_VARIANCE = 1e-8  # of a row's residual, so that its Newton step stays moderate


def rounding_floor(terms: Floats | float, y: float, null_loss: float) -> Floats:
    """The loss that rounding alone leaves, given the summed lengths of the terms and y's length."""
    most = max(MOST_EXCUSED * null_loss, (4 * RESIDUAL_ROUNDING * y) ** 2)
    return np.minimum((RESIDUAL_ROUNDING * (terms + y)) ** 2 / 2, most)


@dataclass(frozen=True)
class Point:
    """Its values are the coefficients, one output after another, and then the intercepts."""

    values: Floats
    linear: Floats
    loss: float
    objective: float
    residual: Floats  # times the rows' weights
    metric: Metric
    floor: float  # the rise in the objective that rounding the values could cause


class Objective:
    """At the latest `alpha`."""

    def __init__(self, problem: Problem, penalty: Penalty, n_models: int, team: Team) -> None:
        """The problem holds rows, and the penalty has been adapted to it."""
        self.penalty, self.family, self.team, self.alpha = penalty, problem.family, team, 0.0
        self.compiled = penalty.kernel(np.arange(problem.n_coefs))
        data, count = problem.observations.without_idle_rows(), problem.family.n_outputs
        self.p, self.n_coefs = problem.n_features, problem.n_coefs
        self.n_intercepts = (count - self.family.coupled) * problem.fit_intercept
        reduces = self.family.is_least_squares and strategy.reduces_rows(
            data.n_rows, self.p + count, n_models
        )
        self.rows: Rows = (FewRows if reduces else OwnRows)(data, team)

        [means], [variances] = column_moments([problem], team)
        norms = np.sqrt(variances + means**2) * ((variances > 0) | (not problem.fit_intercept))
        self.norms = np.append(np.tile(norms, count), np.ones(count))  # 0 for a useless column
        weights, y = self.rows.weights, self.rows.y
        self._roots, self._linear = np.sqrt(weights), np.zeros(y.shape)
        self._kernel = self.family.kernel(y, self._linear, self._roots)
        self._saturated_rounding = RESIDUAL_ROUNDING * self._kernel.saturated
        self._spread = self.family.spread(data.y, data.unit_weights(), problem.fit_intercept)
        self._held, self._columns = np.empty(0, np.intp), self.rows.take(np.empty(0, np.intp))

    def locate(self, members: Indices) -> tuple[RawColumns, Indices, Indices]:
        """Columns that serve these of a point's values, and each one's output and place there."""
        is_coef = members < self.n_coefs
        outputs = np.where(is_coef, members // self.p, members - self.n_coefs)
        wanted = np.unique(members[is_coef] % self.p)
        if not np.isin(wanted, self._held, assume_unique=True).all():
            roomy = len(self._held) < 2 * len(wanted) + 50
            self._held = np.union1d(wanted, self._held) if roomy else wanted
            self._columns = self.rows.take(self._held)
        return self._columns, outputs, (1 + self._held.searchsorted(members % self.p)) * is_coef

    def at(self, values: Floats) -> Point:
        self.team.checkpoint()
        used = values.nonzero()[0]
        columns, outputs, places = self.locate(used)
        coefs = np.zeros((len(self._linear), columns.values.shape[0]))
        coefs[outputs, places] = values[used]
        self._linear[:] = linear = columns.combine(coefs, self.family.coupled, self.rows.offset)
        loss, residual, diagonal, coupling = self._kernel.expand()
        objective = loss + self.compiled.value_at(self.alpha, values)
        residual *= self._roots
        v = (coupling if self.family.coupled else diagonal) * self.rows.weights
        floor = self._floor(values, v)
        if not self.family.is_least_squares:
            v = np.maximum(v, LEAST_VARIANCE * np.abs(residual) + np.finfo(float).tiny ** 0.5)
        return Point(
            values, linear, loss, objective, residual, Metric(v, self.family.coupled), floor
        )

    def excess(self, point: Point, dual: Floats, products: Floats) -> float:
        """The duality gap, for a dual point in the form of a residual, and its products with X."""
        self._linear[:] = point.linear
        self._kernel.expand()
        return duality_gap(self._kernel, self.compiled, point.values, dual / self._roots, products)

    def _floor(self, values: Floats, v: Floats) -> float:
        gain = v.sum() / self.rows.weights.sum() / len(v)
        offset = np.sqrt((v * (np.abs(self.rows.offset[0]) + (self.rows.y != 0)) ** 2).sum())
        terms = np.sqrt(gain) * (self.norms @ np.abs(values))
        return float(rounding_floor(terms, offset, self._spread)) + self._saturated_rounding
