"""The lasso, ridge and their mixtures, with factors and bounds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._kernels.penalties.elastic_net import ElasticNetKernel
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._penalties.penalty import Penalty, PerColumn, at

# No finite alpha zeroes a ridge fit, so screening measures its columns as it would this mixture's.
RIDGE_START_RATIO = 1e-3


@dataclass(frozen=True, eq=False)
class ElasticNet(Penalty):
    """Σ factorⱼ (l1_ratio |sⱼbⱼ| + (1 - l1_ratio) (sⱼbⱼ)² / 2) within bounds, for scales s.

    Its factors are finite: an excluded column has both bounds at 0.
    """

    l1_ratio: float = 1.0
    lower: PerColumn = -np.inf
    upper: PerColumn = np.inf

    @classmethod
    def ridge(cls, weights: Floats) -> Self:
        """Σ weightsⱼ bⱼ² / 2, where an infinite weight excludes its column."""
        bound = np.where(weights < np.inf, np.inf, 0)
        return cls(0.0, -bound, bound, factors=np.where(weights < np.inf, weights, 1))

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

    @property
    def needs_no_copies(self) -> bool:
        return not self.is_curved and self._bounds_only_exclude()

    @property
    def needs_continuation(self) -> bool:
        return self.is_curved and self.l1_ratio > 0

    @property
    def is_ridge(self) -> bool:
        return self.l1_ratio == 0 and self._bounds_only_exclude()

    def _bounds_only_exclude(self) -> bool:
        is_free = np.isinf(self.lower) & np.isinf(self.upper)
        return bool(np.all(is_free | ((self.lower == 0) & (self.upper == 0))))

    def hessians(self, coefs: Floats) -> tuple[Floats, Floats | None, Indices | None]:
        """At each row's non-zeros and an alpha of 1: the last three fields of `ActiveSets`."""
        return self.terms(np.arange(coefs.shape[1]))[1:2], None, None

    def kernel(self, columns: Indices) -> PenaltyKernel:
        return ElasticNetKernel(self.terms(columns))

    def at_start(self, columns: Indices) -> PenaltyKernel:
        terms = self.terms(columns)
        l1, l2, lower, upper = terms
        terms[2:] = np.where(l1 + l2 > 0, np.minimum(np.maximum(lower, 0), upper), terms[2:])
        return ElasticNetKernel(terms)

    def ridge_terms(self, p: int) -> PerColumn:
        terms = (1 - self.l1_ratio) * self.factors * self.scales**2 * (self.lower < self.upper)
        return terms[:p].astype(float, copy=False) if isinstance(terms, np.ndarray) else terms

    def required(self) -> bool | Mask:
        no_threshold = (self.l1_ratio * self.factors == 0) & (self.lower < self.upper)
        return no_threshold | (self.lower > 0) | (self.upper < 0)

    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        thresholds = (self.l1_ratio or RIDGE_START_RATIO) * self.factors * self.scales
        reciprocals: Any = (thresholds > 0) / (thresholds + (thresholds == 0))
        return reciprocals * (self.upper > 0), reciprocals * (self.lower < 0)
