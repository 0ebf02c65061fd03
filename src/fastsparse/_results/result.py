"""What all results have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fastsparse._results.storage import File, write
from fastsparse._results.summary import Summary


class Result(ABC):
    """What a verb returns: a frozen dataclass whose arrays are read-only too."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
            elif type(value) is csr_array:
                for part in (value.data, value.indices, value.indptr):
                    part.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @abstractmethod
    def _summary(self) -> Summary: ...

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()

    def save(self, file: File) -> None:
        """Write a `.npz` with no pickle in it, for `fastsparse.load`.

        A path is used exactly as given, and is replaced only once the whole file is written.
        """
        write(self, file)
