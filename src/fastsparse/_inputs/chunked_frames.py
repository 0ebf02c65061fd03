"""A Dask data frame as a table. Importing this module imports Dask."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from dask.base import compute

from fastsparse._arrays import Floats, Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._inputs.chunked import read_chunked
from fastsparse._inputs.columns import Column
from fastsparse._inputs.missing import fill, require_means, with_means
from fastsparse._inputs.table import Table, Unseen


class ChunkedFrame(Table):
    """A Dask data frame of numbers."""

    def __init__(self, X: Any) -> None:
        self._frame, self._labels = X, {str(label): label for label in X.columns}
        self.names = self._labels
        if len(self.names) < len(X.columns):
            raise ValueError("X's columns need distinct names")

    def __len__(self) -> int:
        return len(self._frame)

    def columns(self, fills: bool) -> tuple[Column, ...]:
        columns = tuple(map(Column, self.names))
        if not fills:
            return columns
        frame = self._numbers(columns)
        totals = frame.sum(), frame.isna().sum(), frame.shape[0]
        sums, missing, n = compute(*totals)  # type: ignore[no-untyped-call]
        return tuple(with_means(self.names, sums.to_numpy(), missing.to_numpy(), n))

    def _read(self, columns: Sequence[Column]) -> tuple[DesignMatrix, Unseen]:
        frame = self._numbers(columns).optimize()  # which may fuse partitions, so it comes first
        parts = frame.to_dask_array()
        counts = parts.map_blocks(_count, chunks=(1, len(columns) + 1), meta=np.empty((0, 0), int))
        lengths, *missing = counts.compute().T
        require_means(columns, np.sum(missing, axis=1))
        array = frame.to_dask_array(lengths=tuple(lengths.tolist()))
        if any(column.mean is not None for column in columns):
            shape = array.chunks[0], sum(column.width for column in columns)
            array = array.map_blocks(partial(_filled, columns), chunks=shape, meta=array._meta)
        return read_chunked(array), {}

    def _numbers(self, columns: Sequence[Column]) -> Any:
        dtypes = self._frame.dtypes
        for column in columns:
            if column.levels is not None or dtypes[self._labels[column.name]].kind not in "biuf":
                raise TypeError(
                    f"a Dask frame must hold numbers, but column {column.name!r} does not, or did "
                    "not in the fit; encode it first, say with dask.dataframe.get_dummies"
                )
        return self._frame[[self._labels[column.name] for column in columns]].astype(float)


def _count(chunk: Floats) -> Indices:
    """Its rows, and the missing numbers in each of its columns."""
    return np.append(len(chunk), np.isnan(chunk).sum(axis=0))[None]


def _filled(columns: Sequence[Column], chunk: Floats) -> Floats:
    marked = np.flatnonzero([column.has_indicator for column in columns])
    return np.insert(fill(columns, chunk)[0], marked + 1, np.isnan(chunk[:, marked]), axis=1)
