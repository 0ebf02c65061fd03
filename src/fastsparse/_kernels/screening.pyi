from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats

def screen(
    estimates: NDArray[Any],
    scales: Floats,
    slack: Floats,
    up: Floats,
    down: Floats,
    earlier: NDArray[Any],
    earlier_scale: float,
    latest_scale: float,
    suspect: NDArray[Any],
    forecast: NDArray[Any],
    start: int,
    stop: int,
) -> None: ...
