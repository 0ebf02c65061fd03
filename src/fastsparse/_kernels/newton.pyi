from collections.abc import Callable

class Meter:
    work: float
    def __init__(self, checkpoint: Callable[[], None]) -> None: ...
