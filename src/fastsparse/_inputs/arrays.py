"""From a dense or sparse array in memory to a DesignMatrix."""

from typing import Any

import numpy as np
from scipy import sparse

from fastsparse._checks.values import real_array
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.sparse import SparseMatrix
from fastsparse._kernels.design.sparse import inspect

MAX_SPARSE_ROWS = 2**31 - 1  # gathered columns index their rows with int32


def read_in_memory(X: Any) -> DenseMatrix | SparseMatrix:
    if type(X) is not np.ndarray and sparse.issparse(X):
        return SparseMatrix(_read_sparse(X).tocsc())
    array = real_array("X", X)
    check_shape(array.shape)
    return DenseMatrix(array)


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 1:
        raise ValueError(
            f"X must be 2-D, but has shape {shape}; use X.reshape(-1, 1) for one column, or "
            "X.reshape(1, -1) for one row"
        )
    if len(shape) != 2:
        raise ValueError(f"X must be 2-D, but has shape {shape}")
    if 0 in shape:
        raise ValueError(f"X has no {'columns' if shape[0] else 'rows'}: its shape is {shape}")


def _read_sparse(X: Any) -> sparse.csc_array[Any] | sparse.csr_array[Any]:
    """A canonical compressed array, which shares X's memory if X is one. X is never changed."""
    check_shape(X.shape)
    if X.shape[0] > MAX_SPARSE_ROWS:
        raise ValueError(f"a sparse X may have {MAX_SPARSE_ROWS:,} rows, not {X.shape[0]:,}")
    if X.format == "bsr":
        inspect_compressed(X, X.shape[0] // X.blocksize[0], X.shape[1] // X.blocksize[1])
    if X.format not in ("csc", "csr"):
        X = _compress(X)
    lines, limit = X.shape if X.format == "csr" else X.shape[::-1]
    canonical = inspect_compressed(X, lines, limit)
    values = real_array("X", X.data)
    keeps_dtype = canonical and values.dtype in (np.float64, np.float32)
    parts = np.ascontiguousarray(values, None if keeps_dtype else float), *_index_arrays(X)
    container = sparse.csr_array if X.format == "csr" else sparse.csc_array
    array = container(parts, X.shape, copy=not canonical)
    if not canonical:
        array.sum_duplicates()
    return array


def _compress(X: Any) -> sparse.csc_array[Any]:
    """Building it again checks the coordinates; duplicates are summed in float64."""
    try:
        entries = X.tocoo()
        values = real_array("X", entries.data).astype(float)
        return sparse.csc_array((values, entries.coords), X.shape)
    except ValueError as error:
        raise ValueError(f"X is a broken sparse matrix: {error}") from None


def _index_arrays(X: Any) -> tuple[Any, Any]:
    for name in ("indices", "indptr"):
        array = getattr(X, name)
        if array.dtype.kind not in "iu" or array.ndim != 1:
            raise ValueError(f"X.{name} must be a vector of integers, not {array.dtype}")
    dtype = np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64
    return np.ascontiguousarray(X.indices, dtype), np.ascontiguousarray(X.indptr, dtype)


def inspect_compressed(X: Any, lines: int, limit: int) -> bool:
    """Refuse storage that would be read out of bounds; say if it is sorted, without duplicates."""
    indices, starts = _index_arrays(X)
    if len(starts) != lines + 1 or starts[0] != 0 or len(indices) != len(X.data):
        raise ValueError(
            f"X is a broken sparse matrix: indptr must have {lines + 1} entries starting at 0, and "
            "indices and data must have equal lengths"
        )
    broken, canonical = inspect(starts, indices, limit)
    if broken >= 0:
        raise ValueError(
            f"X is a broken sparse matrix: in {'column' if X.format == 'csc' else 'row'} {broken}, "
            f"indptr is out of order or range, or indices are outside 0 to {limit - 1}"
        )
    return canonical
