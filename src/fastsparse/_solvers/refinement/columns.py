"""Columns of X as they were given, and combinations of them that keep every digit."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from fastsparse._arrays import Floats, Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._kernels.design import compensated
from fastsparse._team import Team

PRODUCT_WORK = 4  # of a compensated product, in numbers read
CHUNK = 1 << 21  # numbers weighted at a time


@dataclass(frozen=True)
class RawColumns:
    """A row for each column, dense or CSR. The first is the intercept's."""

    values: Any
    team: Team
    low: Floats | None = None  # what float64 leaves out of the values

    @classmethod
    def of(cls, matrix: DesignMatrix, columns: Indices, team: Team, *more: Floats) -> Self:
        """Each of more holds further columns, one a row."""
        ones = np.ones((1, matrix.shape[0]))
        values = matrix.columns(columns, team) if len(columns) else ones[:0]
        if isinstance(values, np.ndarray):
            return cls(np.concatenate([ones, values, *more]), team)
        parts = [sparse.csr_array(ones), values, *map(sparse.csr_array, more)]
        return cls(sparse.vstack(parts, "csr"), team)

    def take(self, places: Indices) -> Self:
        low = None if self.low is None else self.low[places]
        return type(self)(self.values[places], self.team, low)

    def add(self, coefs: Floats, high: Floats, low: Floats) -> None:
        """high + low += coefs @ values, in twice float64's precision."""
        values, sums = self.values, (np.ascontiguousarray(coefs), high, low)
        work = PRODUCT_WORK * values.size * len(coefs)
        if isinstance(values, np.ndarray):
            self.team.split(partial(compensated.add_dense, values, *sums), values.shape[1], work)
        else:
            parts = values.indptr, values.indices, values.data
            self.team.split(partial(compensated.add_sparse, *parts, *sums), len(coefs), work)
        if self.low is not None:
            low += coefs @ self.low

    def combine(
        self, coefs: Floats, coupled: bool, start: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """start + coefs @ values, rounded only once. The outputs are on the last axis but one.

        Of coupled outputs only the differences count. A move's are measured from the first output,
        and a point's from each row's highest, near which they need their digits.
        """
        shape = *coefs.shape[:-1], self.values.shape[1]
        high, low = np.zeros((2, *shape)) if start is None else np.array(start)
        self.add(
            coefs.reshape(-1, coefs.shape[-1]), *(own.reshape(-1, shape[-1]) for own in (high, low))
        )
        if coupled:
            origins = np.zeros_like(high[..., :1, :], np.intp)
            origins = origins if start is None else high.argmax(axis=-2, keepdims=True)
            high, low = (own - np.take_along_axis(own, origins, -2) for own in (high, low))
        return high + low

    def correlate(self, vectors: Floats) -> Floats:
        """With every digit if there is one vector, as in a Newton step on a large residual."""
        values = self.values
        if len(vectors) != 1:
            return (values @ vectors.T).T
        products = np.empty((1, values.shape[0]))
        if isinstance(values, np.ndarray):
            parts = values.ravel(), np.arange(0, values.size + 1, values.shape[1]), None
        else:
            parts = values.data, values.indptr, values.indices
        compensated.dots(*parts, np.ascontiguousarray(vectors[0]), products[0])
        return products

    def squares(self, weights: Floats) -> Floats:
        """Each column's, under each row of weights."""
        if isinstance(self.values, np.ndarray):
            return np.array([np.einsum("ji,ji,i->j", self.values, self.values, w) for w in weights])
        return (self.values.power(2) @ weights.T).T

    def products(self, first: Indices, second: Indices, weights: Floats) -> Floats:
        """Between the columns at these places."""
        if not isinstance(self.values, np.ndarray):
            return ((self.values[first] * weights) @ self.values[second].T).toarray()
        total, height = np.zeros((len(first), len(second))), max(CHUNK // len(self.values), 256)
        for rows in (slice(start, start + height) for start in range(0, len(weights), height)):
            self.team.checkpoint()
            total += (self.values[first, rows] * weights[rows]) @ self.values[second, rows].T
        return total
