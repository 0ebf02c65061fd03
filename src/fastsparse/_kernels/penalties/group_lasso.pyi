from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.penalties.penalty import PenaltyKernel

class GroupLassoKernel(PenaltyKernel):
    def __init__(self, terms: Floats, labels: Indices, weights: Floats, scales: Floats) -> None: ...
