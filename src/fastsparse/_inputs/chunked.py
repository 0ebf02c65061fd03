"""From a Dask array to a DesignMatrix. Importing this module imports Dask."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastsparse._checks.values import real_array
from fastsparse._design.cluster import DaskTiles
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.streamed import StreamedMatrix
from fastsparse._inputs.arrays import check_shape, read_in_memory

# Stored values along the longer side of a sparse X. Only computing the chunks would tell; a high
# guess could refuse a working set that fits, and a low one only costs passes.
SPARSE_ENTRIES = 10


def read_chunked(X: Any) -> DesignMatrix:
    """Unknown chunk sizes take a pass to find."""
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    check_shape(X.shape)
    real_array("X", np.empty(0, X.dtype))
    bands, strips = (np.flatnonzero(sizes).tolist() for sizes in X.chunks)
    row_cuts, column_cuts = (np.unique(np.cumsum([0, *sizes])) for sizes in X.chunks)
    graph = dict(X.__dask_optimize__(X.__dask_graph__(), X.__dask_keys__()))
    keys = [[(X.name, band, strip) for strip in strips] for band in bands]
    is_sparse = not isinstance(X._meta, np.ndarray)
    entries = min(X.size, SPARSE_ENTRIES * max(X.shape)) if is_sparse else X.size
    load = partial(_load, is_sparse)
    return StreamedMatrix(
        DaskTiles(row_cuts, column_cuts, X.dtype, is_sparse, entries, graph, keys, load)
    )


def _load(is_sparse: bool, chunks: list[Any]) -> DesignMatrix:
    """Chunks side by side, all sparse or all dense, whatever each one turned out to be."""
    parts = [_convert(chunk, is_sparse) for chunk in chunks]
    if len(parts) > 1:
        return read_in_memory(sparse.hstack(parts, "csc") if is_sparse else np.hstack(parts))
    return read_in_memory(parts[0])


def _convert(chunk: Any, is_sparse: bool) -> Any:
    if hasattr(chunk, "to_scipy_sparse"):  # from the package `sparse`
        chunk = chunk.to_scipy_sparse()
    if sparse.issparse(chunk):
        array: Any = read_in_memory(chunk).array  # checked, so SciPy can safely work on it
        return array if is_sparse else array.toarray()
    array = real_array("X", chunk)
    return sparse.csc_array(array.astype(float)) if is_sparse else array
