"""Sums of products, which are all that least squares needs to know about its rows."""

from dataclasses import dataclass, replace

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._design.rounding import CONSTANT_SHARE


@dataclass(frozen=True)
class Statistics:
    """The weighted sums of products of the columns of [X, y], about their means.

    A mean is kept as an anchor plus an offset, so that the difference of two means keeps its
    digits when they dwarf the spread, and is exactly 0 for a constant column.
    """

    products: Floats
    anchors: Floats
    offsets: Floats
    weight: float
    n_rows: int
    shape: tuple[int, ...] = ()  # of one row of y
    constant_share: float = CONSTANT_SHARE

    @property
    def n_features(self) -> int:
        return len(self.anchors) - (self.shape[0] if self.shape else 1)

    @property
    def means(self) -> Floats:
        return self.anchors + self.offsets

    @property
    def variances(self) -> Floats:
        """Those of X's columns."""
        return self.products.diagonal()[: self.n_features] * ~self._constant() / self.weight

    def _constant(self) -> Mask:
        p = self.n_features
        limits = np.square(self.anchors[:p] * (self.constant_share * self.weight**0.5))
        return self.products.diagonal()[:p] < limits

    def __add__(self, other: Statistics) -> Statistics:
        """The sums over the rows of both."""
        weight = self.weight + other.weight
        shift = (other.anchors - self.anchors) + (other.offsets - self.offsets)
        between = shift * np.sqrt(self.weight * other.weight / weight)
        products = np.multiply.outer(between, between)
        products += self.products
        products += other.products
        offsets = self.offsets + shift * (other.weight / weight)
        n_rows = self.n_rows + other.n_rows
        return Statistics(
            products, self.anchors, offsets, weight, n_rows, self.shape, self.constant_share
        )

    def take_columns(self, columns: Indices) -> Statistics:
        """The sums for these columns of X, and y."""
        kept = np.append(columns, np.arange(self.n_features, len(self.anchors)))
        products = self.products[np.ix_(kept, kept)]
        return replace(
            self, products=products, anchors=self.anchors[kept], offsets=self.offsets[kept]
        )

    def mean_products(self, centred: bool) -> Floats:
        """The weighted means of the products, about the columns' means or about zero."""
        products = self.products / self.weight
        if (constant := self._constant().nonzero()[0]).size:
            products[constant] = products[:, constant] = 0
        if not centred:
            means = self.means
            products += np.multiply.outer(means, means)
        return products
