"""From whatever was passed as X to a DesignMatrix."""

from typing import Any

import numpy as np
from scipy import sparse

from fastsparse._checks.values import real_array
from fastsparse._design.matrix import DesignMatrix
from fastsparse._inputs import mapped
from fastsparse._inputs.arrays import check_shape, inspect_compressed, read_in_memory
lazy from fastsparse._inputs.chunked import read_chunked

type MatrixLike = Any
"""A NumPy, SciPy sparse or Dask array, nested lists, a data frame, a `Design` or a `Gram`."""


def read_matrix(X: MatrixLike) -> DesignMatrix:
    if type(X) is not np.ndarray and hasattr(type(X), "compute_chunk_sizes"):
        return read_chunked(X)
    if isinstance(X, np.ndarray) and mapped.is_large_map(X, is_sparse=False):
        check_shape(X.shape)
        return mapped.stream_dense(real_array("X", X))
    compressed = getattr(X, "format", None) in ("csr", "csc") and sparse.issparse(X)
    if compressed and mapped.is_large_map(X.data, is_sparse=True):
        check_shape(X.shape)
        real_array("X", X.data)
        inspect_compressed(X, *(X.shape if X.format == "csr" else X.shape[::-1]))
        return mapped.stream_compressed(X, read_in_memory)
    return read_in_memory(X)
