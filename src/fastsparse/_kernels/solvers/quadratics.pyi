from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.design.columns import Columns

class Quadratic:
    size: int
    def correlations_at(self, coef: Floats) -> Floats: ...

class GramQuadratic(Quadratic):
    def __init__(self, gram: Floats, linear: Floats, squares: float) -> None: ...

class ResidualQuadratic(Quadratic):
    def __init__(self, columns: Columns, shifts: Floats, y: Floats) -> None: ...

class StackedQuadratic(Quadratic):
    def __init__(self, parts: list[Quadratic], sources: Indices, outputs: Indices) -> None: ...
