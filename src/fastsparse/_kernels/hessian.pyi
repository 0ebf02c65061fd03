from collections.abc import Callable

from fastsparse._arrays import Floats
from fastsparse._kernels.columns import Columns
from fastsparse._kernels.families import Family

class Hessian:
    held: int
    explicit: bool
    n_intercepts: int
    def __init__(self, family: Family, fit_intercept: bool, split: Callable[..., None]) -> None: ...
    def attach(self, columns: Columns, gram: Floats | None) -> None: ...
