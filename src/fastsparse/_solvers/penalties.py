"""Penalties on all of X's columns: what screening needs of them, and their compiled form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._kernels import penalties as kernels
from fastsparse._solvers.problem import Problem, column_moments, deviations
from fastsparse._team import Team

PerColumn: TypeAlias = float | Floats

# No finite alpha zeroes a ridge fit, so its path starts where this mixture's would.
RIDGE_START_RATIO = 1e-3


def at(values: PerColumn, columns: Indices) -> PerColumn:
    return values[columns] if isinstance(values, np.ndarray) else values


@dataclass(frozen=True)
class Penalty(ABC):
    @property
    def gram_preference(self) -> float:
        """The most entries that a Gram matrix is worth, in passes over its columns.

        It makes exact Newton steps possible, which are worth several sweeps.
        """
        return 8

    @abstractmethod
    def standardized(self, scales: Floats) -> Self:
        """The same penalty on coefficients times these scales."""

    def adapted(self, problems: Sequence[Problem], team: Team) -> list[Self]:
        """The penalty for each problem, given whatever it must know of their columns."""
        if not problems[0].standardize:
            return [self] * len(problems)
        scales = deviations(column_moments(problems, team)[1])
        return [self.standardized(own) for own in np.tile(scales, problems[0].family.n_outputs)]

    def take_columns(self, columns: Indices) -> Self:
        return self._map_arrays(lambda values: values[columns])

    def stacked(self, n_outputs: int) -> Self:
        """The same penalty on each output's coefficients, laid one output after another."""
        return self._map_arrays(lambda values: np.tile(values, n_outputs))

    def _map_arrays(self, change: Callable[[Any], Any]) -> Self:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: change(values) for name, values in arrays.items()})

    @abstractmethod
    def on(self, columns: Indices) -> kernels.Penalty:
        """The compiled penalty on a working set."""

    @abstractmethod
    def at_start(self, columns: Indices) -> kernels.Penalty:
        """Its limit as alpha grows, to be solved at an alpha of 0."""

    def confine(self, columns: Indices, coef: Floats) -> None:
        """Move coef to the nearest point with a finite penalty, as the solver needs to start."""
        return

    @abstractmethod
    def required(self) -> bool | Mask:
        """The columns that screening cannot leave out, because no threshold holds them at 0."""

    @abstractmethod
    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        """For a zero coefficient at an alpha of 1, upward and downward; 0 if it cannot enter."""

    def start(self, columns: Indices, gradient: Floats) -> float:
        """The least alpha that holds these columns, given their gradient at the path's start."""
        up, down = (at(reciprocals, columns) for reciprocals in self.reciprocal_thresholds())
        return float(np.maximum(gradient * up, -gradient * down).max(initial=0))


@dataclass(frozen=True)
class ElasticNet(Penalty):
    """Σ factorⱼ (l1_ratio |sⱼbⱼ| + (1 - l1_ratio) (sⱼbⱼ)² / 2) within bounds, for scales s."""

    l1_ratio: float = 1.0
    factors: PerColumn = 1.0  # finite: an excluded column has both bounds at 0
    lower: PerColumn = -np.inf
    upper: PerColumn = np.inf
    scales: PerColumn = 1.0

    def standardized(self, scales: Floats) -> Self:
        return replace(self, scales=scales)

    def terms(self, columns: Indices) -> Floats:
        """The weights of |b| and of b²/2, and the lower and upper bounds."""
        factors, scales = at(self.factors, columns), at(self.scales, columns)
        terms = np.empty((4, len(columns)))
        terms[0] = self.l1_ratio * factors * scales
        terms[1] = (1 - self.l1_ratio) * factors * scales**2
        terms[2], terms[3] = at(self.lower, columns), at(self.upper, columns)
        return terms

    def confine(self, columns: Indices, coef: Floats) -> None:
        coef.clip(at(self.lower, columns), at(self.upper, columns), out=coef)

    def l1_norm(self, columns: Indices, coef: Floats) -> float:
        """What alpha * l1_ratio multiplies."""
        return float((np.abs(coef) * at(self.factors, columns) * at(self.scales, columns)).sum())

    @property
    def is_curved(self) -> bool:
        return self.l1_ratio < 1

    @property
    def gram_preference(self) -> float:
        """A ridge term makes a factor stale at each alpha, and iterating without one quick."""
        return 2 if self.l1_ratio < 1 else super().gram_preference

    def hessians(self, coefs: Floats) -> tuple[Floats, Floats | None, Indices | None]:
        """At each row's non-zeros and an alpha of 1: the diagonals, radials and labels of Faces."""
        return self.terms(np.arange(coefs.shape[1]))[1:2], None, None

    def on(self, columns: Indices) -> kernels.Penalty:
        return kernels.ElasticNet(self.terms(columns))

    def at_start(self, columns: Indices) -> kernels.Penalty:
        terms = self.terms(columns)
        l1, l2, lower, upper = terms
        terms[2:] = np.where(l1 + l2 > 0, np.minimum(np.maximum(lower, 0), upper), terms[2:])
        return kernels.ElasticNet(terms)

    def required(self) -> bool | Mask:
        no_threshold = (self.l1_ratio * self.factors == 0) & (self.lower < self.upper)
        return no_threshold | (self.lower > 0) | (self.upper < 0)

    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        thresholds = (self.l1_ratio or RIDGE_START_RATIO) * self.factors * self.scales
        reciprocals: Any = (thresholds > 0) / (thresholds + (thresholds == 0))
        return reciprocals * (self.upper > 0), reciprocals * (self.lower < 0)
