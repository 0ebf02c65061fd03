"""Names for the kinds of array that the layers exchange."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Estimates = NDArray[np.float32]

CACHE_LINE = 64


def aligned_zeros(rows: int, length: int) -> Floats:
    """Zeros whose rows each start on a cache line, and are padded to end on one."""
    width = CACHE_LINE // 8
    padded = -(-length // width) * width
    buffer = np.zeros(rows * padded + width)
    skip = -buffer.__array_interface__["data"][0] % CACHE_LINE // 8
    return buffer[skip : skip + rows * padded].reshape(rows, padded)
