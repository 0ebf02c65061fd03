"""Penalties between L1 and L0, as the path driver needs them.

The driver's alpha is a *level*, to which every threshold is proportional: the user's alpha is the
level to the penalty's `power`. A flat column jumps in before its gradient reaches the penalty's
slope at 0, so a threshold also depends on the column's curvature.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._kernels import concave as kernels
from fastsparse._kernels.penalties import Penalty as CompiledPenalty
from fastsparse._solvers.penalties.elastic_net import ElasticNet
from fastsparse._solvers.penalties.penalty import Penalty, PerColumn, at
from fastsparse._solvers.problem import Problem, column_moments, deviations
from fastsparse._team import Team

START_MARGIN = 1e-10  # keeps rounding from tipping the first model over a threshold that jumps


@dataclass(frozen=True, kw_only=True)
class Concave(Penalty):
    """Σ P(scaleⱼ bⱼ) at the strength alpha * factorⱼ."""

    is_convex = False

    factors: PerColumn = 1.0  # infinite for an excluded column
    scales: PerColumn = 1.0
    reciprocals: PerColumn = field(default=0.0, repr=False)  # of the thresholds, once adapted

    @abstractmethod
    def compiled(self, factors: Floats, scales: Floats) -> CompiledPenalty: ...

    @abstractmethod
    def unit_thresholds(self, curvatures: Floats) -> Floats:
        """The least gradient that moves a zero coefficient, at a level, factor and scale of 1."""

    def standardized(self, scales: Floats) -> Self:
        return replace(self, scales=scales)

    def adapted(self, problems: Sequence[Problem], team: Team) -> list[Self]:
        penalties = []
        for means, variances in zip(*column_moments(problems, team), strict=True):
            own = self.standardized(deviations(variances)) if problems[0].standardize else self
            curvatures = variances if problems[0].fit_intercept else variances + means**2
            with np.errstate(all="ignore"):  # empty, unpenalised and excluded columns
                unit = own.unit_thresholds(curvatures / own.scales**2)
                reciprocals = 1 / (unit * own.scales * own.factors ** (1 / own.power))
            penalties.append(replace(own, reciprocals=np.nan_to_num(reciprocals, posinf=0)))
        return penalties

    def confine(self, columns: Indices, coef: Floats) -> None:
        coef *= np.isfinite(at(self.factors, columns))

    def on(self, columns: Indices) -> CompiledPenalty:
        terms = np.empty((2, len(columns)))
        terms[0], terms[1] = at(self.factors, columns), at(self.scales, columns)
        return self.compiled(*terms)

    def at_start(self, columns: Indices) -> CompiledPenalty:
        return ElasticNet(factors=np.sign(self.factors)).at_start(columns)

    def required(self) -> bool | Mask:
        return self.factors == 0

    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        return self.reciprocals, self.reciprocals

    def start(self, columns: Indices, gradient: Floats) -> float:
        return super().start(columns, gradient) * (1 + START_MARGIN)


@dataclass(frozen=True)
class Tapered(Concave):
    """MCP if the onset is 0, and SCAD if it is 1."""

    onset: float
    gamma: float

    def compiled(self, factors: Floats, scales: Floats) -> CompiledPenalty:
        return kernels.Tapered(factors, scales, self.onset, self.gamma)

    def unit_thresholds(self, curvatures: Floats) -> Floats:
        return np.sqrt(np.minimum(curvatures * (self.gamma + self.onset), 1))


@dataclass(frozen=True)
class Power(Concave):
    """|b| to the power q."""

    q: float

    @property
    def power(self) -> float:
        return 2 - self.q

    def compiled(self, factors: Floats, scales: Floats) -> CompiledPenalty:
        return kernels.Power(factors, scales, self.q)

    def unit_thresholds(self, curvatures: Floats) -> Floats:
        q = self.q
        return (2 - q) * (curvatures / (2 * (1 - q))) ** ((1 - q) / (2 - q))
