"""Gathered columns as one matrix A, for the solvers that are made of BLAS and LAPACK calls."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array, csr_array

from fastsparse._arrays import Floats
from fastsparse._team import Team

ENTRY_WORK = 3.0  # a sparse product's entry costs about this many of a dense one's

# Ctrl-C waits for a BLAS call, so each has about this many operations, on at least so many columns.
CALL_WORK, LEAST_STEP = 2e10, 256


class Block(ABC):
    """Vectors are rows here: products take and return one vector, or a matrix with one a row."""

    n_columns: int
    n_rows: int
    pass_work: float

    @abstractmethod
    def times(self, coefs: Floats) -> Floats:
        """A @ b for each b."""

    @abstractmethod
    def correlate(self, residuals: Floats) -> Floats:
        """A' @ r for each r."""

    @abstractmethod
    def squares(self) -> Floats:
        """The diagonal of A'A."""

    @abstractmethod
    def row_products(self) -> Floats:
        """AA'."""

    @abstractmethod
    def column_products(self) -> Floats:
        """A'A."""

    @abstractmethod
    def dense(self) -> Floats:
        """A', not to be written to."""

    @abstractmethod
    def take_rows(self, rows: slice) -> Self: ...

    @abstractmethod
    def scale(self, factors: Floats) -> None:
        """Multiply each column by its factor, in place."""

    @abstractmethod
    def subtract(self, loadings: Floats, basis: Floats) -> None:
        """A' -= loadings' @ basis, in place: a projection off the basis's orthonormal rows."""


class DenseBlock(Block):
    def __init__(self, columns: Floats) -> None:
        self._columns = columns
        self.n_columns, self.n_rows = columns.shape
        self.pass_work = columns.size

    def times(self, coefs: Floats) -> Floats:
        return coefs @ self._columns

    def correlate(self, residuals: Floats) -> Floats:
        return residuals @ self._columns.T

    def squares(self) -> Floats:
        return np.einsum("ij,ij->i", self._columns, self._columns)

    def row_products(self) -> Floats:
        step = max(LEAST_STEP, int(CALL_WORK // max(self.n_rows, 1) ** 2))
        first, *others = np.split(self._columns, range(step, self.n_columns, step))
        products = first.T @ first
        for part in others:
            products += part.T @ part
        return products

    def column_products(self) -> Floats:
        return DenseBlock(self._columns.T).row_products()

    def dense(self) -> Floats:
        return self._columns

    def take_rows(self, rows: slice) -> Self:
        return type(self)(self._columns[:, rows])

    def scale(self, factors: Floats) -> None:
        self._columns *= factors[:, None]

    def subtract(self, loadings: Floats, basis: Floats) -> None:
        self._columns -= loadings.T @ basis


class Share:
    """Some consecutive columns, as views. SciPy's constructors, and so `.T`, would copy them."""

    def __init__(self, entries: "csr_array[Any]", first: int, stop: int) -> None:
        starts, shape = entries.indptr, (stop - first, entries.shape[1])
        self.columns, own = slice(first, stop), slice(starts[first], starts[stop])
        self.matrix: Any = csc_array(shape[::-1])
        self.transpose: Any = csr_array(shape)
        for view in self.matrix, self.transpose:
            view.indptr = starts[first : stop + 1] - starts[first]
            view.indices, view.data = entries.indices[own], entries.data[own]


class SparseBlock(Block):
    """A' = entries - loadings' @ basis, so that centring and projecting keep it sparse."""

    def __init__(
        self, entries: "csr_array[Any]", loadings: Floats, basis: Floats, team: Team
    ) -> None:
        self._entries, self._loadings, self._basis, self._team = entries, loadings, basis, team
        self.n_columns, self.n_rows = entries.shape
        self.pass_work = ENTRY_WORK * (entries.nnz + self.n_columns + self.n_rows)

    @cached_property
    def _shares(self) -> list[Share]:
        """A run of columns for each thread, with about equal work."""
        starts = self._entries.indptr
        work = starts + 4 * np.arange(len(starts))  # starting a column costs a few entries
        cuts = np.linspace(0, work[-1], self._team.threads_for(self.pass_work) + 1)
        return [Share(self._entries, *ends) for ends in pairwise(work.searchsorted(cuts))]

    def times(self, coefs: Floats) -> Floats:
        def multiply(share: Share) -> Floats:
            return (share.matrix @ coefs[..., share.columns].T).T

        parts = self._team.map(multiply, self._shares, self.pass_work)
        return sum(parts, -_through(coefs, self._loadings, self._basis))

    def correlate(self, residuals: Floats) -> Floats:
        out = np.empty((*residuals.shape[:-1], self.n_columns))

        def multiply(share: Share) -> None:
            shift = _through(residuals, self._basis, self._loadings[:, share.columns])
            np.subtract((share.transpose @ residuals.T).T, shift, out=out[..., share.columns])

        self._team.map(multiply, self._shares, self.pass_work)
        return out

    def squares(self) -> Floats:
        starts, values = self._entries.indptr, self._entries.data
        filled = starts[:-1] < starts[1:]
        squares = np.zeros(self.n_columns)
        with np.errstate(over="ignore", invalid="ignore"):
            squares[filled] = np.add.reduceat(values * values, starts[:-1][filled])
            return np.maximum(squares - (self._loadings**2).sum(axis=0), 0)

    def row_products(self) -> Floats:
        products = self._products(self._entries.T.tocsr(), self._entries)
        overlap = self._loadings @ self._loadings.T
        shift = self._basis.T @ (self._loadings @ self._entries - overlap @ self._basis / 2)
        products -= shift
        products -= shift.T
        return products

    def column_products(self) -> Floats:
        products = self._products(self._entries, self._entries.T.tocsr())
        products -= self._loadings.T @ self._loadings
        return products

    def _products(self, lines: "csr_array[Any]", transpose: "csr_array[Any]") -> Floats:
        products = np.zeros((lines.shape[0], lines.shape[0]))

        def multiply(start: int, stop: int) -> None:
            (lines[start:stop] @ transpose).toarray(out=products[start:stop])

        work = 10 * ENTRY_WORK * (np.diff(transpose.indptr).astype(float) ** 2).sum()
        self._team.split(multiply, len(products), work)
        return products

    def dense(self) -> Floats:
        return self._entries.toarray() - self._loadings.T @ self._basis

    def take_rows(self, rows: slice) -> Self:
        return type(self)(self._entries[:, rows], self._loadings, self._basis[:, rows], self._team)

    def scale(self, factors: Floats) -> None:
        self._entries.data *= np.repeat(factors, np.diff(self._entries.indptr))
        self._loadings = self._loadings * factors

    def subtract(self, loadings: Floats, basis: Floats) -> None:
        self._loadings = np.concatenate([self._loadings, loadings])
        self._basis = np.concatenate([self._basis, basis])


def _through(vectors: Floats, first: Floats, second: Floats) -> Floats:
    """vectors @ first' @ second, without BLAS, whose idle threads would take cores from ours."""
    return np.einsum("...u,uj->...j", np.einsum("...i,ui->...u", vectors, first), second)
