from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats
from fastsparse._kernels.design.reader import Reader

def make(X: Reader, codes: NDArray[Any], statistics: Floats, start: int, stop: int) -> None: ...
def round_residuals(residuals: Floats, scale: float, out: NDArray[Any], totals: Floats) -> None: ...
def correlate(
    codes: NDArray[Any],
    steps: Floats,
    means: Floats,
    residuals: NDArray[Any],
    totals: Floats,
    out: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
