from fastsparse._arrays import Indices
from fastsparse._kernels.design.columns import Columns

class MixedColumns(Columns):
    def __init__(self, dense: Columns, compressed: Columns, members: Indices) -> None: ...
