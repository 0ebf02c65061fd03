"""Immutability that reaches into arrays."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fastsparse._results.storage import File, storable, write


class Frozen:
    """A base for frozen dataclasses that makes their arrays read-only, and lets files hold them."""

    def __init_subclass__(cls) -> None:
        storable(cls)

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


class Result(Frozen):
    """What a verb returns."""

    def save(self, file: File) -> None:
        """Write a `.npz` with no pickle in it, for `fastsparse.load`.

        A path is used exactly as given, and is replaced only once the whole file is written.
        """
        write(self, file)
