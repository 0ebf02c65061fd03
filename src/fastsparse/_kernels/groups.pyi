from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.penalties import Penalty

class GroupNet(Penalty):
    def __init__(self, terms: Floats, labels: Indices, weights: Floats, scales: Floats) -> None: ...
