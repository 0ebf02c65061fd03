"""What the penalties between L1 and L0 have in common.

A flat column jumps in before its correlation reaches the penalty's slope at 0, so a threshold also
depends on the loss's curvature along the column. That is taken at the null model.
"""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._penalties.penalty import Penalty, PerColumn, at

START_MARGIN = 1e-10  # keeps rounding from tipping the first model over a threshold that jumps


@dataclass(frozen=True, kw_only=True, eq=False)
class Concave(Penalty):
    """An infinite factor excludes its column."""

    is_convex = False
    is_bounded: ClassVar[bool] = False  # so that it cannot hold back a loss that falls for ever

    reciprocals: PerColumn = field(default=0.0, repr=False)  # once the curvatures are known

    @abstractmethod
    def unit_thresholds(self, curvatures: Floats) -> Floats:
        """The least correlation that moves a zero coefficient, at a strength and scale of 1."""

    def terms(self, columns: Indices) -> Floats:
        """For a `ConcaveKernel`."""
        terms = np.empty((3, len(columns)))
        terms[0], terms[1] = at(self.factors, columns), at(self.scales, columns)
        terms[2] = at(self.reciprocals, columns)
        return terms

    def with_curvatures(self, curvatures: Floats) -> Self:
        with np.errstate(all="ignore"):  # empty, unpenalised and excluded columns
            unit = self.unit_thresholds(curvatures / self.scales**2)
            reciprocals = 1 / (unit * self.scales * self.factors ** (1 / self.power))
        return replace(self, reciprocals=np.nan_to_num(reciprocals, posinf=0))

    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        return self.reciprocals, self.reciprocals

    def start(self, columns: Indices, correlation: Floats) -> float:
        return super().start(columns, correlation) * (1 + START_MARGIN)
