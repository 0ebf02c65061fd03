from fastsparse._arrays import Floats
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.meter import Meter

class Chord:
    points: Floats
    coefs: Floats
    reports: Floats
    solved: int
    steps: int
    dual_scale: float
    has_given_up: bool
    is_zigzagging: bool
    def __init__(
        self,
        penalty: PenaltyKernel,
        alphas: Floats,
        tol: float,
        max_iter: int,
        start: Floats,
        meter: Meter,
    ) -> None: ...
    def take_hessian(self, gram: Floats, means: Floats, intercept_curvature: float) -> None: ...
    def review(self, loss: float, divergence: float, saturated: float) -> None: ...
    def step(self, correlation: Floats, loss: float) -> None: ...
