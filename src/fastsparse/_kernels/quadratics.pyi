from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices

class Quadratic:
    size: int
    def gradient_at(self, coef: Floats) -> Floats: ...

class GramQuadratic(Quadratic):
    def __init__(self, gram: Floats, linear: Floats, squares: float) -> None: ...

class DenseQuadratic(Quadratic):
    def __init__(self, block: Floats, y: Floats) -> None: ...

class SparseQuadratic(Quadratic):
    def __init__(
        self, starts: NDArray[Any], rows: NDArray[Any], values: Floats, shifts: Floats, y: Floats
    ) -> None: ...

class StackedQuadratic(Quadratic):
    def __init__(self, parts: list[Quadratic], sources: Indices, outputs: Indices) -> None: ...
