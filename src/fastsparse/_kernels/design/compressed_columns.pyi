from typing import Any

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.design.columns import Columns

class CompressedColumns(Columns):
    def __init__(
        self,
        starts: Any,
        rows: Any,
        values: Floats,
        n: int,
        sources: Indices,
        outputs: Indices,
        split: object,
    ) -> None: ...
