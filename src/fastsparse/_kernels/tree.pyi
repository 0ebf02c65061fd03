from fastsparse._arrays import Indices
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.nodes import Node

MOST_DEPENDENT_COLUMNS: int

class Tree:
    rss: float
    support: Indices | None
    def __init__(self, size: int, rss: float, tol: float, meter: Meter) -> None: ...
    def explore(self, root: Node, cutoff: float, max_work: float) -> float | None: ...
