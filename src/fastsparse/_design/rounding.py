"""How far the values in X can be trusted."""

from typing import Any

import numpy as np

# A combination of columns that is no longer than this share of its terms' lengths is zero but for
# rounding. That covers arithmetic on the columns, and text files with 15 digits.
DATA_ROUNDING = 2e-15

# So a column is constant if its deviation is at most this share of its mean.
CONSTANT_SHARE = 2 * DATA_ROUNDING


def constant_share(dtype: np.dtype[Any]) -> float:
    return 2.0**-23 if dtype.kind == "f" and dtype.itemsize == 4 else CONSTANT_SHARE
