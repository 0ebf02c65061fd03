from fastsparse._arrays import Floats
from fastsparse._kernels.losses.loss import Loss
from fastsparse._kernels.penalties.penalty import PenaltyKernel

def duality_gap(
    loss: Loss, penalty: PenaltyKernel, coef: Floats, point: Floats, products: Floats
) -> float: ...
def relative_gaps(excesses: Floats, objectives: Floats) -> list[float]: ...
