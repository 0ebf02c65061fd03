"""X with some columns dense and the others sparse, such as a frame's numbers and its dummies."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.gathered import Gathered
from fastsparse._design.matrix import DesignMatrix, Survey
from fastsparse._design.responses import borders
from fastsparse._design.sparse import GatheredSparse, SparseMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._design.storage import Storage
from fastsparse._kernels.design.columns import Columns
from fastsparse._kernels.design.mixed_columns import MixedColumns
from fastsparse._team import Team

CROSSED_NUMBERS = 1 << 20  # of the dense part, that are multiplied by the sparse part at a time


class SideBySide(Storage):
    """A view of two parts. The sparse one has X's shape, but is empty in the dense columns."""

    def __init__(self, dense: DenseMatrix, dense_columns: Indices, sparse: SparseMatrix) -> None:
        self.dense, self._dense_columns, self.sparse = dense, dense_columns, sparse
        self.shape, self.constant_share = sparse.shape, dense.constant_share
        self._places = np.full(self.shape[1], -1)
        self._places[dense_columns] = np.arange(len(dense_columns))

    def find_dense(self, columns: Indices) -> tuple[Indices, Indices]:
        """Where the dense ones are among these columns, and in the dense part."""
        found = (self._places[columns] >= 0).nonzero()[0]
        return found, self._places[columns[found]]

    @property
    def pass_work(self) -> float:
        return self.dense.pass_work + self.sparse.pass_work

    @property
    def scan_work(self) -> float:
        return self.dense.scan_work + self.sparse.scan_work

    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        products = self.sparse.correlate(residuals, columns, team)
        found, places = self.find_dense(columns)
        products[:, found] = self.dense.correlate(residuals, places, team)
        return products

    def take_columns(self, columns: Indices) -> DesignMatrix:
        found, places = self.find_dense(columns)
        if len(found) == len(columns):
            return self.dense.take_columns(places)
        sparse = self.sparse.take_columns(columns)
        return SideBySide(self.dense.take_columns(places), found, sparse) if len(found) else sparse

    def take_rows(self, rows: Indices) -> Self:
        dense, sparse = self.dense.take_rows(rows), self.sparse.take_rows(rows)
        taken = type(self)(dense, self._dense_columns, sparse)
        taken.names = self.names
        return taken

    def check(self, team: Team) -> None:
        self.dense.check(team)
        self.sparse.check(team)

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        estimates = self.sparse.estimate(residuals, team)
        estimates[:, self._dense_columns] = self.dense.estimate(residuals, team)
        return estimates

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        found, places = self.find_dense(columns)
        fitted = self.sparse.predict(columns, coefs, team)
        return np.add(fitted, self.dense.predict(places, coefs[:, found], team), out=fitted)

    def gather(self, weights: Floats, centred: bool) -> Gathered:
        return GatheredMixed(self, weights, centred)

    def statistics(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        """To the sparse part, the dense columns are like more responses."""
        (n, p), dense = self.shape, self.dense.statistics(responses, weights, team)
        whole = self.sparse.statistics(responses, weights, team)
        own = replace(
            whole,
            products=whole.products[:p, :p],
            anchors=whole.anchors[:p],
            offsets=whole.offsets[:p],
        )
        step = max(CROSSED_NUMBERS // n, 1)
        for first in range(0, len(self._dense_columns), step):
            columns = self._dense_columns[first : first + step]
            values = self.dense.read(self._places[columns], 0, n)
            crossed = [
                edge.products[:p] for edge in borders(self.sparse, own, values, weights, team)
            ]
            whole.products[columns, :p], whole.products[:p, columns] = (
                crossed,
                np.transpose(crossed),
            )
        places = np.append(self._dense_columns, np.arange(p, len(whole.anchors)))
        whole.products[np.ix_(places, places)] = dense.products
        whole.anchors[places], whole.offsets[places] = dense.anchors, dense.offsets
        return replace(whole, constant_share=self.constant_share)

    def _make_survey(self, team: Team) -> Survey:
        dense, sparse = self.dense.survey(team), self.sparse.survey(team)
        units, slack, spreads = self._merged(
            (dense.units, dense.slack, dense.spreads), (sparse.units, sparse.slack, sparse.spreads)
        )
        return Survey(units, slack, spreads, dense.height)

    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        dense, sparse = self.dense.moments(weights, team), self.sparse.moments(weights, team)
        means, variances = self._merged(dense, sparse)
        return means, variances

    def _merged(self, dense: tuple[Floats, ...], sparse: tuple[Floats, ...]) -> Floats:
        merged = np.array(sparse)
        merged[..., self._dense_columns] = dense
        return merged


class GatheredMixed(GatheredSparse):
    """Compressed columns, of which the dense part's are left empty and gathered beside them."""

    def __init__(self, matrix: SideBySide, weights: Floats, centred: bool) -> None:
        super().__init__(matrix.sparse, weights, centred)
        self._whole, self._dense = matrix, matrix.dense.gather(weights, centred)
        self._members: Indices = np.empty(0, np.intp)  # the dense columns' positions

    @property
    def pass_work(self) -> float:
        return super().pass_work + self._dense.pass_work

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._dense.nbytes

    def gram_work(self) -> float:
        return super().gram_work() + self._dense.gram_work() + len(self._dense) * super().pass_work

    def append(self, columns: Indices, team: Team) -> None:
        found, places = self._whole.find_dense(columns)
        self._members = np.append(self._members, len(self) + found)
        super().append(columns, team)
        if len(found):
            self._dense.append(places, team)
            self.means[self._members] = self._dense.means

    def keep(self, kept: Indices) -> None:
        super().keep(kept)
        _, self._members, places = np.intersect1d(kept, self._members, True, return_indices=True)
        self._dense.keep(places)

    def kernel(self, sources: Indices, outputs: Indices, team: Team | None) -> Columns:
        found = np.isin(sources, self._members).nonzero()[0]
        places = self._members.searchsorted(sources[found])
        dense = self._dense.kernel(places, outputs[found], team)
        return MixedColumns(dense, super().kernel(sources, outputs, team), found)

    def entries(self) -> Floats | csr_array[np.float64]:
        compressed, dense = csr_array(super().entries()), np.asarray(self._dense.entries())
        if strategy.densifies(compressed.nnz + dense.size, compressed.shape):
            entries = compressed.toarray()
            entries[self._members] = dense
            return entries
        rows = np.arange(len(self))
        rows[self._members] = len(self) + np.arange(len(self._members))
        return vstack([compressed, csr_array(dense)], "csr")[rows]

    def residuals(self, y: Floats, coefs: Floats, team: Team) -> Floats:
        left = super().residuals(y, coefs, team)
        return self._dense.residuals(left, coefs.take(self._members, axis=1), team)
