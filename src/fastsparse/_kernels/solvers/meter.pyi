from collections.abc import Callable

SPARSE_ENTRY: int

class Meter:
    work: float
    def __init__(self, checkpoint: Callable[[], None]) -> None: ...
