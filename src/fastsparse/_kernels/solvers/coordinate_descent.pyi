from fastsparse._arrays import Floats, Mask
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.cholesky import Factor
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.solvers.quadratics import Quadratic

UNPROVED: int
INEXACT_LOSS: int
LOOSE_COLUMNS: int

def negligible_share(tol: float) -> float: ...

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
        loose: Mask,
    ) -> int: ...

class Solver(Descent):
    def __init__(
        self,
        quadratic: Quadratic,
        penalty: PenaltyKernel,
        factor: Factor | None,
        coef: Floats,
        meter: Meter,
    ) -> None: ...
