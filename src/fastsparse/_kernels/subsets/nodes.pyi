from fastsparse._arrays import Floats
from fastsparse._kernels.solvers.meter import Meter

class Node:
    size: int
    rank: int
    @staticmethod
    def root(
        gram: Floats, linear: Floats, ridge: Floats, kept: int, rank: int, meter: Meter
    ) -> Node: ...
    def first_bounds(self, meter: Meter) -> Floats: ...
