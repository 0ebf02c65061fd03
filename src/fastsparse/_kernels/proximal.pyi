from fastsparse._arrays import Floats
from fastsparse._kernels.factor import Factor
from fastsparse._kernels.hessian import Hessian
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.penalties import Penalty
from fastsparse._kernels.quadratics import Quadratic
from fastsparse._kernels.solver import Descent

class UnboundedError(ValueError): ...

class ProximalNewton(Descent):
    def __init__(
        self,
        hessian: Hessian,
        penalty: Penalty,
        factor: Factor | None,
        coef: Floats,
        intercepts: Floats,
        null_loss: float,
        polish: float,
        meter: Meter,
        found_intercepts: Floats,
        found_duals: Floats,
    ) -> None: ...
    def current_loss(self) -> float: ...
    def quadratic(self) -> Quadratic: ...
