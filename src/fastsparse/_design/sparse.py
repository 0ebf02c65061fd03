"""X as a sparse matrix stored by column."""

from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices, Mask, aligned_zeros
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.gathered import Gathered
from fastsparse._design.matrix import DesignMatrix, Survey
from fastsparse._design.rounding import constant_share
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.design import sparse as kernels
from fastsparse._kernels.design.columns import Columns
from fastsparse._kernels.design.compressed_columns import CompressedColumns
from fastsparse._kernels.design.copies import find_dominated
from fastsparse._kernels.solvers.screening import FLOAT32_ROUNDING
from fastsparse._team import Team

GROWTH = 1.5  # spare room in a growing buffer trades memory for fewer copies
BANDS = 6  # of rows, made dense one at a time for the Gram matrix of a crowded X


class SparseMatrix(DesignMatrix):
    def __init__(self, array: csc_array[Any]) -> None:
        """The array is valid, sorted and free of duplicates, with float32 or float64 values."""
        self.array = array
        self.shape, self.constant_share = array.shape, constant_share(array.dtype)

    @property
    def pass_work(self) -> float:
        return strategy.SPARSE_ENTRY * (self.array.nnz + self.shape[1])

    @property
    def nbytes(self) -> float:
        return self.array.data.nbytes + self.array.indices.nbytes

    @property
    def parts(self) -> tuple[Any, Any, Any]:
        return self.array.indptr, self.array.indices, self.array.data

    def take_rows(self, rows: Indices) -> SparseMatrix:
        return SparseRows(self, rows)

    def take_columns(self, columns: Indices) -> SparseMatrix:
        return SparseMatrix(self.array[:, columns])

    def check(self, team: Team) -> None:
        starts, _, values = self.parts
        if self._survey is None and not np.isfinite(values).all():
            first = np.isfinite(values).argmin()
            self.refuse_non_finite(starts.searchsorted([first], side="right") - 1)

    def _make_survey(self, team: Team) -> Survey:
        starts, _, values = self.parts
        squares = np.empty(self.shape[1])
        kernel = partial(kernels.squared_norms, starts, values, squares)
        team.split(kernel, len(squares), self.pass_work / 3)
        self.refuse_unbounded(squares)
        empty = squares == 0
        # Each term of a float32 sum is rounded a few times, and so is each partial sum.
        slack = (np.diff(starts) + 4.0) * (2 * FLOAT32_ROUNDING)
        slack[empty], squares[empty] = 0, 1
        units = np.sqrt(squares, out=squares)
        return Survey(units, slack, np.ones(len(units)), self.shape[0])

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        units, width = self.survey(team).units, kernels.ESTIMATE_WIDTH
        out = np.empty((len(residuals), self.shape[1]), np.float32)
        by_row = aligned_zeros(self.shape[0], width // 2).view(np.float32)
        for first in range(0, len(residuals), width):
            chunk = residuals[first : first + width]
            by_row[:, : len(chunk)] = chunk.T
            kernel = partial(kernels.estimate, *self.parts, units, by_row, out[first:][:width])
            team.split(kernel, self.shape[1], self.pass_work)
        return out

    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        out = np.empty((len(residuals), len(columns)))
        starts = self.array.indptr
        work = (
            strategy.SPARSE_ENTRY
            * len(residuals)
            * int((starts[columns + 1] - starts[columns]).sum())
        )
        team.split(
            partial(kernels.correlate, *self.parts, columns, residuals, out), len(columns), work
        )
        return out

    def dominated(self, weights: Floats, gains: Floats) -> Mask | None:
        return find_dominated(*self.parts, weights, gains)

    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        self.survey(team)
        means, variances = np.empty((2, len(weights), self.shape[1]))
        kernel = partial(kernels.moments, *self.parts, weights, means, variances)
        team.split(kernel, self.shape[1], 2 * self.pass_work * len(weights))
        return means, variances

    def gather(self, weights: Floats, centred: bool) -> GatheredSparse:
        return GatheredSparse(self, weights, centred)

    def statistics(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        self.survey(team)
        n, p = self.shape
        if strategy.densifies(self.array.nnz, self.shape):
            return self._sum_dense_bands(responses, weights, team)
        weights = np.ones(n) if weights is None else weights
        weight, size = float(weights.sum()), p + responses.shape[1]
        columns = self.gather(weights / weight, centred=True)
        columns.append_from(self, np.arange(p))
        columns.append_from(SparseMatrix(csc_array(responses)), np.arange(size - p))
        products = np.empty((size, size))
        columns.extend_gram(products, 0, team)
        products *= weight
        # A column that was centred in full has, as its shift, what rounding its mean left over.
        offsets = np.where(columns.shifts == columns.means, 0, columns.shifts)
        return Statistics(products, columns.means, offsets, weight, n, (), self.constant_share)

    def _sum_dense_bands(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        def sum_band(bounds: tuple[int, int]) -> Statistics:
            rows = slice(*bounds)
            band = DenseMatrix(self.array[rows].toarray())
            return band.statistics(
                responses[rows], None if weights is None else weights[rows], team
            )

        edges = np.unique(np.linspace(0, self.shape[0], BANDS + 1).astype(int))
        return reduce(add, map(sum_band, pairwise(edges)))

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        return self.array[:, columns] @ coefs.T

    def column_values(self, column: int) -> Floats:
        starts, _, values = self.parts
        return values[starts[column] : starts[column + 1]].astype(float)


class SparseRows(SparseMatrix):
    """Some rows. Picking them reads all of X, so it is put off: predictions need few columns."""

    def __init__(self, whole: SparseMatrix, rows: Indices) -> None:
        self._whole, self._rows, self.shape = whole, rows, (len(rows), whole.shape[1])
        self.names, self.first_column = whole.names, whole.first_column
        self.constant_share = whole.constant_share

    @cached_property
    def array(self) -> csc_array[Any]:  # type: ignore[override]
        return self._whole.array[self._rows].sorted_indices()

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        return self._whole.array[:, columns][self._rows] @ coefs.T


class GatheredSparse(Gathered):
    """Compressed columns, which centring leaves so unless their means would cancel digits."""

    def __init__(self, matrix: DesignMatrix, weights: Floats, centred: bool) -> None:
        super().__init__(weights, centred)
        self._matrix = matrix
        self._starts = np.zeros(1, np.int64)
        self._rows = np.empty(0, np.int32)
        self._values: Floats = np.empty(0)

    @property
    def pass_work(self) -> float:
        return strategy.SPARSE_ENTRY * int(self._starts[-1])

    @property
    def n_entries(self) -> float:
        return int(self._starts[-1])

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes + self._values.nbytes

    def gram_work(self) -> float:
        per_row = self._starts[-1] / len(self.weights)
        return (
            strategy.SPARSE_ENTRY * int(self._starts[-1]) * (2 + per_row / 2) + 10 * len(self) ** 2
        )

    def append(self, columns: Indices, team: Team) -> None:
        matrix, columns = self._matrix.at_hand(columns, team)
        assert isinstance(matrix, SparseMatrix)
        self.append_from(matrix, columns, self._matrix.constant_share)

    def append_from(self, matrix: SparseMatrix, columns: Indices, constant: float = 0.0) -> None:
        means, shifts = np.empty((2, len(columns)))
        lengths = np.empty(len(columns), np.int64)
        kernels.measure_columns(
            *matrix.parts, columns, self.weights, self.centred, constant, means, shifts, lengths
        )
        first, used = len(self), self._starts[-1]
        self._starts = np.concatenate([self._starts, used + lengths.cumsum()])
        if self._starts[-1] > len(self._values):
            capacity = int(self._starts[-1] * GROWTH)
            rows, values = np.empty(capacity, np.int32), np.empty(capacity)
            rows[:used], values[:used] = self._rows[:used], self._values[:used]
            self._rows, self._values = rows, values
        kernels.gather(*matrix.parts, columns, self.roots, means, shifts, *self._parts(first))
        self.means = np.concatenate([self.means, means])
        self.shifts = np.concatenate([self.shifts, shifts])

    def keep(self, kept: Indices) -> None:
        self._starts = kernels.keep_columns(*self._parts(), kept)
        self.means, self.shifts = self.means[kept], self.shifts[kept]

    def kernel(self, sources: Indices, outputs: Indices, team: Team | None) -> Columns:
        parts, split = self._parts(), team and team.split
        return CompressedColumns(*parts, len(self.weights), sources, outputs, split)

    def entries(self) -> Floats | csr_array[np.float64]:
        used = self._starts[-1]
        starts = self._starts.astype(np.int32 if used < 2**31 else np.int64)  # as the rows are
        shape = len(self), len(self.weights)
        parts: Any = self._values[:used], self._rows[:used], starts
        return csr_array(parts, shape)

    def residuals(self, y: Floats, coefs: Floats, team: Team) -> Floats:
        out = np.empty((len(coefs), len(self.weights)))
        y = np.broadcast_to(y, out.shape)

        def subtract(first: int) -> None:
            chunk = coefs[first : first + kernels.FITTED_WIDTH]
            fitted = aligned_zeros(len(self.weights), kernels.FITTED_WIDTH)
            kernels.add_fitted(*self._parts(), chunk, fitted)
            residuals = out[first : first + len(chunk)]
            np.subtract(y[first : first + len(chunk)], fitted.T[: len(chunk)], out=residuals)
            if self.centred:
                residuals += (chunk * self.shifts).sum(axis=1)[:, None] * self.roots

        firsts = range(0, len(coefs), kernels.FITTED_WIDTH)
        team.map(subtract, firsts, 2 * self.pass_work * len(firsts))
        return out

    def _parts(self, first: int = 0) -> tuple[Any, Any, Floats]:
        return self._starts[first:], self._rows, self._values
