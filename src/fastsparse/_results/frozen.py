"""Immutability that reaches into arrays."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array


class Frozen:
    """A base for frozen dataclasses that also makes their arrays read-only."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
            elif isinstance(value, csr_array):
                for part in (value.data, value.indices, value.indptr):
                    part.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()
