from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.solvers.meter import Meter

class Search:
    def __init__(
        self,
        gram: Floats,
        linear: Floats,
        kept: int,
        supports: Indices,
        counts: Indices,
        rss: Floats,
        first_swapped: int,
        meter: Meter,
    ) -> None: ...
    def refit(self, columns: Indices) -> tuple[Floats, float]: ...
    def settle(self) -> None: ...
    def start_from(self, support: Indices) -> None: ...
    def restart(self, sizes: Indices) -> None: ...
