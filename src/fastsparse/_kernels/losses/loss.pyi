from fastsparse._arrays import Floats

class Loss:
    n: int
    n_outputs: int
    saturated: float
    def __init__(self, y: Floats, offset: Floats, roots: Floats, **parameters: object) -> None: ...
    def expand(self) -> tuple[float, Floats, Floats, Floats]: ...
