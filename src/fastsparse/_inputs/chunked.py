"""From a Dask array to a Matrix. Importing this module imports Dask."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fastsparse._design.cluster import DaskTiles
from fastsparse._design.matrix import Matrix
from fastsparse._design.streamed import StreamedMatrix
from fastsparse._inputs.matrix import check_shape, read_in_memory
from fastsparse._inputs.values import real_array

SPARSE_DENSITY = 0.01  # a guess, since only computing the chunks would tell; it steers no result


def read_chunked(X: Any) -> Matrix:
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
    entries = X.size * (SPARSE_DENSITY if is_sparse else 1.0)
    load = partial(_load, is_sparse)
    return StreamedMatrix(
        DaskTiles(row_cuts, column_cuts, X.dtype, is_sparse, entries, graph, keys, load)
    )


def _load(is_sparse: bool, chunks: list[Any]) -> Matrix:
    """Chunks side by side, all sparse or all dense, whatever each one turned out to be."""
    parts = [_convert(chunk, is_sparse) for chunk in chunks]
    if len(parts) > 1:
        return read_in_memory(sparse.hstack(parts, "csc") if is_sparse else np.hstack(parts))
    return read_in_memory(parts[0])


def _convert(chunk: Any, is_sparse: bool) -> Any:
    if hasattr(chunk, "to_scipy_sparse"):  # from the package `sparse`
        chunk = chunk.to_scipy_sparse()
    if sparse.issparse(chunk):
        array = read_in_memory(chunk).array  # which is checked, so SciPy can safely work on it
        return array if is_sparse else array.toarray()
    array = real_array("X", chunk)
    return sparse.csc_array(array.astype(float)) if is_sparse else array
