from collections.abc import Callable

from fastsparse._arrays import Floats
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.cholesky import Factor
from fastsparse._kernels.solvers.coordinate_descent import Descent
from fastsparse._kernels.solvers.hessian import Hessian
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.solvers.quadratics import Quadratic

FLAT: float

class ProximalNewton(Descent):
    intercept: Floats
    found_intercepts: Floats
    found_duals: Floats
    def __init__(self, hessian: Hessian, n_rows: int, meter: Meter, polish: float) -> None: ...
    def attach(
        self,
        penalty: PenaltyKernel,
        factor: Factor | None,
        coef: Floats,
        refuse: Callable[[Floats, float], None],
    ) -> None: ...
    def make_room(self, solutions: int, duals: int) -> None: ...
    def current_loss(self) -> float: ...
    def quadratic(self) -> Quadratic: ...
