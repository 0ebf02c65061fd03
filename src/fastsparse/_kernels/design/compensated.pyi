from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats

def add_dense(
    columns: Floats, coefs: Floats, high: Floats, low: Floats, start: int, stop: int
) -> None: ...
def add_sparse(
    starts: NDArray[Any],
    rows: NDArray[Any],
    values: Floats,
    coefs: Floats,
    high: Floats,
    low: Floats,
    start: int,
    stop: int,
) -> None: ...
def dots(
    values: Floats, starts: NDArray[Any], rows: NDArray[Any] | None, vector: Floats, out: Floats
) -> None: ...
