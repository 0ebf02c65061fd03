"""The base for a new way to store X, with an answer to every question from just two."""

from abc import abstractmethod

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices
from fastsparse._design.dense import GatheredDense
from fastsparse._design.gathered import Gathered
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.rounding import CONSTANT_SHARE
from fastsparse._design.sparse import GatheredSparse
from fastsparse._design.statistics import Statistics
from fastsparse._team import Team

STRIP_SHARE = 1 / 64  # of the memory budget, for the columns that a default copies at a time


class Storage(DesignMatrix):
    """A subclass sets `shape`, and defines two methods. It overrides others only for speed."""

    is_sparse = False
    constant_share = CONSTANT_SHARE

    @abstractmethod
    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        """residuals @ X[:, columns], in float64, for residuals of shape (k, n)."""

    @abstractmethod
    def take_columns(self, columns: Indices) -> DesignMatrix:
        """X[:, columns] as a `DenseMatrix` or, if `is_sparse`, as a `SparseMatrix`."""

    def at_hand(self, columns: Indices, team: Team) -> tuple[DesignMatrix, Indices]:
        return self.take_columns(columns), np.arange(len(columns))

    def take_rows(self, rows: Indices) -> DesignMatrix:
        return RowSubset(self, rows)

    def gather(self, weights: Floats, centred: bool) -> Gathered:
        return (GatheredSparse if self.is_sparse else GatheredDense)(self, weights, centred)

    def statistics(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        return self._strip(0, self.shape[1]).statistics(responses, weights, team)

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        matrix, positions = self.at_hand(columns, team)
        return matrix.predict(positions, coefs, team)

    def column_values(self, column: int) -> Floats:
        return self.take_columns(np.array([column])).column_values(0)

    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        n, p = self.shape
        width = max(int(STRIP_SHARE * strategy.memory_budget() / (8 * n)), 1)
        strips = (self._strip(first, min(first + width, p)) for first in range(0, p, width))
        means, variances = np.concatenate([own.moments(weights, team) for own in strips], axis=2)
        return means, variances

    def _strip(self, first: int, stop: int) -> DesignMatrix:
        strip = self.take_columns(np.arange(first, stop))
        strip.names, strip.first_column = self.names, first
        return strip


class RowSubset(Storage):
    """A view of some rows."""

    def __init__(self, whole: Storage, rows: Indices) -> None:
        self._whole, self._rows, self.shape = whole, rows, (len(rows), whole.shape[1])
        self.names, self.is_sparse = whole.names, whole.is_sparse

    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        spread = [np.bincount(self._rows, own, self._whole.shape[0]) for own in residuals]
        return self._whole.correlate(np.array(spread, float), columns, team)

    def take_columns(self, columns: Indices) -> DesignMatrix:
        return self._whole.take_columns(columns).take_rows(self._rows)
