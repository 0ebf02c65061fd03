from fastsparse._arrays import Floats
from fastsparse._kernels.factor import Factor
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.penalties import Penalty
from fastsparse._kernels.quadratics import Quadratic

ROUNDING_FLOOR: float

def relative_gaps(
    excesses: Floats, doubts: Floats | float, objectives: Floats, null_loss: float
) -> Floats: ...

class Descent:
    def follow(
        self,
        alphas: Floats,
        tols: Floats,
        earlier: Floats,
        earlier_alpha: float,
        alpha: float,
        max_iter: int,
        max_features: int,
        max_work: float,
        coefs: Floats,
        reports: Floats,
    ) -> int: ...

class Solver(Descent):
    def __init__(
        self,
        quadratic: Quadratic,
        penalty: Penalty,
        factor: Factor | None,
        coef: Floats,
        meter: Meter,
    ) -> None: ...
