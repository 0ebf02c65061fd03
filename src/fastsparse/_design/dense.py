"""X as a NumPy array."""

from copy import copy
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices, aligned_zeros
from fastsparse._design.column_cache import ColumnCache
from fastsparse._design.gathered import Gathered
from fastsparse._design.matrix import DesignMatrix, Survey
from fastsparse._design.quantised import QuantisedCopy
from fastsparse._design.rounding import constant_share
from fastsparse._design.statistics import Statistics
from fastsparse._kernels.design import dense as kernels
from fastsparse._kernels.design.columns import Columns
from fastsparse._kernels.design.dense_columns import DenseColumns
from fastsparse._kernels.design.reader import Reader
from fastsparse._memory import require_memory
from fastsparse._team import Team

EVERY_COLUMN_SHARE = 0.7  # past this, reading every column in order is quicker than picking
GATHERED_AT_ONCE = 1 << 23  # numbers; the first rows copied map all their memory, delaying Ctrl-C
BLOCK_SIZE = 1 << 19  # numbers converted to float64 at a time


class DenseMatrix(DesignMatrix):
    def __init__(self, array: NDArray[Any], rows: Indices | None = None) -> None:
        self.array, self.rows = array, rows
        self.reader, self.constant_share = Reader(array, rows), constant_share(array.dtype)
        self.shape = (len(array if rows is None else rows), array.shape[1])
        self.is_checked = array.dtype.kind != "f"
        self._quantised: QuantisedCopy | None = None
        self._cache: ColumnCache | None = None

    @property
    def nbytes(self) -> float:
        return self.shape[0] * self.shape[1] * self.array.itemsize

    @property
    def scan_work(self) -> float:
        return self.pass_work / (1 if self._quantised is None else 12)

    def take_rows(self, rows: Indices) -> Self:
        taken = type(self)(self.array, rows if self.rows is None else self.rows[rows])
        taken.names, taken.first_column = self.names, self.first_column
        return taken

    def take_columns(self, columns: Indices) -> Self:
        return type(self)(self.array[:, columns], self.rows)

    def for_many_tasks(self) -> Self:
        is_by_row = abs(self.array.strides[0]) > abs(self.array.strides[1])
        if not (is_by_row and strategy.caches_columns(self.shape, self.array.itemsize)):
            return self
        shared = copy(self)
        shared._cache = ColumnCache(self.reader, *self.shape)
        return shared

    def at_hand(self, columns: Indices, team: Team) -> tuple[DenseMatrix, Indices]:
        if not (self._cache and (found := self._cache.take(columns, team))):
            return self, columns
        cached = DenseMatrix(found[0])
        cached.constant_share = self.constant_share
        return cached, found[1]

    def _make_survey(self, team: Team) -> Survey:
        if not strategy.quantises(self):
            return super()._make_survey(team)
        n, p = self.shape
        quantised = QuantisedCopy(self.reader, n, p, team)
        with np.errstate(all="ignore"):
            self.refuse_unbounded(quantised.squares + n * quantised.means**2)
        self._quantised = quantised
        self._plain_moments = self._significant(quantised.means[None], quantised.squares[None] / n)
        return quantised.survey

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        self.survey(team)
        if self._quantised is None:
            return super().estimate(residuals, team)
        return self._quantised.estimate(residuals, team)

    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        p = self.shape[1]
        every = len(columns) > p * EVERY_COLUMN_SHARE
        count = p if every else len(columns)
        out = np.zeros((len(residuals), count))
        matrix, places = (self, None) if every else self.at_hand(columns, team)
        kernel = partial(kernels.correlate, matrix.reader, places, residuals, out)
        team.split(kernel, count, self.shape[0] * count * (4 + len(residuals) / 2))
        return out.take(columns, axis=1) if every else out

    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        p = self.shape[1]
        means, variances = np.zeros((2, len(weights), p))
        anchor_rows = weights.argmax(axis=1)
        kernel = partial(kernels.moments, self.reader, weights, anchor_rows, means, variances)
        team.split(kernel, p, self.pass_work * len(weights))
        with np.errstate(all="ignore"):
            self.refuse_unbounded((variances + means**2).max(axis=0))
        return means, variances

    def gather(self, weights: Floats, centred: bool) -> Gathered:
        return GatheredDense(self, weights, centred)

    def statistics(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        n, p = self.shape
        size = p + responses.shape[1]
        anchor_row = 0 if weights is None else int(weights.argmax())

        def sum_rows(rows: tuple[int, int]) -> Statistics:
            anchors, offsets, products = np.empty(size), np.zeros(size), np.zeros((size, size))
            weight = kernels.cross_products(
                self.reader, responses, weights, anchor_row, anchors, offsets, products,
                *rows, team.checkpoint,
            )  # fmt: skip
            self.refuse_unbounded(products.diagonal()[:p])
            return Statistics(
                products, anchors, offsets, weight, rows[1] - rows[0], (), self.constant_share
            )

        work = n * size * (4 + size / 5)
        parts = min(team.threads_for(work), 1 + n // (4 * size))  # each has its own products
        if parts == 1:
            return sum_rows((0, n))
        ranges = list(pairwise(n * part // parts for part in range(parts + 1)))
        return reduce(add, team.map(sum_rows, ranges, work))

    def read(self, columns: Indices, start: int, stop: int) -> Floats:
        """X[start:stop, columns].T, as float64."""
        out = np.empty((len(columns), stop - start))
        kernels.gather(self.reader, columns, start, out)
        return out

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        n = self.shape[0]
        out = np.zeros((len(coefs), n))
        height = max(64, BLOCK_SIZE // max(len(columns), 1))

        def predict_rows(start: int) -> None:
            stop = min(start + height, n)
            kernels.subtract_fitted(self.read(columns, start, stop), negated, out[:, start:stop])

        if len(columns):
            negated = np.ascontiguousarray(-coefs)
            team.map(predict_rows, range(0, n, height), n * len(columns) * (3 + len(coefs)))
        return out.T

    def column_values(self, column: int) -> Floats:
        return self.read(np.array([column]), 0, self.shape[0])[0]


class GatheredDense(Gathered):
    """One column in each row of a buffer."""

    def __init__(self, matrix: DesignMatrix, weights: Floats, centred: bool) -> None:
        super().__init__(weights, centred)
        self._matrix, self._most = matrix, matrix.shape[1]
        self._anchor_row = int(weights.argmax())
        self._buffer = aligned_zeros(0, len(weights))

    @property
    def block(self) -> Floats:
        return self._buffer[: len(self)]

    @property
    def pass_work(self) -> float:
        return len(self) * len(self.weights)

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes

    def gram_work(self) -> float:
        return self.pass_work * len(self) * strategy.PRODUCT_ENTRY

    def append(self, columns: Indices, team: Team) -> None:
        first, size, n = len(self), len(self) + len(columns), len(self.weights)
        if size > len(self._buffer):
            require_memory((first + size) * n, f"a working set of {size:,} columns and {n:,} rows")
            grown = aligned_zeros(strategy.capacity(size, n, self._most), n)
            grown[:first] = self.block
            self._buffer = grown
        new, means = self._buffer[first:size], np.empty(len(columns))
        matrix, columns = self._matrix.at_hand(columns, team)
        assert isinstance(matrix, DenseMatrix)

        def read(batch: slice, start: int, stop: int) -> None:
            kernels.gather(matrix.reader, columns[batch], start, new[batch, start:stop])

        width = max(GATHERED_AT_ONCE // n, 64)
        for batch in (slice(k, k + width) for k in range(0, len(columns), width)):
            team.split(partial(read, batch), n, 8 * new[batch].size)
        weigh = partial(
            kernels.weigh, new, self.weights, self.roots, self._anchor_row, self.centred,
            matrix.constant_share, means,
        )  # fmt: skip
        team.split(weigh, len(columns), 3 * n * len(columns))
        self.means, self.shifts = np.concatenate([self.means, means]), np.zeros(size)

    def keep(self, kept: Indices) -> None:
        kernels.keep_rows(self._buffer, kept, False)
        self.means, self.shifts = self.means[kept], self.shifts[kept]

    def kernel(self, sources: Indices, outputs: Indices, team: Team | None) -> Columns:
        return DenseColumns(self.block, sources, outputs, team and team.split)

    def entries(self) -> Floats:
        return self.block[:, : len(self.weights)]

    def residuals(self, y: Floats, coefs: Floats, team: Team) -> Floats:
        out, block = np.empty((len(coefs), len(self.weights))), self.block

        def subtract(start: int, stop: int) -> None:
            out[:, start:stop] = y[..., start:stop]
            kernels.subtract_fitted(block[:, start:stop], coefs, out[:, start:stop])

        team.split(subtract, len(self.weights), self.pass_work * (2 + len(coefs) / 2))
        return out
