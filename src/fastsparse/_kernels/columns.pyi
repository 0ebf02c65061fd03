from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices

class Columns:
    size: int

class PackedColumns(Columns):
    def __init__(
        self, block: Floats, sources: Indices, outputs: Indices, gram_work: float
    ) -> None: ...

class CompressedColumns(Columns):
    def __init__(
        self,
        starts: NDArray[Any],
        rows: NDArray[Any],
        values: Floats,
        n: int,
        sources: Indices,
        outputs: Indices,
        gram_work: float,
    ) -> None: ...
