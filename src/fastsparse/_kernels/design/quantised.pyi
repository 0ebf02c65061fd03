from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats
from fastsparse._kernels.design.reader import Source

def make(X: Source, levels: NDArray[Any], statistics: Floats, start: int, stop: int) -> None: ...
def round_residuals(residuals: Floats, scale: float, out: NDArray[Any], totals: Floats) -> None: ...
def correlate(
    levels: NDArray[Any],
    steps: Floats,
    means: Floats,
    residuals: NDArray[Any],
    totals: Floats,
    out: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
