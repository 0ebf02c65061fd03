"""Names for the kinds of array that the layers exchange."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Estimates: TypeAlias = NDArray[np.float32]

CACHE_LINE = 64


def aligned_zeros(rows: int, length: int) -> Floats:
    """Zeros whose rows each start on a cache line, and are padded to end on one."""
    width = CACHE_LINE // 8
    padded = -(-length // width) * width
    buffer = np.zeros(rows * padded + width)
    skip = -buffer.__array_interface__["data"][0] % CACHE_LINE // 8
    return buffer[skip : skip + rows * padded].reshape(rows, padded)
