from fastsparse._arrays import Floats

class Weights:
    def __init__(self, n: int, n_outputs: int) -> None: ...

class Columns:
    size: int
    def fill_gram(
        self, weights: Weights, loadings: Floats, gram: Floats, first: int, work: float
    ) -> int: ...
    def products(self, vector: Floats) -> Floats: ...
