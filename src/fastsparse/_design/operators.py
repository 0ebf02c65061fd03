"""Gathered columns as one matrix A, for the solvers that are made of BLAS and LAPACK calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, reduce
from itertools import pairwise
from operator import add, iadd
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._kernels.design.sparse import add_row_products, squared_norms
from fastsparse._team import Team

# Ctrl-C waits for a BLAS call, so each has about this many operations, on at least so many columns.
CALL_WORK, LEAST_STEP = 2e10, 256


class Operator(ABC):
    """Vectors are rows here: products take and return one vector, or a matrix with one a row."""

    n_columns: int
    n_rows: int

    @abstractmethod
    def times(self, coefs: Floats) -> Floats:
        """A @ b for each b."""

    @abstractmethod
    def correlate(self, residuals: Floats) -> Floats:
        """A' @ r for each r."""

    def row_products_times(self, vector: Floats) -> Floats:
        """AA' @ vector."""
        return self.times(self.correlate(vector))

    @abstractmethod
    def squares(self) -> Floats:
        """The diagonal of A'A."""

    @abstractmethod
    def row_products(self) -> Floats:
        """AA'."""

    @abstractmethod
    def dense(self) -> Floats:
        """A', not to be written to."""

    @abstractmethod
    def take_rows(self, rows: slice) -> Operator: ...

    @abstractmethod
    def scale(self, factors: Floats) -> None:
        """Multiply each column by its factor, in place."""

    def projected(self, loadings: Floats, basis: Floats) -> Operator:
        """Less the columns' parts along the basis's orthonormal rows. It may use this one up."""
        return Projected(self, loadings, basis)


