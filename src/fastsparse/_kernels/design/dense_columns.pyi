from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.design.columns import Columns

class DenseColumns(Columns):
    def __init__(
        self, block: Floats, sources: Indices, outputs: Indices, split: object
    ) -> None: ...
