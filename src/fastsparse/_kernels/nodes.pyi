from fastsparse._arrays import Floats
from fastsparse._kernels.newton import Meter

class Node:
    size: int
    rank: int
    rss: float
    full_rss: float
    inverted: bool
    @staticmethod
    def root(
        gram: Floats, linear: Floats, ridge: Floats, kept: int, rank: int, meter: Meter
    ) -> Node: ...
    def bound_from_above(self, meter: Meter) -> None: ...