class DenseOperator(Operator):
    def __init__(self, columns: Floats, team: Team, gain: float = 1.0) -> None:
        """A' = gain * columns, so that a read-only array can serve as it is."""
        self._columns, self._team, self._gain = columns, team, gain
        self.n_columns, self.n_rows = columns.shape

    def times(self, coefs: Floats) -> Floats:
        return self._gain * self._team.multiply(coefs, self._columns)

    def correlate(self, residuals: Floats) -> Floats:
        return self._team.multiply(self._gain * residuals, self._columns.T)

    def squares(self) -> Floats:
        return self._gain**2 * np.einsum("ij,ij->i", self._columns, self._columns)

    def row_products(self) -> Floats:
        step = max(LEAST_STEP, int(CALL_WORK // max(self.n_rows, 1) ** 2))
        work = strategy.PRODUCT_ENTRY * self._columns.size * self.n_rows / 2

        def multiply(share: Floats) -> Floats:
            first, *others = np.split(share, range(step, len(share), step))
            products = first.T @ first
            for part in others:
                self._team.checkpoint()
                products += part.T @ part
            return products

        count = min(self._team.threads_for(work), 1 + self.n_columns // max(self.n_rows, 1))
        products = reduce(
            iadd, self._team.map(multiply, np.array_split(self._columns, count), work)
        )
        products *= self._gain**2
        return products

    def dense(self) -> Floats:
        return self._columns if self._gain == 1 else self._gain * self._columns

    def take_rows(self, rows: slice) -> Operator:
        return DenseOperator(self._columns[:, rows], self._team, self._gain)

    def scale(self, factors: Floats) -> None:
        self._columns *= factors[:, None]

    def projected(self, loadings: Floats, basis: Floats) -> Operator:
        self._columns -= loadings.T / self._gain @ basis  # now, which keeps more digits than later
        return self


class Share:
    """Some consecutive columns, as views. SciPy's constructors, and so `.T`, would copy them."""

    def __init__(self, entries: csr_array[Any], first: int, stop: int) -> None:
        starts, shape = entries.indptr, (stop - first, entries.shape[1])
        self.columns, own = slice(first, stop), slice(starts[first], starts[stop])
        self.matrix: Any = csc_array(shape[::-1])
        self.transpose: Any = csr_array(shape)
        for view in self.matrix, self.transpose:
            view.indptr = starts[first : stop + 1] - starts[first]
            view.indices, view.data = entries.indices[own], entries.data[own]


class SparseOperator(Operator):
    def __init__(self, entries: csr_array[Any], team: Team) -> None:
        """From A'."""
        self._entries, self._team = entries, team
        self.n_columns, self.n_rows = entries.shape
        self._work = strategy.SPARSE_ENTRY * (entries.nnz + self.n_columns + self.n_rows)

    @cached_property
    def _shares(self) -> list[Share]:
        """A run of columns for each thread, with about equal work."""
        starts = self._entries.indptr
        work = starts + 4 * np.arange(len(starts))  # starting a column costs a few entries
        cuts = np.linspace(0, work[-1], self._team.threads_for(self._work) + 1)
        return [Share(self._entries, *ends) for ends in pairwise(work.searchsorted(cuts).tolist())]

    def _by_share(self, multiply: Callable[[Share], Floats]) -> list[Floats]:
        return self._team.map(multiply, self._shares, self._work)

    def times(self, coefs: Floats) -> Floats:
        parts = self._by_share(lambda share: share.matrix @ coefs[..., share.columns].T)
        return reduce(add, parts).T

    def correlate(self, residuals: Floats) -> Floats:
        return np.concatenate(self._by_share(lambda share: share.transpose @ residuals.T)).T

    def row_products_times(self, vector: Floats) -> Floats:
        def multiply(share: Share) -> Floats:
            matrix, out = share.matrix, np.zeros(self.n_rows)
            add_row_products(matrix.indptr, matrix.indices, matrix.data, vector, out)
            return out

        return reduce(add, self._by_share(multiply))

    def squares(self) -> Floats:
        squares, entries = np.empty(self.n_columns), self._entries
        squared_norms(entries.indptr, entries.data, squares, 0, self.n_columns)
        return squares

    def row_products(self) -> Floats:
        rows, products = self._entries.T.tocsr(), np.zeros((self.n_rows, self.n_rows))

        def multiply(start: int, stop: int) -> None:
            (rows[start:stop] @ self._entries).toarray(out=products[start:stop])

        work = 5 * strategy.SPARSE_ENTRY * (np.diff(self._entries.indptr).astype(float) ** 2).sum()
        self._team.split(multiply, len(products), work)
        return products

    def dense(self) -> Floats:
        return self._entries.toarray()

    def take_rows(self, rows: slice) -> Operator:
        return SparseOperator(self._entries[:, rows], self._team)

    def scale(self, factors: Floats) -> None:
        self._entries.data *= np.repeat(factors, np.diff(self._entries.indptr))


class Projected(Operator):
    """A' = base' - loadings' @ basis, so that centring neither fills in nor changes the base."""

    def __init__(self, base: Operator, loadings: Floats, basis: Floats) -> None:
        self._base, self._loadings, self._basis = base, loadings, basis
        self.n_columns, self.n_rows = base.n_columns, base.n_rows

    def times(self, coefs: Floats) -> Floats:
        return self._base.times(coefs) - _through(coefs, self._loadings, self._basis)

    def correlate(self, residuals: Floats) -> Floats:
        return self._base.correlate(self._project(residuals))

    def row_products_times(self, vector: Floats) -> Floats:
        return self._project(self._base.row_products_times(self._project(vector)))

    def _project(self, vectors: Floats) -> Floats:
        return vectors - _through(vectors, self._basis, self._basis)

    def squares(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.maximum(self._base.squares() - (self._loadings**2).sum(axis=0), 0)

    def row_products(self) -> Floats:
        products, basis = self._base.row_products(), self._basis
        along = basis @ products
        along -= along @ basis.T @ basis / 2
        products -= np.vstack([basis, along]).T @ np.vstack([along, basis])
        return products

    def dense(self) -> Floats:
        return self._base.dense() - np.einsum("uj,ui->ji", self._loadings, self._basis)

    def take_rows(self, rows: slice) -> Operator:
        """Only for `times` and `dense`, since part of the basis is not orthonormal."""
        return Projected(self._base.take_rows(rows), self._loadings, self._basis[:, rows])

    def scale(self, factors: Floats) -> None:
        self._base.scale(factors)
        self._loadings = self._loadings * factors


def _through(vectors: Floats, first: Floats, second: Floats) -> Floats:
    """vectors @ first' @ second, without BLAS, whose idle threads would take cores from ours."""
    return np.einsum("...u,uj->...j", np.einsum("...i,ui->...u", vectors, first), second)
