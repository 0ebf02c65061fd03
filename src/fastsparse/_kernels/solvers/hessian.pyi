from fastsparse._arrays import Floats
from fastsparse._kernels.design.columns import Columns
from fastsparse._kernels.losses.loss import Loss

class Hessian:
    held: int
    explicit: bool
    n_intercepts: int
    def __init__(self, loss: Loss, fit_intercept: bool) -> None: ...
    def attach(
        self, columns: Columns, gram: Floats | None, gram_work: float, unshared: Columns | None
    ) -> None: ...
