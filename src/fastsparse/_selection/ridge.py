"""Choosing ridge's penalty: by folds, as for any estimator, or by exact leave-one-out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._inputs.validation import Validation
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.deferred import Deferred
from fastsparse._results.linear import RidgeFit, RidgePath, as_ridge_path
from fastsparse._results.model import Model
from fastsparse._results.path import Path
from fastsparse._selection.cross_validation import warn_if_at_an_end
from fastsparse._selection.dispersion import dispersion
from fastsparse._selection.estimator import Estimator
from fastsparse._selection.extension import Curves, extension
from fastsparse._selection.freedom import degrees_of_freedom
from fastsparse._selection.metrics import LEAST_SQUARES, SQUARED_ERROR, Metric
from fastsparse._solvers.linear.leave_one_out import leave_one_out
from fastsparse._solvers.linear.ridge import (
    LARGEST_ORDER,
    Ridge,
    SpectralGrid,
)
from fastsparse._solvers.linear.system import LinearSolutions, System
from fastsparse._solvers.path import Trail
from fastsparse._solvers.penalties.elastic_net import ElasticNet
from fastsparse._solvers.penalties.penalty import PerColumn
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._solvers.solutions import Stretch
from fastsparse._team import Team

ALWAYS_DECOMPOSED = 4000  # up to this order a path is factorised, for its df, whatever that costs
ERROR_GROUPS = 20  # of rows, whose spread gives the standard error of a metric that is not the MSE


@dataclass(frozen=True)
class RidgeEstimator(Estimator[Stretch]):
    factors: PerColumn
    grid: Floats | SpectralGrid
    effort: Effort
    model: Model
    team: Team
    first_count: int = 0  # of the default grid's alphas, once it has been extended

    def prefers_sums(self, data: Observations) -> bool:
        n, p = data.matrix.shape
        return p < n and p <= ALWAYS_DECOMPOSED

    def solve(self, problem: Problem, trails: Sequence[Trail] = ()) -> LinearSolutions:
        ridge = self._ridge(problem)
        if ridge.system.order <= ALWAYS_DECOMPOSED:
            return ridge.solve_exactly(self.grid)
        return ridge.solve(self.grid)

    def fit(self, problem: Problem) -> RidgeFit:
        return as_ridge_path(self._ridge(problem).solve(self.grid), self.model)[0]

    def solve_folds(
        self, problems: Sequence[Problem], whole: Stretch, trails: Sequence[Trail]
    ) -> list[Stretch]:
        order = min(problems[0].data.n_rows, problems[0].n_features)
        work = len(problems) * order**3 * (order <= ALWAYS_DECOMPOSED)
        return self.team.map(lambda own: self._ridge(own).solve(whole.alphas), problems, work)

    def paths(self, problem: Problem, solved: Stretch) -> list[Path]:
        return [self.as_path(problem, solved)]

    def as_path(self, problem: Problem, solved: Stretch) -> RidgePath:
        assert isinstance(solved, LinearSolutions)
        summed = problem if solved.sums is None else replace(problem, data=solved.sums)
        df: Floats | Deferred[Floats] | None = solved.df
        if np.isnan(solved.df).any():  # it was found by iteration
            penalty = ElasticNet.ridge(np.broadcast_to(self.factors, problem.n_features))
            df = degrees_of_freedom(problem, penalty, solved, 0.0, self.team)
        return replace(
            as_ridge_path(solved, self.model, dispersion(summed, solved, self.team)), _df=df
        )

    def extended(self, problem: Problem, solved: Stretch, curves: Curves) -> Self | None:
        if self.limit(solved):
            return None
        first_count = self.first_count or len(solved.alphas)
        more = extension(solved.alphas, solved.losses, curves, first_count)
        grid = np.append(solved.alphas, more)
        return replace(self, grid=grid, first_count=first_count) if len(more) else None

    def limit(self, solved: Stretch) -> str | None:
        is_open = isinstance(self.grid, SpectralGrid) and self.grid.min_ratio is None
        return None if is_open or self.first_count else "alphas"

    def leave_one_out(self, problem: Problem, validation: Validation) -> CrossValidation:
        ridge = self._ridge(problem)
        data = ridge.system.observations
        if ridge.system.order > LARGEST_ORDER:
            raise ValueError(
                f"X is too large for leave-one-out: it would factorise a matrix of order "
                f"{ridge.system.order:,}, in {40e-9 * ridge.system.order**2:,.0f} GB; pass folds=5"
            )
        if data.n_rows < 2:
            raise ValueError("leave-one-out needs at least 2 rows of positive weight")
        y = data.y if validation.offset is None else data.y + validation.offset
        metric = LEAST_SQUARES.metric(validation.metric, y, data.weights)
        standard, spectrum = ridge.factorise()

        def curve(alphas: Floats) -> tuple[Floats, Floats, Floats | None]:
            errors = leave_one_out(ridge, standard, spectrum, alphas)
            if metric is SQUARED_ERROR and not validation.keep_predictions:
                return *_squared_error_curve(errors, data), None
            whole = np.hstack([part for _, part in errors])
            return _any_curve(whole, data, validation, metric, problem.fit_intercept)

        own = self
        while True:
            solved = ridge.follow(standard, spectrum, own.grid)
            loss, errors, predictions = curve(solved.alphas)
            if (longer := own.extended(problem, solved, Curves([loss]))) is None:
                break
            own = longer
        path = self.as_path(problem, solved)
        result = CrossValidation(path, loss, errors, metric.name, data.n_rows, predictions)
        warn_if_at_an_end(result, own.limit(solved))
        return result

    def _ridge(self, problem: Problem) -> Ridge:
        return Ridge(System(problem, self.team), self.factors, len(self.grid), self.effort)


def _squared_error_curve(
    errors: Iterator[tuple[slice, Floats]], data: Observations
) -> tuple[Floats, Floats]:
    """The mean and its standard error, without holding every row's errors."""
    weights, unit = data.unit_weights(), float(np.abs(data.y).max()) or 1.0
    mean = second = np.zeros(1)
    for rows, part in errors:
        part /= unit  # keeps fourth powers finite
        part *= part
        mean, second = mean + part.sum(axis=1), second + (part * part) @ (1 / weights[rows])
    return unit**2 * mean, unit**2 * np.sqrt(np.maximum(second - mean**2, 0) / (len(weights) - 1))


def _any_curve(
    errors: Floats, data: Observations, validation: Validation, metric: Metric, fit_intercept: bool
) -> tuple[Floats, Floats, Floats | None]:
    weights = data.unit_weights()
    y = data.y if validation.offset is None else data.y + validation.offset
    predicted = (y - errors / np.sqrt(weights)).T
    if metric is SQUARED_ERROR:
        loss, spread = _squared_error_curve(iter([(slice(None), errors)]), data)
    else:
        count, scored = min(ERROR_GROUPS, len(y)), predicted
        if fit_intercept and metric.ignores_level(y, data.weights):  # as `Judge` does
            scored = predicted - ((weights @ data.y - weights * data.y) / (1 - weights))[:, None]
        groups = [slice(first, None, count) for first in range(count)]
        loss, *parts = (
            metric.score(y[rows], scored[rows], None if data.weights is None else weights[rows])
            for rows in [slice(None), *groups]
        )
        spread = np.std(parts, axis=0) / np.sqrt(count - 1)
    if not validation.keep_predictions:
        return loss, spread, None
    predictions = np.full((len(validation.kept), len(loss)), np.nan)
    predictions[validation.kept] = predicted
    return loss, spread, predictions
