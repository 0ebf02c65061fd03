"""The group penalty."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._kernels.penalties.group_lasso import GroupLassoKernel
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.screening import pool
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._penalties.penalty import at


@dataclass(frozen=True, eq=False)
class GroupLasso(ElasticNet):
    """The elastic net, with the share group_ratio of its L1 term moved to the groups' norms.

    That share becomes Σ factor · root · ‖s b‖₂. Factors and roots are equal within each group, and
    the only bounds are those that exclude a group.
    """

    labels: Indices = field(kw_only=True)  # each column's group, from 0
    roots: Floats = field(kw_only=True)  # of the size of each column's group
    group_ratio: float = field(kw_only=True, default=1.0)

    def terms(self, columns: Indices) -> Floats:
        terms = super().terms(columns)
        terms[0] *= 1 - self.group_ratio
        return terms

    def _weights(self, columns: Indices) -> Floats:
        return self.l1_ratio * self.group_ratio * at(self.factors, columns) * self.roots[columns]

    def kernel(self, columns: Indices) -> PenaltyKernel:
        _, leaders, labels = np.unique(self.labels[columns], return_index=True, return_inverse=True)
        scales = np.full(len(columns), at(self.scales, columns))
        return GroupLassoKernel(
            self.terms(columns), labels, self._weights(columns[leaders]), scales
        )

    def at_start(self, columns: Indices) -> PenaltyKernel:
        return ElasticNet(self.l1_ratio, self.lower, self.upper, factors=self.factors).at_start(
            columns
        )

    def l1_norm(self, columns: Indices, coef: Floats) -> float:
        labels, scaled = self.labels[columns], coef * at(self.scales, columns)
        norms = np.sqrt(np.bincount(labels, scaled**2))[labels]
        shares = np.divide(scaled**2, norms, out=np.zeros(len(coef)), where=norms > 0)
        grouped = (at(self.factors, columns) * self.roots[columns] * shares).sum()
        single = super().l1_norm(columns, coef)
        return float(self.group_ratio * grouped + (1 - self.group_ratio) * single)

    def hessians(self, coefs: Floats) -> tuple[Floats, Floats | None, Indices | None]:
        columns, scaled = np.arange(coefs.shape[1]), coefs * self.scales
        norms = np.sqrt([np.bincount(self.labels, row**2, 1)[self.labels] for row in scaled])
        norms[norms == 0] = np.inf
        curvatures = self._weights(columns) * self.scales**2 / norms
        return (
            super().hessians(coefs)[0] + curvatures,
            np.sqrt(curvatures) * scaled / norms,
            self.labels,
        )

    def curvature_root(self, alpha: float, coef: Floats, active: Indices) -> Floats:
        [diagonal], radials, labels = self.take_columns(active).hessians(coef[None, active])
        assert radials is not None
        assert labels is not None
        # The Hessian is D½ (I - qq') D½ in each group, where |q| is 1 unless there is a ridge term.
        q = radials[0] / np.sqrt(np.where(diagonal > 0, diagonal, 1))
        squares = np.bincount(labels, q * q)[labels]
        kept = np.sqrt(np.where(squares < 1 - 1e-14, 1 - squares, 0))
        along = np.outer(q / (1 + kept), q) * np.equal.outer(labels, labels)
        return (np.eye(len(active)) - along) * np.sqrt(alpha * diagonal)

    def exits(self, coef: Floats, active: Indices, direction: Floats) -> Floats:
        labels, weighted = self.labels[active], coef[active] * at(self.scales, active) ** 2
        squares, falls = (
            np.bincount(labels, weighted * v)[labels] for v in (coef[active], -direction)
        )
        shrinks = (falls > 0) & (self._weights(active) > 0)
        return np.divide(squares, falls, out=np.full(len(active), np.inf), where=shrinks)

    def entry(
        self, violators: Indices, violations: Floats, norms: Floats
    ) -> tuple[Indices, Floats]:
        entrants = np.isin(self.labels, self.labels[violators]).nonzero()[0]
        labels, squares = self.labels[entrants], at(self.scales, entrants) ** 2
        lipschitz = np.bincount(labels, norms[entrants] ** 2 / squares)[labels]
        return entrants, violations[entrants] / (lipschitz * squares)

    @property
    def is_curved(self) -> bool:
        return True

    @property
    def gram_preference(self) -> float:
        """Only cheaper products count, except as far as single coefficients act as a lasso's."""
        return 1.5 * self.group_ratio + super().gram_preference * (1 - self.group_ratio)

    def companions(self, columns: Indices) -> Indices:
        members, all_sizes, ends = self._by_group
        groups = np.bincount(self.labels[columns]).nonzero()[0]
        sizes = all_sizes[groups]
        skipped = (ends[groups] - sizes.cumsum()).repeat(sizes)
        return np.sort(members[skipped + np.arange(len(skipped))])

    @cached_property
    def _by_group(self) -> tuple[Indices, Indices, Indices]:
        """The columns, one group after another; and each group's size and end among them."""
        sizes = np.bincount(self.labels)
        return self.labels.argsort(kind="stable"), sizes, sizes.cumsum()

    def pooled[Ratios: (Floats, Estimates)](
        self, ratios: Ratios, columns: Indices | slice
    ) -> Ratios:
        ratios = np.ascontiguousarray(ratios)
        pool(np.atleast_2d(ratios), self.labels[columns], self.roots[columns], self.group_ratio)
        return ratios

    def start(self, columns: Indices, correlation: Floats) -> float:
        ratios = np.abs(correlation) * at(self.reciprocal_thresholds()[0], columns)
        largest = ratios.max(initial=0)
        if largest == 0 or self.group_ratio == 1:
            return float(self.pooled(ratios, columns).max(initial=0))
        low, high = 0.0, largest * np.sqrt(len(columns))
        while low < (middle := (low + high) / 2) < high:
            enters = self.pooled(ratios / middle, columns).max() > 1
            low, high = (middle, high) if enters else (low, middle)
        return float(high)
