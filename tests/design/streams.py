"""X on disk and in Dask, cut into tiles small enough for a test to meet every seam."""

import tempfile

import dask.array as da
import numpy as np
from scipy import sparse

from fastsparse._strategy import Tile, forcing


def on_disk(array):
    order = "F" if array.flags.fnc else "C"
    with tempfile.TemporaryFile() as file:
        file.write(array.tobytes(order))
        file.flush()
        return np.memmap(file, array.dtype, "r", shape=array.shape, order=order)


def sparse_on_disk(X):
    X.data, X.indices, X.indptr = map(on_disk, (X.data, X.indices, X.indptr))
    return X


def chunked(X):
    """In uneven chunks, one of them empty."""
    n, p = X.shape
    return da.from_array(X, ((1, n // 2, 0, n - n // 2 - 1), (p // 3, p - p // 3)))


def small_tiles():
    return forcing(streams=True, tile=Tile(8000, 150, 5000))


STREAMS = {
    "mapped": on_disk,
    "mapped int8 Fortran": lambda X: on_disk(np.asfortranarray(X, np.int8)),
    "mapped CSR int8": lambda X: sparse_on_disk(sparse.csr_array(X.astype(np.int8))),
    "mapped CSC": lambda X: sparse_on_disk(sparse.csc_array(X)),
    "Dask": chunked,
    "Dask sparse": lambda X: chunked(X).map_blocks(sparse.csr_array),
}
