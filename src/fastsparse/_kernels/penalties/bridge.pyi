from fastsparse._arrays import Floats
from fastsparse._kernels.penalties.penalty import PenaltyKernel

class BridgeKernel(PenaltyKernel):
    def __init__(self, terms: Floats, q: float) -> None: ...
