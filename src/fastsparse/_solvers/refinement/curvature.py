"""An objective's Hessian on some coefficients, as an operator that reads X's own columns."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._solvers.refinement.columns import RawColumns


@dataclass(frozen=True)
class Metric:
    """The loss's Hessian W in the linear predictor, whose shape is (outputs, rows).

    In each row it is diag(v), less vv' / Σv if the outputs are coupled.
    """

    v: Floats
    coupled: bool = False

    def centred(self, moves: Floats) -> Floats:
        """Without what moves all of a row's coupled outputs together. W m is v times this."""
        if not self.coupled:
            return moves
        # From the likeliest output, so that the others' small shares keep their digits.
        moves = moves - moves[..., self.v.argmax(axis=0), np.arange(self.v.shape[1])][..., None, :]
        return moves - (moves * self._shares).sum(axis=-2, keepdims=True)

    def between(self, first: int, second: int) -> Floats:
        if not self.coupled:
            return self.v[first] * (first == second)
        if first != second:
            return -self.v[first] * self._shares[second]
        return self.v[first] * np.delete(self._shares, first, axis=0).sum(axis=0)

    @cached_property
    def _shares(self) -> Floats:
        return self.v / self.v.sum(axis=0)


@dataclass(frozen=True)
class Curvature:
    """X'WX + F'F, where coefficient j multiplies the column at places[j] for outputs[j].

    Directions are rows here. F is the root of the penalty's Hessian: a matrix, or its diagonal.
    """

    columns: RawColumns
    outputs: Indices
    places: Indices
    metric: Metric
    penalty_root: Floats

    @classmethod
    def of_least_squares(cls, columns: RawColumns, places: Indices, weights: Floats) -> Curvature:
        zeros = np.zeros(len(places), np.intp)
        return cls(columns, zeros, places, Metric(weights[None]), zeros.astype(float))

    @cached_property
    def norms(self) -> Floats:
        """The columns' lengths under W."""
        diagonal = np.array([self.metric.between(k, k) for k in range(len(self.metric.v))])
        return np.sqrt(self.columns.squares(diagonal)[self.outputs, self.places])

    def gram(self, count: int) -> Floats:
        """On the first count coefficients, in float64."""
        root, outputs = self.penalty_root[..., :count], self.outputs[:count]
        gram = np.diag(root**2) if root.ndim == 1 else root.T @ root
        for k, m in combinations_with_replacement(np.unique(outputs).tolist(), 2):
            if k == m or self.metric.coupled:
                first, second = (outputs == k).nonzero()[0], (outputs == m).nonzero()[0]
                places = self.places[first], self.places[second]
                gram[np.ix_(first, second)] += self.columns.products(
                    *places, self.metric.between(k, m)
                )
                gram[np.ix_(second, first)] = gram[np.ix_(first, second)].T
        return gram

    def moves(self, directions: Floats) -> Floats:
        """How each direction moves the linear predictor, with every digit."""
        count, width = len(self.metric.v), self.columns.values.shape[0]
        coefs = np.zeros((len(directions), count, width))
        coefs[:, self.outputs, self.places] = directions
        return self.metric.centred(self.columns.combine(coefs, self.metric.coupled))

    def correlate(self, duals: Floats) -> Floats:
        """X'r, for each r in the shape of the linear predictor."""
        products = self.columns.correlate(duals.reshape(-1, duals.shape[-1]))
        return products.reshape(*duals.shape[:-1], products.shape[1])[
            ..., self.outputs, self.places
        ]

    def root_times(self, directions: Floats) -> Floats:
        """F times each direction."""
        root = self.penalty_root
        return directions * root if root.ndim == 1 else directions @ root.T

    def root_transposed_times(self, penalty_moves: Floats) -> Floats:
        """F' times each."""
        root = self.penalty_root
        return penalty_moves * root if root.ndim == 1 else penalty_moves @ root

    def penalty_length(self, directions: Floats) -> Floats:
        """What each direction's product with F would come to if none of its terms cancelled."""
        root = np.abs(self.penalty_root)
        return np.abs(directions) @ (root if root.ndim == 1 else root.sum(axis=0))
