from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Indices

class Reader:
    def __init__(self, array: NDArray[Any], rows: Indices | None = None) -> None: ...
    def panel_height(self, partners: int) -> int: ...
