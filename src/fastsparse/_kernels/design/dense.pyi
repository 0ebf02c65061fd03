from collections.abc import Callable

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.design.reader import Reader

def correlate(
    X: Reader, columns: Indices | None, residuals: Floats, out: Floats, start: int, stop: int
) -> None: ...
def moments(
    X: Reader,
    weights: Floats,
    anchor_rows: Indices,
    means: Floats,
    variances: Floats,
    start: int,
    stop: int,
) -> None: ...
def gather(X: Reader, columns: Indices, first_row: int, out: Floats) -> None: ...
def weigh(
    block: Floats,
    weights: Floats,
    roots: Floats,
    anchor_row: int,
    centred: bool,
    constant_share: float,
    means: Floats,
    start: int,
    stop: int,
) -> None: ...
def cross_products(
    X: Reader,
    responses: Floats,
    weights: Floats | None,
    anchor_row: int,
    anchors: Floats,
    offsets: Floats,
    products: Floats,
    start: int,
    stop: int,
    checkpoint: Callable[[], None],
) -> float: ...
def subtract_fitted(block: Floats, coefs: Floats, out: Floats) -> None: ...
def keep_rows(matrix: Floats, kept: Indices, columns_too: bool) -> None: ...
