"""What the solvers are asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.responses import find_statistics
from fastsparse._design.statistics import Statistics
from fastsparse._families.family import Family
from fastsparse._families.gaussian import GAUSSIAN
from fastsparse._families.multigaussian import Multigaussian
from fastsparse._team import Team


class NullModel(NamedTuple):
    """The fit with no columns."""

    loss: float
    deviation: float  # of the residual, which is the loss's negative gradient
    curvature: float


@dataclass(frozen=True)
class Observations:
    """Rows of X and y. A fold is the same matrix with a weight of 0 on the rows held out."""

    matrix: DesignMatrix
    y: Floats
    weights: Floats | None  # non-negative, on any scale; None for equal weights
    family: Family = GAUSSIAN
    offset: Floats | None = None  # least squares has its offset taken out of y instead

    @property
    def n_rows(self) -> int:
        return len(self.y) if self.weights is None else int(np.count_nonzero(self.weights))

    def take_columns(self, columns: Indices) -> Self:
        return replace(self, matrix=self.matrix.take_columns(columns))

    def statistics(self, team: Team) -> Statistics:
        statistics = find_statistics(
            self.matrix, self.y.reshape(len(self.y), -1), self.weights, team
        )
        return replace(statistics, shape=self.family.shape) if self.family.shape else statistics

    def statistics_by_part(self, parts: Sequence[Indices], team: Team) -> list[Statistics]:
        each = self.matrix.statistics_by_part(
            parts, self.y.reshape(len(self.y), -1), self.weights, team
        )
        return [replace(statistics, shape=self.family.shape) for statistics in each]

    def take_rows(self, rows: Indices) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        offset = None if self.offset is None else self.offset[rows]
        matrix = self.matrix.take_rows(rows)
        return replace(self, matrix=matrix, y=self.y[rows], weights=weights, offset=offset)

    def without_idle_rows(self) -> Self:
        """Those that a fold holds out."""
        if self.weights is None or self.weights.all():
            return self
        return self.take_rows(self.weights.nonzero()[0])

    def unit_weights(self) -> Floats:
        if self.weights is None:
            return np.full(len(self.y), 1 / len(self.y))
        return self.weights / self.weights.sum()

    def null_model(self, fit_intercept: bool) -> NullModel:
        family, weights = self.family, self.unit_weights()
        offset = np.zeros(self.y.shape) if self.offset is None else self.offset
        if fit_intercept:
            with np.errstate(divide="ignore"):  # a fold that lacks a class is refused later
                offset = offset + np.nan_to_num(
                    family.null_intercepts(self.y, offset, weights), neginf=0, posinf=0
                )
        y, offset = (np.array(own.reshape(len(own), -1).T, order="C") for own in (self.y, offset))
        loss, residual, curvatures, _ = family.kernel(y, offset, np.sqrt(weights)).expand()
        curvature = float(np.einsum("ki,i->k", curvatures, weights).mean())
        return NullModel(loss, float(np.sqrt(np.einsum("ki,ki", residual, residual))), curvature)

    def centred_response(self, centred: bool, output: int = 0) -> tuple[Floats, float]:
        """y as gathered columns are, centred if asked and weighted; and what was subtracted."""
        y, weights = self.y.reshape(len(self.y), -1)[:, output], self.unit_weights()
        anchor = y[weights.argmax()] * centred  # makes a constant y exactly 0
        offset = (weights * (y - anchor)).sum() * centred
        return ((y - anchor) - offset) * np.sqrt(weights), anchor + offset


@dataclass(frozen=True)
class Tally:
    """What the user's weights stand for."""

    count: float  # of observations
    weight: float  # of all rows, in units of one trial or of one unit of exposure
    has_counts: bool  # whether y counts events, so that a likelihood has no dispersion to estimate


@dataclass(frozen=True)
class Problem:
    """A loss: the data, and how the model treats them."""

    data: Observations | Statistics
    fit_intercept: bool
    standardize: bool
    # If data is statistics, the rows that they sum, for a solver that finds too few digits in them.
    rows: Callable[[], Observations] | None = None
    tally: Tally | None = None  # for the user's own problem, and not for a fold

    @property
    def count(self) -> float:
        """The observations that the rows stand for."""
        return self.data.n_rows if self.tally is None else self.tally.count

    @property
    def has_rows(self) -> bool:
        """Its own, or those that its statistics are of. Only a user's Gram has none."""
        return isinstance(self.data, Observations) or self.rows is not None

    @property
    def observations(self) -> Observations:
        """Its own rows, or those that its statistics are of."""
        if isinstance(self.data, Observations):
            return self.data
        assert self.rows is not None
        return self.rows()

    def null_curvature(self, fit_intercept: bool = True) -> float:
        """The loss's mean curvature where there are no columns."""
        if self.family.is_least_squares:
            return 1.0
        return self.observations.null_model(fit_intercept).curvature

    def on_gram(self, team: Team) -> Self:
        if isinstance(data := self.data, Statistics):
            return self
        return replace(self, data=data.without_idle_rows().statistics(team), rows=lambda: data)

    def on_rows(self) -> Self:
        return self if self.rows is None else replace(self, data=self.rows(), rows=None)

    @property
    def family(self) -> Family:
        if isinstance(self.data, Observations):
            return self.data.family
        return Multigaussian(shape=self.data.shape) if self.data.shape else GAUSSIAN

    @property
    def n_coefs(self) -> int:
        return self.n_features * self.family.n_outputs

    @property
    def n_features(self) -> int:
        data = self.data
        return data.n_features if isinstance(data, Statistics) else data.matrix.shape[1]


def column_moments(problems: Sequence[Problem], team: Team) -> tuple[Floats, Floats]:
    """The means and variances of X's columns, with a row for each problem on the same X."""
    if all(isinstance(problem.data, Observations) for problem in problems):
        rows = [problem.observations for problem in problems]
        return rows[0].matrix.moments(np.array([data.unit_weights() for data in rows]), team)
    statistics = [problem.data for problem in problems if isinstance(problem.data, Statistics)]
    means = np.array([data.means[: data.n_features] for data in statistics])
    return means, np.array([data.variances for data in statistics])


def deviations(variances: Floats) -> Floats:
    """The scales that standardise columns, with 1 for a constant one."""
    return np.sqrt(np.where(variances > 0, variances, 1))


@dataclass(frozen=True)
class Effort:
    """How far to solve, and from where."""

    tol: float
    max_iter: int
    max_features: int | None = None
    warm_start: Floats | None = None
