"""How much y and the columns varied in the training rows, which gives a fit's numbers a scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.statistics import Statistics
from fastsparse._families.family import Family, weighted_mean, x_log_x
from fastsparse._results.schema import saved_as
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._team import Team

# Intercepts beside an offset are corrected so many times at most, or until they move by so little.
MOST_CORRECTIONS, SETTLED = 100, 1e-7


@saved_as("spreads")
@dataclass(frozen=True, eq=False)
class Spreads:
    null_loss: float  # of the model with no columns
    columns: Indices | None  # those that the models use, in order; None if they were not measured
    variances: Floats | None

    @property
    def are_known(self) -> bool:
        return self.columns is not None

    @property
    def quantity(self) -> str:
        """What a coefficient is in `units`."""
        return "coefficient" + " × standard deviation" * self.are_known

    def deviations(self, columns: Indices) -> Floats:
        """Of some of its columns."""
        if self.columns is None or self.variances is None:
            return np.full(len(columns), np.nan)
        return np.sqrt(self.variances[self.columns.searchsorted(columns)])

    def units(self, columns: Indices) -> Floats:
        """What makes their coefficients comparable, as far as that is known."""
        return self.deviations(columns) if self.are_known else np.ones(len(columns))

    def explained(self, losses: Any) -> Any:
        """The share of the null model's deviance that models with these losses remove."""
        return 1 - losses / (self.null_loss or np.nan)


UNMEASURED = Spreads(np.nan, None, None)  # in a file of format 1


def measure(problem: Problem, solved: Solutions | DenseSolutions, team: Team) -> Spreads:
    data, columns = problem.data, _used_columns(problem, solved)
    if isinstance(data, Statistics):
        return Spreads(
            _gram_null_loss(data, problem.fit_intercept), columns, data.variances[columns]
        )
    variances = data.matrix.variances(columns, data.weights, team)
    return Spreads(_null_loss(data, problem.fit_intercept), columns, variances)


def measure_each(
    problems: Sequence[Problem], solved: Sequence[Solutions], team: Team
) -> list[Spreads]:
    """For responses on the same rows, which share one look at the columns."""
    shared = measure(problems[0], Solutions.join(solved), team)
    losses = (_null_loss(own.observations, own.fit_intercept) for own in problems)
    return [replace(shared, null_loss=loss) for loss in losses]


def _used_columns(problem: Problem, solved: Solutions | DenseSolutions) -> Indices:
    if isinstance(solved, Solutions) and len(solved.alphas) == 1 and not problem.family.shape:
        return solved.indices
    used = solved.indices if isinstance(solved, Solutions) else solved.columns
    return np.bincount(used % problem.n_features).nonzero()[0]


def _gram_null_loss(data: Statistics, centred: bool) -> float:
    p = data.n_features
    squares = data.products.diagonal()[p:].sum() / data.weight
    return float(squares if centred else squares + np.square(data.means[p:]).sum()) / 2


def _null_loss(data: Observations, fit_intercept: bool) -> float:
    """The commonest cases have closed forms, which keep this a negligible part of a fit."""
    family, y = data.family, data.y
    if family.is_linear_model and data.weights is None:
        left = y - np.add.reduce(y) / len(y) if fit_intercept else y
        return float(np.add.reduce(left * left)) / (2 * len(y))
    if not (fit_intercept and family.classifies):
        return data.null_model(fit_intercept).loss
    weights = data.unit_weights()
    if data.offset is not None:
        return _classes_null_loss(family, y, data.offset, weights)
    if ((y > 0) & (y < 1)).any():
        return data.null_model(fit_intercept).loss
    shares = weighted_mean(y, weights)
    return -float(x_log_x(shares if family.shape else np.array([shares, 1 - shares])).sum())


def _classes_null_loss(family: Family, y: Floats, offset: Floats, weights: Floats) -> float:
    """Beside an offset the intercepts have no closed form: match the mean prediction to y's."""
    zeros = np.zeros(y.shape)
    linear = offset + family.null_intercepts(y, offset, weights)
    target = family.null_intercepts(y, zeros, weights)
    for _ in range(MOST_CORRECTIONS):
        linear += (step := target - family.null_intercepts(family.mean(linear), zeros, weights))
        if np.abs(step).max() < SETTLED:
            break
    return float(np.average(family.deviance(y, linear), weights=weights)) / 2
