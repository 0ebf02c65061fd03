from fastsparse._arrays import Floats
from fastsparse._kernels.penalties import Penalty

class Tapered(Penalty):
    def __init__(self, factors: Floats, scales: Floats, onset: float, gamma: float) -> None: ...

class Power(Penalty):
    def __init__(self, factors: Floats, scales: Floats, q: float) -> None: ...
