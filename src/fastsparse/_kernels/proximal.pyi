from collections.abc import Callable

from fastsparse._arrays import Floats
from fastsparse._kernels.factor import Factor
from fastsparse._kernels.hessian import Hessian
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.penalties import Penalty
from fastsparse._kernels.quadratics import Quadratic
from fastsparse._kernels.solver import Descent

LEVEL: float

class ProximalNewton(Descent):
    intercept: Floats
    found_intercepts: Floats
    found_duals: Floats
    def __init__(self, hessian: Hessian, n_rows: int, meter: Meter, polish: float) -> None: ...
    def attach(
        self,
        penalty: Penalty,
        factor: Factor | None,
        coef: Floats,
        refuse: Callable[[Floats, float], None],
    ) -> None: ...
    def make_room(self, solutions: int, duals: int) -> None: ...
    def current_loss(self) -> float: ...
    def quadratic(self) -> Quadratic: ...
