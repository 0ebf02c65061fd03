from fastsparse._arrays import Floats
from fastsparse._kernels.penalties.penalty import PenaltyKernel

class McpScadKernel(PenaltyKernel):
    def __init__(self, terms: Floats, onset: float, gamma: float) -> None: ...
