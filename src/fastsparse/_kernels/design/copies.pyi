from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats, Mask

def find_dominated(
    starts: NDArray[Any], rows: NDArray[Any], values: NDArray[Any], weights: Floats, gains: Floats
) -> Mask: ...
