"""From memory maps to a DesignMatrix that streams them, and never holds anything of their size."""

from collections.abc import Callable
from functools import partial
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsparse import _strategy as strategy
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.streamed import StreamedMatrix
from fastsparse._design.tiles import LocalTiles


def is_large_map(values: Any, is_sparse: bool) -> bool:
    if not strategy.streams(values.size, is_sparse):
        return False
    while isinstance(values, np.ndarray):
        values = values.base
    return isinstance(values.obj if isinstance(values, memoryview) else values, mmap)


def stream_dense(array: NDArray[Any]) -> DesignMatrix:
    (n, p), (size, width, _) = array.shape, strategy.tile()
    height = max(size // (min(p, width) * array.itemsize), 1)
    cuts = np.append(np.arange(0, n, height), n), np.append(np.arange(0, p, width), p)

    def load(rows: slice, columns: slice) -> DesignMatrix:
        return DenseMatrix(array[rows, columns])

    return StreamedMatrix(LocalTiles(*cuts, array.dtype, False, array.size, load))


def stream_compressed(X: Any, read: Callable[[Any], DesignMatrix]) -> DesignMatrix:
    """A valid CSR or CSC matrix, in runs of rows or columns that `read` converts when needed."""
    (n, p), starts = X.shape, X.indptr
    cuts = starts.searchsorted(np.arange(0, starts[-1], strategy.tile().sparse_entries))
    cuts = np.unique([0, *cuts, len(starts) - 1])
    rows, columns = (cuts, np.array([0, p])) if X.format == "csr" else (np.array([0, n]), cuts)
    load = partial(_load_compressed, X, read)
    return StreamedMatrix(LocalTiles(rows, columns, X.dtype, True, int(starts[-1]), load))


def _load_compressed(
    X: Any, read: Callable[[Any], DesignMatrix], rows: slice, columns: slice
) -> DesignMatrix:
    lines = rows if X.format == "csr" else columns
    starts = X.indptr[lines.start : lines.stop + 1]
    # SciPy's slicing and constructors would copy the entries.
    tile = type(X)((rows.stop - rows.start, columns.stop - columns.start))
    tile.data, tile.indices = X.data[starts[0] : starts[-1]], X.indices[starts[0] : starts[-1]]
    tile.indptr = starts - starts[0]
    return read(tile)
