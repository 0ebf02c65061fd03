from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._kernels.losses.loss import Loss
from fastsparse._kernels.solvers.meter import Meter

LOSS: int
DIVERGENCE: int
LOSS_AHEAD: int

class RowBlock:
    def __init__(self, loss: Loss, columns: Floats, is_trained: Mask) -> None: ...

def add_up(
    blocks: list[RowBlock],
    models: Indices,
    points: Floats,
    dual_scales: Floats,
    renews: Mask,
    meter: Meter,
) -> tuple[Floats, Floats]: ...
