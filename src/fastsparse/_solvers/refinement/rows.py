"""The rows that a refinement reads: X's own, or a few that have the same residuals' lengths."""

from abc import ABC, abstractmethod

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._solvers.problem import Observations
from fastsparse._solvers.refinement.basis import Basis
from fastsparse._solvers.refinement.columns import RawColumns
from fastsparse._solvers.refinement.curvature import Curvature
from fastsparse._team import Team


class Rows(ABC):
    """Arrays have the shape (outputs, rows). Least squares has -y as its offset, and a y of 0."""

    weights: Floats
    y: Floats
    offset: tuple[Floats, Floats]  # in two parts

    @abstractmethod
    def take(self, columns: Indices) -> RawColumns:
        """The intercept's column, and these of X's."""

    @abstractmethod
    def correlate(self, duals: Floats) -> Floats:
        """X'r, for each output."""


class OwnRows(Rows):
    def __init__(self, data: Observations, team: Team) -> None:
        self._matrix, self._team, self.weights = data.matrix, team, data.unit_weights()
        self.y = np.array(data.y.reshape(len(data.y), -1).T, order="C")
        offset = np.zeros(self.y.shape)
        if data.family.is_least_squares:
            self.y, offset = offset, -self.y
        elif data.offset is not None:
            offset[:] = data.offset.T
        self.offset = offset, np.zeros(self.y.shape)

    def take(self, columns: Indices) -> RawColumns:
        return RawColumns.of(self._matrix, columns, self._team)

    def correlate(self, duals: Floats) -> Floats:
        return self._matrix.correlate(duals, np.arange(self._matrix.shape[1]), self._team)


class FewRows(Rows):
    """For least squares on a tall X: the R of [1, X, y] = QR, in twice float64's precision.

    R is found for the basis, which is well conditioned, and the columns are then put together again
    from it. So no combination of them loses digits, however much its terms cancel.
    """

    def __init__(self, data: Observations, team: Team) -> None:
        (n, p), weights = data.matrix.shape, data.unit_weights()
        columns = RawColumns.of(data.matrix, np.arange(p), team, data.y.reshape(n, -1).T)
        size = columns.values.shape[0]
        basis = Basis(Curvature.of_least_squares(columns, np.arange(size), weights), size, 1)

        # Even what rounding leaves of a dependent column counts toward the loss.
        errors, rank = basis.dependent.errors + basis.dependent.moves, len(basis.factor)
        inside = basis.whiten(basis.correlate(errors * weights, np.zeros((len(errors), size))))
        high, low = np.zeros((2, size, size))
        high[basis.members, :rank], high[basis.dependent.members, :rank] = basis.factor, inside
        outside = (errors[:, 0] * weights) @ errors[:, 0].T - inside @ inside.T
        units = np.where(basis.dependent.rounding > 0, basis.dependent.rounding, 1)[:, None]
        squares, vectors = np.linalg.eigh(outside / units / units.T)
        high[basis.dependent.members, rank:] = units * vectors * np.sqrt(squares.clip(0))

        whole, formed = RawColumns(high, team, low), basis.combined + basis.dependent
        for member, direction in zip(formed.members, formed.directions, strict=True):
            parts = high[member][None].copy(), np.zeros((1, size))
            whole.add(np.where(np.arange(size) == member, 0, -direction)[None], *parts)
            [high[member]], [low[member]] = parts[0] + parts[1], _rounded_away(*parts)
        self._columns, self.weights = whole.take(np.arange(p + 1)), np.ones(size)
        self.y, self.offset = np.zeros(high[p + 1 :].shape), (-high[p + 1 :], -low[p + 1 :])

    def take(self, columns: Indices) -> RawColumns:
        return self._columns.take(np.append(0, columns + 1))

    def correlate(self, duals: Floats) -> Floats:
        return self._columns.correlate(duals)[:, 1:]


def _rounded_away(first: Floats, second: Floats) -> Floats:
    """What float64 leaves out of their sum."""
    total = first + second
    added = total - first
    return (first - (total - added)) + (second - added)
