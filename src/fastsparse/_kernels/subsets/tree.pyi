from fastsparse._arrays import Indices
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.subsets.nodes import Node

MOST_DEPENDENT_COLUMNS: int

class Tree:
    rss: float
    support: Indices | None
    def __init__(self, root: Node, size: int, rss: float, tol: float) -> None: ...
    def explore(self, cutoff: float, meter: Meter, max_work: float) -> float | None: ...
