"""What a penalty supplies on all of X's columns: its kernel, and the test that keeps one out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices, Mask
from fastsparse._kernels.penalties.elastic_net import ElasticNetKernel
from fastsparse._kernels.penalties.penalty import PenaltyKernel

type PerColumn = float | Floats


def at(values: PerColumn, columns: Indices) -> PerColumn:
    return values[columns] if isinstance(values, np.ndarray) else values


@dataclass(frozen=True, kw_only=True, eq=False)
class Penalty(ABC):
    """Σ P(scaleⱼ bⱼ), at the strength alpha * factorⱼ. Any field that is an array is per column."""

    is_convex: ClassVar[bool] = True

    factors: PerColumn = 1.0
    scales: PerColumn = 1.0

    @abstractmethod
    def kernel(self, columns: Indices) -> PenaltyKernel:
        """Its compiled form on a working set."""

    @abstractmethod
    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        """1 over the correlation that moves a zero coefficient up, and down, at an alpha of 1.

        It is 0 where the coefficient cannot move that way, or has no threshold.
        """

    @property
    def power(self) -> float:
        """Every threshold is proportional to a *level*, and alpha is the level to this power."""
        return 1.0

    @property
    def gram_preference(self) -> float:
        """The most entries that a Gram matrix is worth, in passes over its columns.

        It makes exact Newton steps possible, which are worth several sweeps.
        """
        return 8

    @property
    def needs_continuation(self) -> bool:
        """Whether a long drop in alpha can be slow, as it is with both kinks and curvature."""
        return False

    @property
    def needs_no_copies(self) -> bool:
        """Whether, of columns that are multiples of each other, some optimum uses only one."""
        return False

    def with_curvatures(self, curvatures: Floats) -> Self:
        """Given the loss's curvature along each column. Only asked for if it is not convex."""
        return self

    def at_start(self, columns: Indices) -> PenaltyKernel:
        """Its limit as alpha grows, to be solved at an alpha of 0."""
        terms = np.zeros((4, len(columns)))
        terms[3] = np.where(at(self.factors, columns), 0, np.inf)
        terms[2] = -terms[3]
        return ElasticNetKernel(terms)

    def start(self, columns: Indices, correlation: Floats) -> float:
        """The least level that holds these columns, given their correlation at the path's start."""
        up, down = (at(reciprocals, columns) for reciprocals in self.reciprocal_thresholds())
        return float(np.maximum(correlation * up, -correlation * down).max(initial=0))

    def confine(self, columns: Indices, coef: Floats) -> None:
        """Move coef to the nearest point with a finite penalty, as the solver needs to start."""
        coef *= np.isfinite(at(self.factors, columns))

    def required(self) -> bool | Mask:
        """The columns that screening cannot leave out, because no threshold holds them at 0."""
        return self.factors == 0

    def ridge_terms(self, p: int) -> PerColumn:
        """The weight of each of the first p columns' b²/2, at an alpha of 1."""
        return 0.0

    def take_columns(self, columns: Indices) -> Self:
        return self._map_arrays(lambda values: values[columns])

    def stacked(self, n_outputs: int) -> Self:
        """The same penalty on each output's coefficients, laid one output after another."""
        return self if n_outputs == 1 else self._map_arrays(lambda own: np.tile(own, n_outputs))

    def _map_arrays(self, change: Callable[[Any], Any]) -> Self:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: change(values) for name, values in arrays.items()})

    # The rest is what a penalty overrides if it couples its columns in groups.

    def companions(self, columns: Indices) -> Indices:
        """These columns, with any others that must join a working set beside them."""
        return columns

    def pooled[Ratios: (Floats, Estimates)](
        self, ratios: Ratios, columns: Indices | slice
    ) -> Ratios:
        """These columns' KKT ratios along the last axis, from each one's own, which it uses up."""
        return ratios

    def curvature_root(self, alpha: float, coef: Floats, active: Indices) -> Floats:
        """F, or its diagonal, where F'F is the Hessian on the active columns."""
        kernel = self.kernel(active)
        kernel.value_at(alpha, coef[active])
        return np.sqrt(kernel.pieces_at(coef[active])[3])

    def exits(self, coef: Floats, active: Indices, direction: Floats) -> Floats:
        """The share of a step that takes each one's group to 0."""
        return np.full(len(active), np.inf)

    def entry(
        self, violators: Indices, violations: Floats, norms: Floats
    ) -> tuple[Indices, Floats]:
        """The columns that enter with these, and a step that descends if they have these norms."""
        return violators, violations[violators] / norms[violators] ** 2
