"""What runs where the tiles are. Each outcome can be added to that of the next tile."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.sparse import SparseMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._team import Team


@dataclass(frozen=True)
class Moments:
    weights: Floats  # a column, with the total of each set of weights
    means: Floats
    variances: Floats

    def __add__(self, other: Moments) -> Moments:
        weights, shift = self.weights + other.weights, other.means - self.means
        share = other.weights / np.where(weights > 0, weights, 1)
        variances = (1 - share) * (self.variances + share * shift**2) + share * other.variances
        means = np.where(self.weights > 0, self.means + share * shift, other.means)
        return Moments(weights, means, variances)


@dataclass(frozen=True)
class Parts:
    statistics: dict[int, Statistics]

    def __add__(self, other: Parts) -> Parts:
        both = self.statistics.keys() & other.statistics.keys()
        return Parts(
            self.statistics
            | other.statistics
            | {k: self.statistics[k] + other.statistics[k] for k in both}
        )


def check(tile: DesignMatrix, columns: Indices, team: Team) -> int:
    tile.check(team)
    return 0


def correlate(tile: DesignMatrix, residuals: Floats, columns: Indices, team: Team) -> Floats:
    return tile.correlate(residuals, columns, team)


def moments(tile: DesignMatrix, weights: Floats, columns: Indices, team: Team) -> Moments:
    totals = weights.sum(axis=1, keepdims=True)
    weights = weights + (totals == 0)  # any will do for a tile that does not count
    return Moments(totals, *tile.moments(weights / weights.sum(axis=1, keepdims=True), team))


def statistics(
    tile: DesignMatrix,
    labels: Indices,
    responses: Floats,
    weights: Floats | None,
    columns: Indices,
    team: Team,
) -> Parts:
    if labels.min() == labels.max() >= 0:
        return Parts({int(labels[0]): tile.statistics(responses, weights, team)})
    present = np.unique(labels[labels >= 0]).tolist()
    parts = [np.flatnonzero(labels == label) for label in present]
    return Parts(
        dict(zip(present, tile.statistics_by_part(parts, responses, weights, team), strict=True))
    )


def predict(tile: DesignMatrix, coefs: Floats, columns: Indices, team: Team) -> Floats:
    return tile.predict(columns, coefs, team)


def copy(tile: DenseMatrix | SparseMatrix, columns: Indices, team: Team) -> list[Any]:
    return [tile.take_columns(columns).array]
